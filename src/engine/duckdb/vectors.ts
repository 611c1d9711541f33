// Batches to and from DuckDB's chunks. Numbers are copied as blocks of memory, not value by value.

import {
  BIGINT,
  BOOLEAN,
  DOUBLE,
  DuckDBDataChunk,
  type DuckDBListValue,
  type DuckDBResult,
  type DuckDBType,
  DuckDBTypeId,
  LIST,
  listValue,
  VARCHAR,
} from "@duckdb/node-api";
import bindings, { type Vector } from "@duckdb/node-bindings";
import {
  type Batch,
  type Column,
  isNumeric,
  type Kind,
  type Scalar,
  type Schema,
  type Value,
} from "../../expr/tree.ts";
import type { Streaming } from "../engine.ts";
import { textCoder } from "./coder.ts";

const CHUNK_ROWS = bindings.vector_size();

/** A text in a vector is 16 bytes: itself if it is short, or else its address in the chunk's own memory. */
const TEXT_BYTES = 16;

/** The chunk behind each column of text that is only passing through. Holding it keeps those addresses good. */
const passingTexts = new WeakMap<Column, { chunk: DuckDBDataChunk; index: number }>();

/** The result must end with a hash of each column that has a dictionary, in the dictionaries' order. */
export async function* readBatches(
  result: DuckDBResult,
  { dictionaries = {}, passing = [] }: Streaming,
): AsyncGenerator<Batch> {
  const coded = Object.keys(dictionaries);
  const names = result.columnNames().slice(0, result.columnCount - coded.length);
  const readers = names.map((name, index): ((chunk: DuckDBDataChunk) => Column) => {
    if (coded.includes(name)) return textCoder(dictionaries[name], index, names.length + coded.indexOf(name));
    const type = result.columnTypeId(index);
    if (type !== DuckDBTypeId.VARCHAR || !passing.includes(name)) return (chunk) => readColumn(chunk, index, type);
    return (chunk) => {
      const handle: Column = [];
      passingTexts.set(handle, { chunk, index });
      return handle;
    };
  });
  for await (const chunk of result) {
    yield {
      length: chunk.rowCount,
      columns: Object.fromEntries(names.map((name, index) => [name, readers[index](chunk)])),
    };
  }
}

function readColumn(chunk: DuckDBDataChunk, index: number, type: DuckDBTypeId): Column {
  if (type === DuckDBTypeId.LIST) {
    const lists = chunk.getColumnValues(index) as (DuckDBListValue | null)[];
    return lists.map(
      (list) => list?.items.map((item) => (typeof item === "bigint" ? Number(item) : (item as Scalar))) ?? null,
    );
  }
  if (type !== DuckDBTypeId.DOUBLE && type !== DuckDBTypeId.BIGINT) return chunk.getColumnValues(index) as Value[];
  const length = chunk.rowCount;
  const vector = bindings.data_chunk_get_vector(chunk.chunk, index);
  const values = new Float64Array(length);
  new Uint8Array(values.buffer).set(bindings.vector_get_data(vector, values.byteLength));
  if (type === DuckDBTypeId.BIGINT) {
    const halves = new Int32Array(values.buffer);
    for (let row = 0; row < length; row++) values[row] = (halves[2 * row] >>> 0) + halves[2 * row + 1] * 2 ** 32;
  }
  const validity = bindings.vector_get_validity(vector, Math.ceil(length / 64) * 8);
  if (validity) {
    for (let row = 0; row < length; row++) if (!(validity[row >> 3] & (1 << (row & 7)))) values[row] = Number.NaN;
  }
  return values;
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
  const memory = DuckDBDataChunk.create(Object.values(schema).map((kind) => TYPES[kind])).chunk;
  return function* (batch) {
    for (let from = 0; from < batch.length; from += CHUNK_ROWS) {
      const to = Math.min(from + CHUNK_ROWS, batch.length);
      // The wrapper remembers its vectors' contents, so it cannot be kept.
      const chunk = new DuckDBDataChunk(memory);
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
  const passing = passingTexts.get(column);
  if (passing) {
    const source = bindings.data_chunk_get_vector(passing.chunk.chunk, passing.index);
    validity.set(bindings.vector_get_validity(source, Math.ceil(to / 64) * 8) ?? []);
    copyInto(vector, bindings.vector_get_data(source, to * TEXT_BYTES).slice());
  } else if (isNumeric(kind)) {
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
