// Rows by column, as the executor holds them. Values are as in ../unboxed.ts.

import { Floats } from "../../base/floats.ts";
import { mapValues } from "../../base/grouping.ts";
import { type Batch, type Column, isList, type Kind, type Schema, type Value, valueAt } from "../tree.ts";
import { isUnboxed } from "../unboxed.ts";

/** The values that codes stand for, null among them. It only grows, so a code keeps its meaning for as long as this is the same object. */
export type Entries = Floats | Value[];

export interface Coded {
  readonly codes: Int32Array;
  readonly entries: Entries;
}

export type ChunkColumn = Column | Coded;

/** Its arrays are used again, so it is valid only until the next one is asked for. */
export interface Chunk {
  readonly length: number;
  readonly columns: Readonly<Record<string, ChunkColumn>>;
}

/** A dictionary that is only there to save work is started afresh past this size. One that numbers keys lasts. */
export const MOST_CACHED = 1 << 20;

export const isCoded = (column: ChunkColumn): column is Coded => "codes" in column;
/** Numbers are in memory that threads share, so that the one which writes a file can read them. */
export const newEntries = (kind: Kind): Entries => (isUnboxed(kind) ? new Floats(SharedArrayBuffer) : []);
export const valuesOf = (entries: Entries): Column => (entries instanceof Floats ? entries.view() : entries);

export function append(entries: Entries, values: Column): void {
  if (entries instanceof Floats) entries.append(values as Float64Array, 0, values.length);
  else for (const value of values) entries.push(value);
}

export function sliceColumn(column: ChunkColumn, from: number, to: number): ChunkColumn {
  if (isCoded(column)) return { codes: column.codes.subarray(from, to), entries: column.entries };
  return column instanceof Float64Array ? column.subarray(from, to) : column.slice(from, to);
}

/** So few rows that a loop's inputs are still in the processor's cache. */
export const SLICE_ROWS = 4096;

export function* slicesOf({ length, columns }: Chunk): Generator<Chunk> {
  for (let from = 0; from < length; from += SLICE_ROWS) {
    const to = Math.min(from + SLICE_ROWS, length);
    yield { length: to - from, columns: mapValues(columns, (column) => sliceColumn(column, from, to)) };
  }
}

export function gatherNumbers(values: Float64Array, places: Int32Array, into: Float64Array): Float64Array {
  for (let row = 0; row < places.length; row++) into[row] = values[places[row]];
  return into;
}

export function gatherCodes(codes: Int32Array, places: Int32Array, into: Int32Array): Int32Array {
  for (let row = 0; row < places.length; row++) into[row] = codes[places[row]];
  return into;
}

function gather(values: Column, places: Int32Array): Column {
  if (values instanceof Float64Array) return gatherNumbers(values, places, new Float64Array(places.length));
  const gathered = new Array<Value>(places.length);
  for (let row = 0; row < places.length; row++) gathered[row] = values[places[row]];
  return gathered;
}

/** A copy of these rows. */
export function takeRows(column: ChunkColumn, rows: Int32Array): ChunkColumn {
  if (!isCoded(column)) return gather(column, rows);
  return { codes: gatherCodes(column.codes, rows, new Int32Array(rows.length)), entries: column.entries };
}

export const decoded = (column: ChunkColumn): Column =>
  isCoded(column) ? gather(valuesOf(column.entries), column.codes) : column;

/** A column of unboxed values, decoded into `room` if need be. */
export const numbersOf = (column: ChunkColumn, room: Floats): Float64Array =>
  isCoded(column)
    ? gatherNumbers((column.entries as Floats).data, column.codes, room.first(column.codes.length))
    : (column as Float64Array);

/** A copy, as a batch has it. */
export function boxedColumn(values: Column, kind: Kind): Column {
  if (kind === "boolean")
    return Array.from(values, (_, row) => (valueAt(values, row) === null ? null : values[row] === 1));
  return isList(kind) ? (values as Value[][]).map((list) => list && ([...list] as Value)) : values.slice();
}

export const toBatch = ({ length, columns }: Chunk, schema: Schema): Batch => ({
  length,
  columns: mapValues(schema, (kind, name) => boxedColumn(decoded(columns[name]), kind)),
});
