// The log's events as training takes them: labelled, and put in time order, by the engine.

import type { Label } from "../../dataset/labels.ts";
import { labelColumns, numberOrNull, weightOfType } from "../../dataset/labels.ts";
import type { Engine } from "../../engine/engine.ts";
import { ORDINAL } from "../../engine/engine.ts";
import { batchOf, fetchRows, select } from "../../engine/query.ts";
import { column, type Schema } from "../../expr/tree.ts";
import type { EventEntry, Logged } from "../../store/entries.ts";
import { hasGuestUsers } from "../owner.ts";
import type { Served } from "../served.ts";
import type { Log } from "./log.ts";

export interface Labelled extends Label {
  readonly position: number;
  readonly time: number;
  readonly entry: Logged<EventEntry>;
  /** False for a guest's event, unless guests are users. */
  readonly isCounted: boolean;
  readonly item?: string;
  /** False for a guest's event from before the model's end. */
  readonly isNew: boolean;
}

export type Trained = Required<Served>["ranking"];

export async function labelled(engine: Engine, served: Served, { pipeline }: Trained, log: Log): Promise<Labelled[]> {
  const { eventSchema } = served;
  const events = [...log.guests, ...log.events].sort((a, b) => a.position - b.position);
  const uncounted = new Set(log.guests);
  const { roles, rules } = pipeline.contents.settings;
  const rows = events.map(({ row, time }) => {
    const { event, weight, rating } = eventSchema.named(row);
    return {
      time,
      event: typeof event === "string" ? event : null,
      weight: numberOrNull(weight),
      rating: numberOrNull(rating),
    };
  });
  const all: Schema = { time: "time", event: "text", weight: "number", rating: "number" };
  const own = Object.fromEntries(Object.entries(all).filter(([role]) => role in roles || role === "event"));
  const types = [...new Set(rows.flatMap(({ event }) => event ?? []))].map((type) => [type, weightOfType(rules, type)]);
  const labels = labelColumns(own, rules, Object.fromEntries(types));
  const table = select(engine, await engine.load(all, [batchOf(rows, all)]), {
    time: column("time", "time"),
    ...labels,
  });
  const query = `SELECT ${ORDINAL} AS place, eventWeight, quantity FROM ${table.sql} ORDER BY ${roles.time ? "time, " : ""}${ORDINAL}`;
  return (await fetchRows<Label & { place: number }>(engine, query)).map(({ place, ...label }) => {
    const { position, time, row } = events[place];
    return {
      position,
      time,
      entry: events[place],
      isCounted: row.user !== undefined || hasGuestUsers(served),
      item: row.item,
      isNew: !uncounted.has(events[place]),
      ...label,
    };
  });
}
