// Rows on their way to a Parquet file, as numbers in memory that threads share.

import { Floats } from "../../base/floats.ts";
import { madeOnce } from "../../base/lazy.ts";
import type { Coded } from "../../expr/columns/chunk.ts";
import { type Chunk, type ChunkColumn, decoded, isCoded } from "../../expr/columns/chunk.ts";
import { isList, type Kind, type Scalar, type Schema } from "../../expr/tree.ts";
import { LEVELS } from "./schema.ts";

/** One column of a row group. */
export interface ColumnJob {
  readonly kind: Kind;
  /** Each value, or each element of each list, with NaN where there is none. A text is its place among `texts`. */
  readonly values: Float64Array;
  /** There if `values` is a dictionary: each row's place in it. Columns that are functions of one key have the same array. */
  readonly codes?: Int32Array;
  readonly texts: readonly string[];
  /** For lists, beside each of the values: its definition level, plus `CONTINUES` unless it starts a row. */
  readonly levels: Float64Array;
}

export const CONTINUES = 4;

class ColumnBuffer {
  readonly #kind: Kind;
  readonly values = new Floats(SharedArrayBuffer);
  readonly #levels = new Floats(SharedArrayBuffer);
  #texts = new Map<string, number>();

  constructor(kind: Kind) {
    this.#kind = kind;
  }

  add(column: ChunkColumn): void {
    const values = decoded(column);
    if (values instanceof Float64Array) this.values.append(values, 0, values.length);
    else if (isList(this.#kind)) for (const list of values) this.#addList(list as Scalar[] | null);
    else for (const text of values) this.#addScalar(text as Scalar);
  }

  /** Valid until more is added. */
  take(): ColumnJob {
    const job = {
      kind: this.#kind,
      values: this.values.view(),
      levels: this.#levels.view(),
      texts: [...this.#texts.keys()],
    };
    this.values.length = this.#levels.length = 0;
    this.#texts = new Map();
    return job;
  }

  #addScalar(value: Scalar): void {
    const texts = this.#texts;
    this.values.push(
      typeof value === "string" ? madeOnce(texts, value, () => texts.size) : Number(value ?? Number.NaN),
    );
  }

  #addList(list: readonly Scalar[] | null): void {
    if (!list?.length) {
      this.#addScalar(null);
      this.#levels.push(list ? LEVELS.emptyList : LEVELS.nullList);
      return;
    }
    for (let place = 0; place < list.length; place++) {
      this.#addScalar(list[place]);
      this.#levels.push((list[place] === null ? LEVELS.nullElement : LEVELS.element) + (place > 0 ? CONTINUES : 0));
    }
  }
}

const MOST_ROWS = 1 << 18;
const MOST_VALUES = 1 << 23;

export class RowGroup {
  rows = 0;
  readonly #columns: readonly { readonly name: string; readonly buffer: ColumnBuffer }[];
  /** For each column of coded numbers: their dictionary, and the first column that has the same codes. */
  #coded: ({ entries: Floats; owner: number } | undefined)[] = [];
  readonly #codes: Int32Array[] = [];

  constructor(schema: Schema) {
    this.#columns = Object.entries(schema).map(([name, kind]) => ({ name, buffer: new ColumnBuffer(kind) }));
  }

  /** False once it is full, or if one of the chunk's dictionaries has started afresh. */
  takes({ length, columns }: Chunk): boolean {
    const values = this.#columns.reduce((sum, { buffer }) => sum + Math.max(this.rows, buffer.values.length), 0);
    const isSame = this.#columns.every(
      ({ name }, place) => !this.#coded[place] || this.#coded[place].entries === (columns[name] as Coded).entries,
    );
    return this.rows === 0 || (isSame && this.rows + length <= MOST_ROWS && values < MOST_VALUES);
  }

  add({ length, columns }: Chunk): void {
    const given = this.#columns.map(({ name }) => columns[name]);
    if (this.rows === 0) {
      const owners = new Map<Int32Array, number>();
      this.#coded = given.map((column, place) =>
        isCoded(column) && column.entries instanceof Floats
          ? { entries: column.entries, owner: madeOnce(owners, column.codes, () => place) }
          : undefined,
      );
    }
    for (const [place, column] of given.entries()) {
      if (!this.#coded[place]) this.#columns[place].buffer.add(column);
      if (this.#coded[place]?.owner !== place) continue;
      this.#codes[place] ??= new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT * MOST_ROWS));
      this.#codes[place].set((column as Coded).codes, this.rows);
    }
    this.rows += length;
  }

  /** Valid until more is added. */
  take(): ColumnJob[] {
    const codes = this.#codes.map((own) => own.subarray(0, this.rows));
    this.rows = 0;
    return this.#columns.map(({ buffer }, place) => {
      const coded = this.#coded[place];
      return { ...buffer.take(), ...(coded && { values: coded.entries.view(), codes: codes[coded.owner] }) };
    });
  }
}
