// Rows on their way to a Parquet file, as numbers in memory that threads share.

import { Floats } from "../../base/floats.ts";
import { madeOnce } from "../../base/lazy.ts";
import { type Chunk, type ChunkColumn, decoded, numbersOf } from "../../expr/columns/chunk.ts";
import { isList, isTextual, type Kind, type Scalar, type Schema, type Value } from "../../expr/tree.ts";
import { LEVELS } from "./schema.ts";

/** One column of a row group. */
export interface ColumnJob {
  readonly kind: Kind;
  /** Each value, or each element of each list, with NaN where there is none. A text is its place among `texts`. */
  readonly values: Float64Array;
  readonly texts: readonly string[];
  /** For lists, beside each of the values: its definition level, plus `CONTINUES` unless it starts a row. */
  readonly levels: Float64Array;
}

export const CONTINUES = 4;

class ColumnBuffer {
  readonly #kind: Kind;
  readonly values = new Floats(SharedArrayBuffer);
  readonly #levels = new Floats(SharedArrayBuffer);
  readonly #room = new Floats();
  #texts = new Map<string, number>();

  constructor(kind: Kind) {
    this.#kind = kind;
  }

  add(column: ChunkColumn): void {
    if (isList(this.#kind)) for (const list of decoded(column) as Value[]) this.#addList(list as Scalar[] | null);
    else if (isTextual(this.#kind)) for (const text of decoded(column) as Scalar[]) this.#addScalar(text);
    else {
      const numbers = numbersOf(column, this.#room);
      this.values.append(numbers, 0, numbers.length);
    }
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
  readonly #buffers: readonly (readonly [name: string, buffer: ColumnBuffer])[];

  constructor(schema: Schema) {
    this.#buffers = Object.entries(schema).map(([name, kind]) => [name, new ColumnBuffer(kind)]);
  }

  get isFull(): boolean {
    return (
      this.rows >= MOST_ROWS || this.#buffers.reduce((sum, [, { values }]) => sum + values.length, 0) >= MOST_VALUES
    );
  }

  add({ length, columns }: Chunk): void {
    for (const [name, buffer] of this.#buffers) buffer.add(columns[name]);
    this.rows += length;
  }

  /** Valid until more is added. */
  take(): ColumnJob[] {
    this.rows = 0;
    return this.#buffers.map(([, buffer]) => buffer.take());
  }
}
