import { MINUTE } from "../base/durations.ts";
import { type FileArray, partOf } from "../base/file-array.ts";
import { range } from "../base/grouping.ts";
import { countAtMost } from "../base/sorted.ts";
import { type Engine, ORDINAL } from "../engine/engine.ts";
import { fetchBatch, materializeOnce } from "../engine/query.ts";
import type { EventTable } from "./events.ts";

/** Events as arrays. Items are indices into a catalogue. */
type EventArrays = {
  readonly item: Int32Array;
  /** NaN where the log has no times. */
  readonly time: Float64Array;
  readonly eventWeight: Float32Array;
  readonly quantity: Float32Array;
};

/** One user's events, oldest first. */
export type History = EventArrays & {
  /** The last `count` came with a request, and have an order but no times. Each weighs `recency` times the next. */
  readonly given?: { readonly count: number; readonly recency: number };
};

/** Every user's events, end to end. Users and items are numbered in the order in which the source first has them. */
export type Histories = EventArrays & {
  readonly users: readonly string[];
  readonly items: readonly string[];
  /** User u's events are at offsets[u] up to offsets[u + 1]. */
  readonly offsets: Int32Array;
};

type HeldArrays = {
  readonly item: Int32Array | FileArray<"int32">;
  readonly time: Float64Array | FileArray<"float64">;
  readonly eventWeight: Float32Array | FileArray<"float32">;
  readonly quantity: Float32Array | FileArray<"float32">;
};

/** As a list model has them. The events of one that a cluster trained stay in files, and are read a user at a time. */
export type HeldHistories = HeldArrays &
  Omit<Histories, keyof EventArrays> & {
    /** The times of the log's first event and last. There if not all its events are in memory. */
    readonly span?: Float64Array;
  };

/** The events `from` up to `to`. Those in memory are not copied. */
export function sliceOf({ item, time, eventWeight, quantity }: HeldArrays, from: number, to?: number): History {
  return {
    item: partOf<"int32">(item, from, to),
    time: partOf<"float64">(time, from, to),
    eventWeight: partOf<"float32">(eventWeight, from, to),
    quantity: partOf<"float32">(quantity, from, to),
  };
}

export const historyOf = (histories: Omit<HeldHistories, "users" | "items">, user: number): History =>
  sliceOf(histories, histories.offsets[user], histories.offsets[user + 1]);

export const NO_EVENTS: History = {
  item: new Int32Array(),
  time: new Float64Array(),
  eventWeight: new Float32Array(),
  quantity: new Float32Array(),
};

export function ofLength(length: number): EventArrays {
  return {
    item: new Int32Array(length),
    time: new Float64Array(length),
    eventWeight: new Float32Array(length),
    quantity: new Float32Array(length),
  };
}

export function continued(past: History, later: History): History {
  if (later.item.length === 0) return past;
  const all = ofLength(past.item.length + later.item.length);
  for (const name of Object.keys(all) as (keyof EventArrays)[]) {
    all[name].set(past[name]);
    all[name].set(later[name], past.item.length);
  }
  return all;
}

/** Events with equal times, or none, keep their order. */
export function inTimeOrder(history: History): History {
  const { time } = history;
  if (!time.some((own, event) => own < time[event - 1])) return history;
  return pickedFrom(
    history,
    [...time.keys()].sort((a, b) => time[a] - time[b]),
  );
}

/** These of its events, in this order. */
export function pickedFrom(history: History, events: readonly number[]): History {
  const all = ofLength(events.length);
  for (const name of Object.keys(all) as (keyof EventArrays)[])
    all[name].set(events.map((event) => history[name][event]));
  return all;
}

/** The same events by session or order. Those from `firstGuest` on have no user. */
type Baskets = Omit<Histories, "users"> & { readonly firstGuest: number };

const USERS = { keys: "events.user", where: "events.user IS NOT NULL", order: "" };
// Some shops number each user's sessions from 1.
const SESSIONS = {
  keys: "events.user, events.session",
  where: "events.session IS NOT NULL",
  order: "events.user IS NULL, ",
};

/** The events may be a sample of `whole`, which then numbers the items. */
export async function loadHistories(engine: Engine, events: EventTable, whole = events): Promise<Histories> {
  const { owners, ...rest } = await loadBy(engine, await numberEvents(engine, events, whole));
  return { users: owners as string[], ...rest };
}

