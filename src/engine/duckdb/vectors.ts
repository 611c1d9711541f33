// Batches to and from DuckDB's chunks. Numbers are copied as blocks of memory, not value by value.

import type { DuckDBDataChunk, DuckDBListValue, DuckDBResult, DuckDBType, DuckDBTypeId } from "@duckdb/node-api";
import type { Vector } from "@duckdb/node-bindings";
import {
  type Batch,
  type Column,
  isNumeric,
  type Kind,
  type Scalar,
  type Schema,
  type Value,
} from "../../expr/tree.ts";
import { api, bindings } from "./native.ts";

const { BIGINT, BOOLEAN, DOUBLE, LIST, listValue, VARCHAR } = api;

const CHUNK_ROWS = bindings.vector_size();

export async function* readBatches(result: DuckDBResult): AsyncGenerator<Batch> {
  const columns = result.columnNames().map((name, index) => ({ name, type: result.columnTypeId(index) }));
  for await (const chunk of result) {
    const read = columns.map(({ name, type }, index) => [name, readColumn(chunk, index, type)]);
    yield { length: chunk.rowCount, columns: Object.fromEntries(read) };
  }
}

function readColumn(chunk: DuckDBDataChunk, index: number, type: DuckDBTypeId): Column {
  if (type === api.DuckDBTypeId.LIST) return readLists(chunk, index);
  if (type !== api.DuckDBTypeId.DOUBLE && type !== api.DuckDBTypeId.BIGINT)
    return chunk.getColumnValues(index) as Value[];
  const values = new Float64Array(chunk.rowCount);
  readNumbers(chunk, index, type === api.DuckDBTypeId.BIGINT, 0, values);
  return values;
}

export function readLists(chunk: DuckDBDataChunk, index: number): Value[] {
  const lists = chunk.getColumnValues(index) as (DuckDBListValue | null)[];
  return lists.map(
    (list) => list?.items.map((item) => (typeof item === "bigint" ? Number(item) : (item as Scalar))) ?? null,
  );
}

export const bytesOf = ({ chunk, rowCount }: DuckDBDataChunk, index: number, cellBytes: number): Uint8Array =>
  bindings.vector_get_data(bindings.data_chunk_get_vector(chunk, index), rowCount * cellBytes);

/** Null if no cell is. */
export const validityOf = ({ chunk, rowCount }: DuckDBDataChunk, index: number): Uint8Array | null =>
  bindings.vector_get_validity(bindings.data_chunk_get_vector(chunk, index), Math.ceil(rowCount / 64) * 8);

export const isValid = (validity: Uint8Array, row: number): boolean => (validity[row >> 3] & (1 << (row & 7))) !== 0;

/** Fills `into` with a vector's doubles or 64-bit integers, from a row on. False if an integer has lost digits. */
export function readNumbers(
  chunk: DuckDBDataChunk,
  index: number,
  isWhole: boolean,
  from: number,
  into: Float64Array,
): boolean {
  const { buffer, byteOffset, byteLength, length } = into;
  new Uint8Array(buffer, byteOffset, byteLength).set(
    bytesOf(chunk, index, 8).subarray(8 * from, 8 * from + byteLength),
  );
  const isExact = !isWhole || widen(into);
  const validity = validityOf(chunk, index);
  if (validity) for (let row = 0; row < length; row++) if (!isValid(validity, from + row)) into[row] = Number.NaN;
  // A null cell holds any bits.
  return isExact || !into.some((whole) => Math.abs(whole) > Number.MAX_SAFE_INTEGER);
}

function widen(cells: Float64Array): boolean {
  const halves = new Int32Array(cells.buffer, cells.byteOffset, 2 * cells.length);
  let isExact = true;
  for (let row = 0; row < cells.length; row++) {
    cells[row] = (halves[2 * row] >>> 0) + halves[2 * row + 1] * 2 ** 32;
    if (Math.abs(cells[row]) > Number.MAX_SAFE_INTEGER) isExact = false;
  }
  return isExact;
}

const TYPES: Readonly<Record<Kind, DuckDBType>> = {
  id: VARCHAR,
  text: VARCHAR,
  number: DOUBLE,
  integer: BIGINT,
  time: DOUBLE,
  boolean: BOOLEAN,
  "id[]": LIST(VARCHAR),
  "number[]": LIST(DOUBLE),
  "integer[]": LIST(BIGINT),
};

/** Gives a function from a batch to its chunks. It fills one chunk over and over, since fresh ones wait for the collector. */
export function chunkWriter(schema: Schema): (batch: Batch) => Generator<DuckDBDataChunk> {
  const memory = api.DuckDBDataChunk.create(Object.values(schema).map((kind) => TYPES[kind])).chunk;
  return function* (batch) {
    for (let from = 0; from < batch.length; from += CHUNK_ROWS) {
      const to = Math.min(from + CHUNK_ROWS, batch.length);
      // The wrapper remembers its vectors' contents, so it cannot be kept.
      const chunk = new api.DuckDBDataChunk(memory);
      chunk.reset();
      chunk.rowCount = to - from;
      for (const [index, [name, kind]] of Object.entries(schema).entries())
        writeColumn(chunk, index, kind, batch.columns[name], from, to);
      yield chunk;
    }
  };
}

const numbers = new Float64Array(CHUNK_ROWS);
const halves = new Int32Array(numbers.buffer);
const validity = new Uint8Array(CHUNK_ROWS / 8);

function writeColumn(
  chunk: DuckDBDataChunk,
  index: number,
  kind: Kind,
  column: Column,
  from: number,
  to: number,
): void {
  const vector = bindings.data_chunk_get_vector(chunk.chunk, index);
  const bytes = new Uint8Array(numbers.buffer, 0, (to - from) * 8);
  validity.fill(255);
  if (isNumeric(kind)) {
    if (column instanceof Float64Array) numbers.set(column.subarray(from, to));
    else for (let row = from; row < to; row++) numbers[row - from] = Number(column[row] ?? Number.NaN);
    for (let row = 0; row < to - from; row++) if (Number.isNaN(numbers[row])) validity[row >> 3] &= ~(1 << (row & 7));
    if (kind === "integer") toBigInts(to - from);
    copyInto(vector, bytes);
  } else {
    const values = column.slice(from, to) as Value[];
    chunk.setColumnValues(
      index,
      values.map((value) => (Array.isArray(value) ? toListValue(value, kind) : (value as Scalar))),
    );
  }
}

function copyInto(vector: Vector, data: Uint8Array): void {
  bindings.copy_data_to_vector(vector, 0, data.buffer as ArrayBuffer, 0, data.length);
  bindings.vector_ensure_validity_writable(vector);
  bindings.copy_data_to_vector_validity(vector, 0, validity.buffer, 0, validity.length);
}

function toBigInts(count: number): void {
  for (let row = 0; row < count; row++) {
    const whole = numbers[row];
    halves[2 * row] = whole;
    halves[2 * row + 1] = Math.floor(whole / 2 ** 32);
  }
}

function toListValue(list: readonly Scalar[], kind: Kind): DuckDBListValue {
  return listValue(list.map((item) => (kind === "integer[]" && item !== null ? BigInt(item) : item)));
}
