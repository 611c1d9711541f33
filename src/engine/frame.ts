// A table's columns in this process. Each is scanned when it is first read, and kept for later passes.

import { Floats, Ints } from "../base/floats.ts";
import { mapValues, range } from "../base/grouping.ts";
import { type Chunk, type ChunkColumn, type Coded, isCoded } from "../expr/columns/chunk.ts";
import { ValueCoder } from "../expr/columns/coders.ts";
import type { Batch } from "../expr/tree.ts";
import { isList, isTextual, type Schema } from "../expr/tree.ts";
import { unboxColumn } from "../expr/unboxed.ts";
import type { Block, Blocks } from "./blocks.ts";
import { partOf } from "./blocks.ts";
import { type Engine, ORDINAL, type Scanner, type Table } from "./engine.ts";
import { inOrder } from "./query.ts";

/** From a chunk's number to its part of a column, which is valid until the next is asked for. */
export type KeptColumn = (chunk: number) => ChunkColumn;

export interface Pass {
  readonly columns: readonly string[];
  /** Those of text whose codes must hold to the end. */
  readonly lastingColumns: readonly string[];
  /** Whether no pass will follow, so that nothing need be kept. */
  readonly isLast?: boolean;
}

/** So that a chunk of a wide table is no larger than about 32 MB. */
export const chunkRowsFor = (schema: Schema): number =>
  2 ** Math.max(11, Math.min(16, Math.floor(22 - Math.log2(1 + Object.keys(schema).length))));

export class Frame {
  readonly blocks: Blocks;
  readonly #engine: Engine;
  readonly #chunkRows: number;
  readonly #kept = new Map<string, KeptColumn>();
  #table: Table;
  /** Of the chunks, once a scan has reached the end. */
  #lengths: readonly number[] | undefined;

  constructor(engine: Engine, table: Table, chunkRows = chunkRowsFor(table.schema), mostBytes?: number) {
    this.blocks = (engine.scanner as Scanner).blocks(mostBytes);
    this.#engine = engine;
    this.#table = table;
    this.#chunkRows = chunkRows;
  }

  /** Of rows that are in memory already. */
  static ofBatch(engine: Engine, { length, columns }: Batch, schema: Schema): Frame {
    const frame = new Frame(engine, { sql: "", schema });
    const all: Record<string, ChunkColumn> = mapValues(schema, (kind, name) =>
      isTextual(kind) ? new ValueCoder(kind).code(columns[name]) : unboxColumn(columns[name], kind),
    );
    for (const [name, column] of Object.entries({ ...all, [ORDINAL]: Float64Array.from(range(length)) }))
      frame.#kept.set(name, () => column);
    frame.#lengths = [length];
    return frame;
  }

  /** Goes on as the frame of a table with the same rows. Of the kept columns, that has only those which are `alike`. */
  become(table: Table, alike: readonly string[]): void {
    this.#table = table;
    for (const name of this.#kept.keys()) if (!alike.includes(name)) this.#kept.delete(name);
  }

  /** Gives the new column's name. */
  add(column: KeptColumn): string {
    const name = `_${this.#kept.size}added`;
    this.#kept.set(name, column);
    return name;
  }

  async *chunks(pass: Pass): AsyncGenerator<Chunk> {
    const kept = pass.columns.flatMap((name) =>
      this.#kept.has(name) ? [[name, this.#kept.get(name) as KeptColumn] as const] : [],
    );
    const keptIn = (chunk: number) => Object.fromEntries(kept.map(([name, read]) => [name, read(chunk)]));
    if (this.#lengths && kept.length === pass.columns.length) {
      for (const [chunk, length] of this.#lengths.entries()) yield { length, columns: keptIn(chunk) };
      return;
    }
    let chunk = 0;
    for await (const { length, columns } of this.#scan(pass))
      yield { length, columns: { ...columns, ...keptIn(chunk++) } };
  }

  async *#scan({ columns, lastingColumns, isLast }: Pass): AsyncGenerator<Chunk> {
    const all: Schema = { ...this.#table.schema, [ORDINAL]: "integer" };
    const wanted = new Set(columns);
    // A later pass will want the other numbers, and a scan of a wide table is slow to start.
    const isAhead = (name: string) => !isLast && name !== ORDINAL && !isTextual(all[name]) && !isList(all[name]);
    const names = Object.keys(all).filter((name) => !this.#kept.has(name) && (wanted.has(name) || isAhead(name)));
    if (names.length === 0) names.push(ORDINAL);
    const schema = Object.fromEntries(names.map((name) => [name, all[name]]));
    const query = inOrder(this.#table, names.map(this.#engine.dialect.name));
    const keepers = new Map(
      names.flatMap((name) => (isLast || isList(all[name]) ? [] : [[name, new Keeper(this.blocks)]])),
    );
    const lengths: number[] = [];
    for await (const chunk of (this.#engine.scanner as Scanner).scan(query, schema, {
      rows: this.#chunkRows,
      lasting: lastingColumns,
    })) {
      for (const [name, keeper] of keepers) if (!keeper.keep(chunk.columns[name])) keepers.delete(name);
      lengths.push(chunk.length);
      yield chunk;
    }
    this.#lengths = lengths;
    for (const [name, { read }] of keepers) this.#kept.set(name, read);
  }
}

/** Stores a column, a chunk at a time. */
export class Keeper {
  readonly #blocks: Blocks;
  readonly #numbers: Block<Float64Array>[] = [];
  readonly #codes: Block<Int32Array>[] = [];
  readonly #room = { numbers: new Floats(), codes: new Ints() };
  #entries: Coded["entries"] | undefined;

  constructor(blocks: Blocks) {
    this.#blocks = blocks;
  }

  /** False once a column's codes have started afresh. It has too many texts to keep, and is scanned again instead. */
  keep(column: ChunkColumn): boolean {
    if (!isCoded(column)) return this.#numbers.push(this.#blocks.copy(column as Float64Array)) > 0;
    this.#entries ??= column.entries;
    this.#codes.push(this.#blocks.copy(column.codes));
    return this.#entries === column.entries;
  }

  readonly read: KeptColumn = (chunk) =>
    this.#entries
      ? { codes: partOf(this.#codes[chunk], this.#room.codes), entries: this.#entries }
      : partOf(this.#numbers[chunk], this.#room.numbers);
}
