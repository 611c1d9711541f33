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
import bindings from "@duckdb/node-bindings";
import type { Dictionary } from "../../base/dictionary.ts";
import { type Batch, type Column, isList, type Kind, type Scalar, type Schema, type Value } from "../../expr/tree.ts";
import { textCoder } from "./coder.ts";

const CHUNK_ROWS = bindings.vector_size();

/** The result must end with a hash of each column that has a dictionary, in the dictionaries' order. */
export async function* readBatches(
  result: DuckDBResult,
  dictionaries: Readonly<Record<string, Dictionary>>,
): AsyncGenerator<Batch> {
  const coded = Object.keys(dictionaries);
  const names = result.columnNames().slice(0, result.columnCount - coded.length);
  const readers = names.map((name, index): ((chunk: DuckDBDataChunk) => Column) => {
    if (coded.includes(name)) return textCoder(dictionaries[name], index, names.length + coded.indexOf(name));
    const type = result.columnTypeId(index);
    return (chunk) => readColumn(chunk, index, type);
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

export function* writeChunks(batch: Batch, schema: Schema): Generator<DuckDBDataChunk> {
  const fields = Object.entries(schema).map(([name, kind]) => ({
    values: batch.columns[name],
    kind,
    type: TYPES[kind],
  }));
  for (let from = 0; from < batch.length; from += CHUNK_ROWS) {
    const to = Math.min(from + CHUNK_ROWS, batch.length);
    const chunk = DuckDBDataChunk.create(
      fields.map(({ type }) => type),
      to - from,
    );
    fields.forEach(({ values, kind, type }, index) => {
      const part = values.slice(from, to);
      if (isList(kind))
        chunk.setColumnValues(
          index,
          (part as (Scalar[] | null)[]).map((list) => list && toListValue(list, kind)),
        );
      else if (type !== DOUBLE && type !== BIGINT) chunk.setColumnValues(index, part as Scalar[]);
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

function toListValue(list: readonly Scalar[], kind: Kind): DuckDBListValue {
  return listValue(list.map((item) => (kind === "integer[]" && item !== null ? BigInt(item) : item)));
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
