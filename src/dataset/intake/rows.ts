// An export's rows, as the search for an event's copy sees them. A folder has them as an index or, if it is of an earlier
// format, as its users' histories or its table's last seconds.

import { MINUTE } from "../../base/durations.ts";
import { range } from "../../base/grouping.ts";
import { lazy } from "../../base/lazy.ts";
import { countAtMost } from "../../base/sorted.ts";
import type { Row } from "../../expr/tree.ts";
import { plainType } from "../../io/spellings.ts";
import { type EventEntry, ownerOf, sentIdOf, type Watermark } from "../../store/entries.ts";
import { EventSchema } from "../event-schema.ts";
import { isConsumption, knownEventWeight, PURCHASE } from "../event-types.ts";
import type { Histories } from "../histories.ts";
import type { Label } from "../labels.ts";
import { type ExportIndex, eventHasher, GRAINS } from "./exported.ts";

/** Where one event's copy could be. */
export interface PossibleCopies {
  /** Places whose times ascend. */
  readonly from: number;
  readonly to: number;
  /** Whether the row is like the event in all but its time and its id. */
  isAlike(place: number): boolean;
  /** The rows that have its id. */
  readonly named: readonly number[];
  /** Events that are alike in the same rows have the same. */
  readonly signature: string;
}

export interface ExportedRows {
  readonly mark: Watermark;
  /** Their last time, or NaN if they have no times. */
  readonly until: number;
  /** Nothing is known of the rows before this time. */
  readonly from: number;
  readonly times: Float64Array;
  readonly claimed: Iterable<number>;
  readonly hasIds: boolean;
  readonly sharesIds: boolean;
  /** The length that a row's time was rounded down to, and the most that any was. */
  grainAt(place: number): number;
  coarsest(): number;
  hasId(place: number): boolean;
  candidatesFor(event: EventEntry): PossibleCopies;
}

/** The places of a value among ascending whole numbers. */
const spanOf = (count: (limit: number) => number, value: number) => ({ from: count(value - 1), to: count(value) });

/** `usualType` is that of an event which has none, if that is known. */
export function rowsOfIndex(
  { about: [about], keys, times, kinds, details, ids, claimed }: ExportIndex,
  usualType?: string,
): ExportedRows {
  const eventSchema = new EventSchema(about.roles);
  const hashesOf = eventHasher(about);
  const types = about.kinds.map(({ type }) => type && plainType(type));
  const coarsest = Math.max(1, ...about.kinds.map(({ grain }) => grain));
  const grainAt = (place: number) => about.kinds[kinds[place]].grain;
  const byId = lazy(() => {
    const places = range(ids.length)
      .filter((place) => !Number.isNaN(ids[place]))
      .sort((a, b) => ids[a] - ids[b]);
    return { places, sorted: Float64Array.from(places, (place) => ids[place]) };
  });

  function withId(id: number | null): number[] {
    if (id === null) return [];
    const { from, to } = spanOf((limit) => countAtMost(byId().sorted, limit), id);
    return [...byId().places.subarray(from, to)];
  }

  function candidatesFor(event: EventEntry): PossibleCopies {
    const row = eventSchema.named(event.row);
    const { key, id, details: own } = hashesOf({ ...row, id: sentIdOf(event) });
    const given = typeof row.event === "string" ? row.event : usualType;
    const type = given && plainType(given);
    const isLesser = about.arePurchases && given !== undefined && knownEventWeight(given) !== PURCHASE;
    // An export with no types may be of plays, or of views. Nobody buys in the very second in which they look.
    const isSameMoment = (place: number) =>
      isLesser && isConsumption(`${given}`)
        ? grainAt(place) <= MINUTE
        : !event.stamped && grainAt(place) <= 1000 && times[place] === event.time - (event.time % grainAt(place));
    const isOfType = (place: number) =>
      types[kinds[place]] === null ? !isLesser || isSameMoment(place) : !type || types[kinds[place]] === type;
    return {
      ...spanOf((limit) => countAtMost(keys, limit), key),
      // Where either lacks a detail, the difference is NaN.
      isAlike: (place) =>
        isOfType(place) && !own.some((detail, at) => Math.abs(details[place * own.length + at] - detail) > 0),
      named: withId(id),
      signature: `${type} ${own}  ${isLesser ? event.time : ""}`,
    };
  }

  return {
    mark: about.mark,
    until: about.until ?? Number.NaN,
    from: about.from ?? Number.NEGATIVE_INFINITY,
    times,
    claimed,
    hasIds: ids.length > 0,
    sharesIds: Boolean(about.sharesIds),
    grainAt,
    coarsest: () => coarsest,
    hasId: (place) => ids[place] >= 0,
    candidatesFor,
  };
}

