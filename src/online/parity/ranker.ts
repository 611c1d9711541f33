// The ranker's own features, as training makes them: events are labelled and put in time order by the engine, and then
// counted from the model's first one on. Nothing of a server's state, or of the store's indexes, is used.

import { groupBy } from "../../base/grouping.ts";
import { checkpoint, type Run } from "../../base/run.ts";
import type { History } from "../../dataset/histories.ts";
import { editsOf } from "../../dataset/intake/changes.ts";
import { type Label, labelColumns, numberOrNull, weightOfType } from "../../dataset/labels.ts";
import { type Engine, ORDINAL } from "../../engine/engine.ts";
import { batchOf, fetchRows, select } from "../../engine/query.ts";
import { column, type Schema } from "../../expr/tree.ts";
import { EditedCatalogue } from "../../pipeline/catalogue.ts";
import { Pipeline } from "../../pipeline/pipeline.ts";
import { Counters } from "../../pipeline/rank/features/counters.ts";
import { PLANNED } from "../../pipeline/rank/features/planned.ts";
import type { Reranker } from "../../pipeline/rank/reranker.ts";
import { assembleRequest } from "../../pipeline/request.ts";
import type { EventEntry } from "../../store/entries.ts";
import type { Clock } from "../clock.ts";
import type { LoggedFeatures, LoggedRequest } from "../logged-request.ts";
import { UserMasks } from "../masks.ts";
import { askerOf, hasGuestUsers, ownersOf } from "../owner.ts";
import { clockOf } from "../ranking.ts";
import { attributesOf } from "../reads.ts";
import type { Served } from "../served.ts";
import type { Log } from "./log.ts";
import type { Recomputed } from "./tally.ts";

interface Labelled extends Label {
  readonly position: number;
  readonly time: number;
  readonly entry: EventEntry;
  /** False for a guest's event, unless guests are users. */
  readonly isCounted: boolean;
  readonly item?: string;
  /** False for a guest's event from before the model's end. */
  readonly isNew: boolean;
}

type Trained = Required<Served>["ranking"];

async function labelled(engine: Engine, served: Served, { pipeline }: Trained, log: Log): Promise<Labelled[]> {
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

/** The counters and the clock after some events, which it is given in time order. */
class Tape {
  readonly counters: Counters;
  readonly clock: Clock;
  readonly #pipeline: Pipeline;

  constructor(pipeline: Pipeline, clock: Clock, values?: Float64Array) {
    const { dataset, contents } = pipeline;
    this.#pipeline = pipeline;
    this.clock = clock;
    this.counters = new Counters(
      dataset.itemIndex.size,
      contents.settings.ranking?.halfLives ?? [],
      dataset.topWeight,
      values,
    );
  }

  copy(pipeline = this.#pipeline): Tape {
    return new Tape(pipeline, this.clock.copy(), this.counters.values);
  }

  add(event: Labelled): void {
    if (!event.isNew) return;
    this.clock.hear(event.time);
    const item = this.#pipeline.dataset.itemIndex.get(event.item ?? "");
    const time = this.clock.read(event.time);
    if (item !== undefined && event.isCounted && !Number.isNaN(time)) this.counters.add(item, time, event);
  }
}

function historyOf({ dataset }: Pipeline, clock: Clock, events: readonly Labelled[]): History {
  const known = events.filter(({ item }) => dataset.itemIndex.has(item ?? ""));
  return {
    item: Int32Array.from(dataset.indicesOf(known.map(({ item }) => `${item}`))),
    time: Float64Array.from(known, ({ time }) => clock.read(time)),
    eventWeight: Float32Array.from(known, ({ eventWeight }) => eventWeight),
    quantity: Float32Array.from(known, ({ quantity }) => quantity),
  };
}

/** The samples are in the order of their positions. */
export async function* recomputeRanker(
  engine: Engine,
  served: Served,
  log: Log,
  samples: readonly LoggedRequest[],
  run: Run,
): AsyncGenerator<Recomputed> {
  const trained = served.ranking as Trained;
  const events = await labelled(engine, served, trained, log);
  const { histories, settings } = trained.pipeline.contents;
  const start = new Tape(trained.pipeline, clockOf(trained));
  if (settings.roles.time)
    for (let event = 0; event < histories.item.length; event++) start.counters.addFrom(histories, event);
  const userEdits = groupBy(
    log.changes.flatMap((change) => (change.type === "user" ? change : [])),
    ({ id }) => id,
  );
  const catalogue = new EditedCatalogue(trained.pipeline.context, editsOf(log.inherited, "item"));
  const masks = new UserMasks(served, log.inherited);
  // The events before `settled` had all arrived by the last sample, so they need not be counted again for the next.
  let pipeline = new Pipeline(catalogue.context());
  let tape = start.copy(pipeline);
  let settled = 0;
  let changed = 0;

  function featuresOf({ list, position }: LoggedRequest, isIn: (event: Labelled) => boolean): LoggedFeatures {
    const { user, session, history, attributes, items, at } = list as Required<LoggedRequest>["list"];
    const own = tape.copy();
    for (let event = settled; event < events.length; event++) if (isIn(events[event])) own.add(events[event]);
    const asker = askerOf(served, masks, { user, session });
    const later = historyOf(
      pipeline,
      own.clock,
      events.filter((event) => asker.has(event.entry, event.isNew) && isIn(event)),
    );
    const edits = ownersOf(served, { user, session })
      .flatMap((id) => (masks.hidden.has(id) ? [] : (userEdits.get(id) ?? [])))
      .filter((edit) => edit.position <= position);

    const reranker = pipeline.reranker as Reranker;
    const date = at ?? Number.NaN;
    reranker.candidates.counters.values.set(own.counters.values);
    const live = {
      user: asker.user,
      events: later,
      attributes: attributesOf(pipeline, edits),
      at: own.clock.read(date),
      date,
    };
    const request = assembleRequest(pipeline.context, { history, attributes }, live);
    return reranker.features(request, pipeline.dataset.indicesOf(items), (name) => !name.startsWith(PLANNED));
  }

  for (const [done, sample] of samples.entries()) {
    await checkpoint(run, { stage: "Recomputing the ranker's features", done, total: samples.length });
    let isEdited = false;
    for (; log.changes[changed]?.position <= sample.position; changed++) {
      const change = log.changes[changed];
      if (change.type === "item") catalogue.apply(change);
      else masks.apply(change);
      isEdited ||= change.type === "item";
    }
    if (isEdited) {
      const before = pipeline.dataset.itemIndex.size;
      pipeline = new Pipeline(catalogue.context());
      [tape, settled] = pipeline.dataset.itemIndex.size > before ? [start.copy(pipeline), 0] : [tape, settled];
    }
    const hadArrived = ({ position }: Labelled) => position <= sample.position;
    for (; settled < events.length && hadArrived(events[settled]); settled++) tape.add(events[settled]);
    const isEarlier = ({ time }: Labelled) => time < (sample.list?.at ?? Number.NaN);
    const offline = featuresOf(sample, hadArrived);
    const anyLate = events.some((event) => !hadArrived(event) && isEarlier(event));
    yield {
      sample,
      offline,
      complete: anyLate ? featuresOf(sample, (event) => hadArrived(event) || isEarlier(event)) : offline,
    };
  }
}