/** The events, where a guest who signs in keeps their basket: a session with one user is all that user's. */
export function withSessionsOwned({ dialect }: Engine, events: EventTable): string {
  const [first, last] = ["min", "max"].map((end) => `${end}(events.user) OVER (PARTITION BY session)`);
  const owner = `CASE WHEN ${first} = ${last} THEN ${first} ELSE events.user END AS ${dialect.name("user")}`;
  return `(SELECT ${ORDINAL}, ${owner}, session, item, time, eventWeight, quantity FROM ${events.sql} AS events)`;
}

/** Items are numbered as in `loadHistories`. */
export async function loadBaskets(engine: Engine, events: EventTable, whole = events): Promise<Baskets> {
  const signedIn = await engine.store(`SELECT * FROM ${withSessionsOwned(engine, events)}`);
  const { owners, ...rest } = await loadBy(
    engine,
    await numberEvents(engine, { ...events, sql: signedIn }, whole, SESSIONS),
  );
  return { ...rest, firstGuest: owners.findLastIndex((user) => user !== null) + 1 };
}

/** Events with the numbers of their `owner` and `item`, and the tables in which each `code` has what it stands for. */
export type Numbered = Readonly<Record<"sql" | "owners" | "items", string>>;

export async function numberEvents(
  engine: Engine,
  events: EventTable,
  whole = events,
  { keys, where, order } = USERS,
): Promise<Numbered> {
  const numbered = async ({ sql, schema }: EventTable, by: string, test: string, first: string) => {
    const query = `(SELECT ${by}, count(*) AS n, row_number() OVER (ORDER BY ${first}min(${ORDINAL})) - 1 AS code
      FROM ${sql} AS events WHERE ${test} GROUP BY ${by})`;
    return (await materializeOnce(engine, { sql: query, schema })).sql;
  };
  const owners = await numbered(events, keys, where, order);
  const items = await numbered(whole, "item", "true", "");
  const same = keys.split(", ").map((key) => `${key} IS NOT DISTINCT FROM ${key.replace("events", "owners")}`);
  const sql = `(SELECT ${ORDINAL}, owners.code AS owner, items.code AS item, time, eventWeight, quantity FROM ${events.sql} AS events
    JOIN ${owners} AS owners ON ${same.join(" AND ")}
    JOIN ${items} AS items ON items.item = events.item)`;
  return { sql, owners, items };
}

const listed = (engine: Engine, table: string, id: string) =>
  fetchBatch(engine, `SELECT ${id} AS id, n FROM ${table} AS events ORDER BY code`, { id: "id", n: "integer" });

/** Each owner's user, and where their events start. */
export async function listOwners(
  engine: Engine,
  { owners }: Numbered,
): Promise<{ owners: readonly (string | null)[]; offsets: Int32Array }> {
  const { length, columns } = await listed(engine, owners, "events.user");
  const offsets = new Int32Array(length + 1);
  for (let owner = 0; owner < length; owner++) offsets[owner + 1] = offsets[owner] + (columns.n as Float64Array)[owner];
  return { owners: columns.id as (string | null)[], offsets };
}

async function loadBy(engine: Engine, numbered: Numbered) {
  const { sql } = numbered;
  const { owners, offsets } = await listOwners(engine, numbered);
  const items = (await listed(engine, numbered.items, "item")).columns.id as readonly string[];
  const all = ofLength(offsets[owners.length]);
  let filled = 0;
  for await (const batch of engine.stream(`SELECT ${Object.keys(all)} FROM ${sql} ORDER BY owner, time, ${ORDINAL}`)) {
    for (const [name, array] of Object.entries(all)) array.set(batch.columns[name] as Float64Array, filled);
    filled += batch.length;
  }
  return { owners, items, offsets, ...all };
}

/** After so long without an event, the next starts another visit. */
export const VISIT_GAP = 30 * MINUTE;

/** Without the events that add and cancel nothing, or the users who have no other. */
export function withoutIdle(all: Histories): Histories {
  const kept = range(all.item.length).filter((event) => all.quantity[event] !== 0);
  const starts = all.offsets.map((offset) => countAtMost(kept, offset - 1));
  const isActive = (_: unknown, user: number) => starts[user + 1] > starts[user];
  const events = ofLength(kept.length);
  for (const name of Object.keys(events) as (keyof EventArrays)[])
    for (const [place, event] of kept.entries()) events[name][place] = all[name][event];
  return {
    ...events,
    users: all.users.filter(isActive),
    items: all.items,
    offsets: new Int32Array([...starts.filter(isActive), kept.length]),
  };
}
