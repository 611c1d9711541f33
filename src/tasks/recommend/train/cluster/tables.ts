// The tables that the queries of one cut-off share, and the ways in which their results are fetched.

import { millis } from "../../../../base/durations.ts";
import { lazy } from "../../../../base/lazy.ts";
import { countAtMost } from "../../../../base/sorted.ts";
import type { EventTable } from "../../../../dataset/events.ts";
import { type Numbered, numberEvents, withSessionsOwned } from "../../../../dataset/histories.ts";
import { type Engine, ORDINAL } from "../../../../engine/engine.ts";
import { fetchRows } from "../../../../engine/query.ts";
import type { Batch } from "../../../../expr/tree.ts";
import { MOST_HALVINGS, type Weighting } from "../../../../models/retrieval/weighting.ts";

export interface EventTables {
  readonly engine: Engine;
  readonly numbered: Numbered;
  /** Of users' events, but for the items, which may be only a guest's. The times are NaN if the log has none. */
  readonly size: Readonly<Record<"users" | "items" | "events" | "first" | "last", number>>;
  /** Each event's `owner`, `step` in their history, `item`, `time`, `eventWeight` and `quantity`. A guest's session is an owner below 0. */
  events(): Promise<string>;
  /** Each `owner` and `item` of a positive interaction, its `strength`, and the time of its `latest` event. */
  positives(): Promise<string>;
}

export async function eventTables(engine: Engine, rows: EventTable): Promise<EventTables> {
  const numbered = await numberEvents(engine, rows);
  const [{ first, last, ...counts }] = await fetchRows<EventTables["size"]>(
    engine,
    `SELECT (SELECT count(*) FROM ${numbered.owners}) AS users, (SELECT count(*) FROM ${numbered.items}) AS items,
      count(*) AS events, min(time) AS first, max(time) AS last FROM ${rows.sql} AS events WHERE events.user IS NOT NULL`,
  );
  const events = lazy(() => storeEvents(engine, rows, numbered));
  return {
    engine,
    numbered,
    size: { ...counts, first: first ?? Number.NaN, last: last ?? Number.NaN },
    events,
    positives: lazy(async () => storePositives(engine, await events())),
  };
}

async function storeEvents(engine: Engine, rows: EventTable, { sql, items }: Numbered): Promise<string> {
  const guests = `SELECT ${ORDINAL}, -1 - min(${ORDINAL}) OVER (PARTITION BY session), items.code, time, eventWeight, quantity
    FROM ${withSessionsOwned(engine, rows)} AS events JOIN ${items} AS items ON items.item = events.item
    WHERE events.user IS NULL AND session IS NOT NULL`;
  const [guest] = await fetchRows(
    engine,
    `SELECT item FROM ${rows.sql} AS events WHERE events.user IS NULL AND session IS NOT NULL LIMIT 1`,
  );
  return engine.store(`SELECT owner, row_number() OVER (PARTITION BY owner ORDER BY time, ${ORDINAL}) AS step, item, time, eventWeight, quantity
    FROM ${guest ? `(SELECT * FROM ${sql} UNION ALL ${guests})` : sql}`);
}

/** As `foldPositives`. A balance that stops at 0 is the total, less the lowest that the running total has been. */
function storePositives(engine: Engine, events: string): Promise<string> {
  const rejected = `SELECT *, max(CASE WHEN eventWeight = 0 AND quantity < 0 THEN step END) OVER (PARTITION BY owner, item) AS rejected FROM ${events}`;
  const running = `SELECT *, sum(quantity) OVER (PARTITION BY owner, item, eventWeight ORDER BY step ROWS UNBOUNDED PRECEDING) AS sofar
    FROM (${rejected}) WHERE step > coalesce(rejected, 0)`;
  const kinds = `SELECT owner, item, eventWeight, sum(quantity) - least(min(sofar), 0) AS balance, max(quantity) AS most, max(CASE WHEN quantity > 0 THEN time END) AS latest
    FROM (${running}) GROUP BY owner, item, eventWeight`;
  return engine.store(`SELECT owner, item, sum(CASE WHEN balance > most * 1e-6 THEN eventWeight * log2(1 + balance) END) AS strength, max(latest) AS latest
    FROM (${kinds}) GROUP BY owner, item HAVING strength > 0`);
}

/** The greatest of a column of times, or NaN. */
export async function lastOf(engine: Engine, table: string, time: string): Promise<number> {
  const [{ last }] = await fetchRows<{ last: number | null }>(engine, `SELECT max(${time}) AS last FROM ${table}`);
  return last ?? Number.NaN;
}

/** 2^(−age / halfLife), as `weighInteractions` and `fadingsOf` have it. */
export function fading(time: string, end: number, { halfLife }: Pick<Weighting, "halfLife">): string {
  if (!halfLife || Number.isNaN(end)) return "1e0";
  return `power(2e0, -least((${end.toExponential()} - ${time}) / ${millis(halfLife).toExponential()}, ${MOST_HALVINGS}))`;
}

/** Each of the aggregates, over each item's rows of a table. An item with no row has 0. */
export async function byItem<Name extends string>(
  { engine, size }: EventTables,
  table: string,
  aggregates: Readonly<Record<Name, string>>,
): Promise<Record<Name, Float64Array>> {
  const names = Object.keys(aggregates) as Name[];
  const found = Object.fromEntries(names.map((name) => [name, new Float64Array(size.items)]));
  const list = names.map(
    (name) => `CAST(coalesce(${aggregates[name]}, 0) AS ${engine.dialect.type("number")}) AS ${name}`,
  );
  for await (const { columns } of engine.stream(`SELECT item, ${list} FROM ${table} GROUP BY item`))
    for (const [row, item] of (columns.item as Float64Array).entries())
      for (const name of names) found[name][item] = columns[name][row] as number;
  return found as Record<Name, Float64Array>;
}

const PAGE_ROWS = 1_000_000;

/** A table's rows in order, a few keys at a time, which bounds the engine's driver too. Key k has the rows from offsets[k]. */
export async function* inPages(
  engine: Engine,
  table: string,
  { key, order, offsets }: { key: string; order: string; offsets: Int32Array },
): AsyncGenerator<Batch> {
  const keys = offsets.length - 1;
  // A page of a sorted table is in few of its files.
  const sorted = offsets[keys] > PAGE_ROWS ? await engine.store(`SELECT * FROM ${table} ORDER BY ${key}`) : table;
  for (let from = 0, to = 0; from < keys; from = to) {
    to = Math.max(from + 1, countAtMost(offsets, offsets[from] + PAGE_ROWS) - 1);
    yield* engine.stream(
      `SELECT * FROM ${sorted} WHERE ${key} >= ${from} AND ${key} < ${to} ORDER BY ${key}, ${order}`,
    );
  }
}