const WITHOUT_IDS = { claimed: [], hasIds: false, sharesIds: false, hasId: () => false };

/** For a list model of format 3 or earlier. `files` is what its training knew of the export, if it read a store too. */
export function rowsOfHistories(
  { items, offsets, item, time, eventWeight, quantity }: Histories,
  userIndex: ReadonlyMap<string, number>,
  labelOf: (row: EventEntry["row"]) => Label,
  files?: { readonly until: number | null; readonly mark: Watermark },
): ExportedRows {
  const last = time.reduce((latest, own) => Math.max(latest, own), time[0]);
  const until = files ? (files.until ?? Number.NaN) : last;
  const grain = lazy(() => GRAINS.find((length) => time.every((own) => own > until || own % length === 0)) ?? 1);
  function candidatesFor(event: EventEntry): PossibleCopies {
    const user = userIndex.get(ownerOf(event) ?? "") ?? -1;
    const label = labelOf(event.row);
    const isAlike = (place: number) =>
      !(time[place] > until) &&
      items[item[place]] === event.row.item &&
      eventWeight[place] === Math.fround(label.eventWeight) &&
      Math.sign(quantity[place]) === Math.sign(label.quantity);
    const signature = `${event.row.item} ${label.eventWeight} ${label.quantity}`;
    return { from: user < 0 ? 0 : offsets[user], to: offsets[user + 1], isAlike, named: [], signature };
  }
  const mark = files?.mark ?? [last || 0, item.length];
  return {
    ...WITHOUT_IDS,
    mark,
    until,
    from: Number.NEGATIVE_INFINITY,
    times: time,
    grainAt: grain,
    coarsest: grain,
    candidatesFor,
  };
}

/** What a fitted plan of format 1 has of its table: the rows of its last five seconds. */
export type Tail = {
  /** The last time, and the length that every time is a whole number of. */
  readonly end: Float64Array;
  /** The columns that tell events apart, and for each row their values as one text. */
  readonly columns: readonly string[];
  readonly keys: readonly string[];
  readonly times: Float64Array;
};

/** A plan with no tail gives only the time at which its histories end, if it has any. */
export function rowsOfTail(
  tail: Tail | undefined,
  horizon: number,
  read: (row: EventEntry["row"]) => Row | undefined,
): ExportedRows {
  const { end = [horizon, 1], columns = [], keys = [], times = new Float64Array() } = tail ?? {};
  const [until, grain] = end;
  function candidatesFor({ row }: EventEntry): PossibleCopies {
    const cells = read(row);
    const signature = JSON.stringify(columns.map((name) => cells?.[name] ?? null));
    return { from: 0, to: times.length, isAlike: (place) => keys[place] === signature, named: [], signature };
  }
  const mark = [Number.isFinite(until) ? until : 0, times.length] as const;
  return {
    ...WITHOUT_IDS,
    mark,
    until,
    from: times[0] ?? until,
    times,
    grainAt: () => grain,
    coarsest: () => grain,
    candidatesFor,
  };
}

/** For a model that live events do not change. */
export const NO_ROWS = rowsOfTail(undefined, Number.NEGATIVE_INFINITY, () => undefined);
