// Batches to and from DuckDB's chunks. Numbers are copied as blocks of memory, not value by value.

import {
  BIGINT,
  BOOLEAN,
  DOUBLE,
  DuckDBDataChunk,
  type DuckDBResult,
  type DuckDBType,
  DuckDBTypeId,
  VARCHAR,
} from "@duckdb/node-api";
import bindings from "@duckdb/node-bindings";
import type { Kind, Schema, Value } from "../../expr/tree.ts";
import type { Batch, Column } from "../engine.ts";

const CHUNK_ROWS = bindings.vector_size();

export async function* readBatches(result: DuckDBResult): AsyncGenerator<Batch> {
  const fields = result.columnNames().map((name, index) => ({ name, index, type: result.columnTypeId(index) }));
  for await (const chunk of result) {
    const columns = fields.map(({ name, index, type }) => [name, readColumn(chunk, index, type)]);
    yield { length: chunk.rowCount, columns: Object.fromEntries(columns) };
  }
}

function readColumn(chunk: DuckDBDataChunk, index: number, type: DuckDBTypeId): Column {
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
};

export function* writeChunks(batch: Batch, schema: Schema): Generator<DuckDBDataChunk> {
  const fields = Object.entries(schema).map(([name, kind]) => ({ values: batch.columns[name], type: TYPES[kind] }));
  for (let from = 0; from < batch.length; from += CHUNK_ROWS) {
    const to = Math.min(from + CHUNK_ROWS, batch.length);
    const chunk = DuckDBDataChunk.create(
      fields.map(({ type }) => type),
      to - from,
    );
    fields.forEach(({ values, type }, index) => {
      const part = values.slice(from, to);
      if (type !== DOUBLE && type !== BIGINT) chunk.setColumnValues(index, part as Value[]);
      else
        writeNumbers(
          chunk,
          index,
          type,
          part instanceof Float64Array ? part : Float64Array.from(part, (value) => Number(value ?? Number.NaN)),
        );
    });
    yield chunk;
  }
}

/** Overwrites `values`, which must be the caller's own copy. */
function writeNumbers(
  chunk: DuckDBDataChunk,
  index: number,
  type: DuckDBType,
  values: Float64Array<ArrayBuffer>,
): void {
  const vector = bindings.data_chunk_get_vector(chunk.chunk, index);
  const validity = new Uint8Array(CHUNK_ROWS / 8).fill(255);
  for (let row = 0; row < values.length; row++) if (Number.isNaN(values[row])) validity[row >> 3] &= ~(1 << (row & 7));
  if (type === BIGINT) {
    const halves = new Int32Array(values.buffer);
    for (let row = 0; row < values.length; row++) {
      const whole = values[row];
      halves[2 * row] = whole;
      halves[2 * row + 1] = Math.floor(whole / 2 ** 32);
    }
  }
  bindings.copy_data_to_vector(vector, 0, values.buffer, 0, values.byteLength);
  bindings.vector_ensure_validity_writable(vector);
  bindings.copy_data_to_vector_validity(vector, 0, validity.buffer, 0, validity.length);
}
