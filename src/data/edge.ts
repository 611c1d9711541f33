// Where the training files end. Tonight's export repeats today's live events, with no ids and with times that may be
// rounded, so at its very end only an event's contents can tell whether the files have it.

import { DAY, MINUTE } from "../base/durations.ts";
import { groupBy } from "../base/grouping.ts";
import type { Engine, Table } from "../engine/engine.ts";
import { fetchRows } from "../engine/query.ts";
import { isTextual, type Row } from "../expr/tree.ts";

/** A server's stamp on an event may be so much later than the time that the shop's own database gave it. */
export const SKEW = 5000;
const GRAINS = [DAY, MINUTE, 1000];
/** Where times are dates, the tail is a whole day, which may not fit here. */
const MOST_FROM_CLUSTER = 200_000;

/** The last rows of a table. */
export type Tail = {
  /** The last time, and the length that every time is a whole number of. */
  readonly end: Float64Array;
  /** The columns that tell events apart, and for each row their values as one text. */
  readonly columns: readonly string[];
  readonly keys: readonly string[];
  readonly times: Float64Array;
};

/** Of the times up to `until`. */
export function grainOf(times: Float64Array, until: number): number {
  return GRAINS.find((grain) => times.every((time) => time > until || time % grain === 0)) ?? 1;
}

const keyOf = (columns: readonly string[], row: Row): string =>
  JSON.stringify(columns.map((name) => row[name] ?? null));

/** Undefined if no row has a time. Rows are told apart by their ids or, with none of those, by their texts. */
export async function tailOf(engine: Engine, { sql, schema }: Table, timeColumn: string): Promise<Tail | undefined> {
  const { name } = engine.dialect;
  const time = name(timeColumn);
  const rests = GRAINS.map((grain, place) => `max(abs(${time} % ${grain})) AS rest${place}`);
  const [whole] = await fetchRows<Record<string, number | null>>(
    engine,
    `SELECT max(${time}) AS until, ${rests} FROM ${sql}`,
  );
  if (whole.until === null) return undefined;
  const texts = Object.keys(schema).filter((column) => isTextual(schema[column]));
  const ids = texts.filter((column) => schema[column] === "id");
  const columns = ids.length > 0 ? ids : texts;
  const list = [timeColumn, ...columns].map(name);
  const rows = await fetchRows(
    engine,
    `SELECT ${list} FROM ${sql} WHERE ${time} >= ${whole.until - SKEW} ORDER BY ${list.map((one) => `${one} NULLS LAST`)}${engine.cluster ? ` LIMIT ${MOST_FROM_CLUSTER}` : ""}`,
  );
  return {
    end: Float64Array.of(whole.until, GRAINS.find((_, place) => whole[`rest${place}`] === 0) ?? 1),
    columns,
    keys: rows.map((row) => keyOf(columns, row)),
    times: Float64Array.from(rows, (row) => row[timeColumn] as number),
  };
}

/** Gives the function from a row to the places of those in the tail that are like it. */
export function twinFinder({ columns, keys }: Tail): (row: Row) => readonly number[] {
  const places = groupBy(keys.keys(), (place) => keys[place]);
  return (row) => places.get(keyOf(columns, row)) ?? [];
}
