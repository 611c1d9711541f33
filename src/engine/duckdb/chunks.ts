// A result as chunks for the column executor.
//
// Making a JavaScript string of every cell would take longer than all else. So DuckDB hashes the cells, and a text is
// decoded only when its hash is new. Two of ten million texts share 64 bits with a chance of 3 in a million.

import type { DuckDBDataChunk, DuckDBResult } from "@duckdb/node-api";
import { RecsmithError } from "../../base/errors.ts";
import { Floats, Ints } from "../../base/floats.ts";
import { PairCoder } from "../../base/pair-coder.ts";
import { quoted } from "../../base/words.ts";
import { type Chunk, type ChunkColumn, MOST_CACHED } from "../../expr/columns/chunk.ts";
import { isTextual, type Kind, type Schema, type Value } from "../../expr/tree.ts";
import { isUnboxed } from "../../expr/unboxed.ts";
import { dialect } from "./dialect.ts";
import { bindings } from "./native.ts";
import { bytesOf, isValid, readLists, readNumbers, validityOf } from "./vectors.ts";

/** The query with each column as `readChunks` takes it: text is followed by its hash. */
export function scanQuery(query: string, schema: Schema): string {
  const list = Object.entries(schema).map(([name, kind]) => {
    const cell = `CAST(${dialect.name(name)} AS ${dialect.type(kind === "boolean" ? "number" : kind)})`;
    return isTextual(kind) ? `${cell}, hash(${cell})` : cell;
  });
  return `SELECT ${list} FROM (${query})`;
}

interface ColumnBuilder {
  /** Puts some of a DuckDB chunk's rows at `at`. */
  add(source: DuckDBDataChunk, from: number, to: number, at: number): void;
  finish(length: number): ChunkColumn;
}

export async function* readChunks(
  result: DuckDBResult,
  schema: Schema,
  { rows, lasting }: { rows: number; lasting: readonly string[] },
): AsyncGenerator<Chunk> {
  let index = 0;
  const builders = Object.entries(schema).map(([name, kind]) => {
    const own = index;
    index += isTextual(kind) ? 2 : 1;
    if (isTextual(kind)) return textBuilder(own, lasting.includes(name));
    return isUnboxed(kind) ? numberBuilder(own, name, kind) : listBuilder(own);
  });
  const finish = (length: number): Chunk => ({
    length,
    columns: Object.fromEntries(Object.keys(schema).map((name, place) => [name, builders[place].finish(length)])),
  });

  let filled = 0;
  let next = result.fetchChunk();
  try {
    for (let source = await next; source?.rowCount; source = await next) {
      next = result.fetchChunk();
      for (let from = 0; from < source.rowCount; ) {
        const to = Math.min(source.rowCount, from + rows - filled);
        for (const builder of builders) builder.add(source, from, to, filled);
        filled = (filled + to - from) % rows;
        from = to;
        if (filled === 0) yield finish(rows);
      }
    }
  } finally {
    // The connection must outlive a fetch that is under way.
    await next.catch(() => {});
  }
  if (filled > 0) yield finish(filled);
}

function numberBuilder(index: number, name: string, kind: Kind): ColumnBuilder {
  const numbers = new Floats();
  return {
    add(source, from, to, at) {
      const into = numbers.resize(at + to - from).subarray(at, at + to - from);
      if (!readNumbers(source, index, kind === "integer", from, into))
        throw new RecsmithError(
          `Column ${quoted(name)} has a whole number past 2⁵³, which would lose digits. Declare it as an id, or as a number.`,
        );
    },
    finish: (length) => numbers.first(length),
  };
}

function listBuilder(index: number): ColumnBuilder {
  const lists: Value[] = [];
  return {
    add: (source, from, to) => void lists.push(...readLists(source, index).slice(from, to)),
    finish: () => lists.splice(0),
  };
}

function textBuilder(index: number, isLasting: boolean): ColumnBuilder {
  const coder = new PairCoder();
  const codes = new Ints();
  let entries: Value[] = [];
  return {
    add(source, from, to, at) {
      if (at === 0 && !isLasting && entries.length > MOST_CACHED) {
        entries = [];
        coder.clear();
      }
      coder.codeBits(bytesOf(source, index + 1, 8).subarray(8 * from), codes.first(at + to - from).subarray(at));
      if (coder.firstRows.length === 0) return;
      const textAt = textReader(source, index);
      for (const row of coder.firstRows) entries.push(textAt(from + row));
    },
    finish: (length) => ({ codes: codes.first(length), entries }),
  };
}

/** A cell is its length, and then either the text itself, or a prefix and the text's address. */
const CELL = { bytes: 16, text: 4, longestInline: 12, address: 8 };

function textReader(source: DuckDBDataChunk, index: number): (row: number) => string | null {
  const { buffer, byteOffset, length } = bytesOf(source, index, CELL.bytes);
  const cells = Buffer.from(buffer, byteOffset, length);
  const validity = validityOf(source, index);
  return (row) => {
    if (validity && !isValid(validity, row)) return null;
    const at = row * CELL.bytes;
    const size = cells.readUInt32LE(at);
    if (size <= CELL.longestInline) return cells.toString("utf8", at + CELL.text, at + CELL.text + size);
    const text = bindings.get_data_from_pointer(buffer as ArrayBuffer, byteOffset + at + CELL.address, size);
    return Buffer.from(text.buffer, text.byteOffset, size).toString();
  };
}
