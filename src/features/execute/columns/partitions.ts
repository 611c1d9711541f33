// A state's rows, dealt out by key. A partition is a range of keys with few enough rows to be swept in the processor's
// cache, and shares nothing with the others. Each chunk's rows are stored partition by partition, and so are their results.

import { ROW } from "../../../aggregates/sweep.ts";
import { Dictionary } from "../../../base/dictionary.ts";
import { Floats, Ints } from "../../../base/floats.ts";
import { mapValues } from "../../../base/grouping.ts";
import type { Block, Blocks } from "../../../engine/blocks.ts";
import type { Chunk, ChunkColumn, Coded } from "../../../expr/columns/chunk.ts";
import { decoded, numbersOf, takeRows } from "../../../expr/columns/chunk.ts";
import { ValueCoder } from "../../../expr/columns/coders.ts";
import { Evaluator } from "../../../expr/columns/evaluator.ts";
import { when } from "../../../expr/conditions.ts";
import type { Exprs } from "../../../expr/rewrite.ts";
import { isList, isTextual } from "../../../expr/tree.ts";
import { elementsOf } from "../list-keys.ts";
import type { SweepInput } from "../relation.ts";
import type { Rows } from "./rows.ts";
import { chunksFor } from "./rows.ts";

/** Codes as a state numbers them: its own texts first, and then the new ones as they are met. Null gets none. */
class Numbering {
  readonly texts: string[];
  readonly #known: Dictionary;
  /** By code: 0 until it is met, −1 for null, and otherwise its number plus 1. */
  readonly #numbers = new Ints();

  constructor(texts: readonly string[]) {
    this.texts = [...texts];
    this.#known = new Dictionary(texts);
  }

  /** NaN for null, and for a row with no time. */
  number({ codes, entries }: Coded, times: Float64Array, into: Float64Array): Float64Array {
    const numbers = this.#numbers.first(entries.length);
    for (let row = 0; row < codes.length; row++) {
      const code = codes[row];
      const isTimed = !Number.isNaN(times[row]);
      if (isTimed && numbers[code] === 0) numbers[code] = this.#add((entries as (string | null)[])[code]);
      into[row] = isTimed && numbers[code] > 0 ? numbers[code] - 1 : Number.NaN;
    }
    return into;
  }

  #add(text: string | null): number {
    if (text === null) return -1;
    const known = this.#known.texts.length > 0 ? this.#known.find(text) : undefined;
    return known === undefined ? this.texts.push(text) : known + 1;
  }
}

/** One chunk of the frame. */
export interface DealtChunk {
  /** Row after row, as a sweep takes them. Partition p has those from starts[p] up to starts[p + 1]. */
  readonly rows: Block<Float64Array>;
  readonly starts: Int32Array;
  /** For each of the frame's rows or, if its key is a list, for each element: its place among those, or −1. */
  readonly places: Block<Int32Array>;
  /** The number of the frame's rows, and the one that each element is of. */
  readonly length: number;
  readonly owners?: Block<Int32Array>;
  readonly earliest: number;
  readonly latest: number;
}

export interface Partitions {
  readonly stride: number;
  /** Partition p has the keys from firstKeys[p] up to firstKeys[p + 1]. */
  readonly firstKeys: readonly number[];
  readonly chunks: readonly DealtChunk[];
  readonly keys: string[];
  readonly texts: string[][];
}

export const PARTITION_ROWS = 1 << 17;
/** With more, each one's share of a chunk would be too small to read from a file. */
const MOST_PARTITIONS = 256;

export async function partitionRows(rows: Rows, { key, at, known, values, start }: SweepInput): Promise<Partitions> {
  const time = rows.test ? when(rows.test, at) : at;
  const others = known === at ? values : [...values, known];
  const keys = new Numbering(start.keys);
  const texts = others.map(({ kind }, place) => (isTextual(kind) ? new Numbering(start.texts[place]) : undefined));
  const named = (isText: boolean) =>
    Object.fromEntries([...others.entries()].filter(([place]) => Boolean(texts[place]) === isText));
  const room = { times: new Floats(), numbers: new Floats() };

  // Both passes must give a key the same code, and do, since they meet the same rows in the same order.
  const isByList = isList(key.kind);
  const evaluatorOf = (plain: Exprs, coded: Exprs) =>
    new Evaluator({ time, ...plain, ...(isByList && { key }) }, { ...coded, ...(!isByList && { key }) });
  const counter = evaluatorOf({}, {});
  const evaluator = evaluatorOf(named(false), named(true));
  const elementCoder = new ValueCoder("id");
  function exploded(chunk: Chunk): Chunk & { owners?: Int32Array } {
    if (!isByList) return chunk;
    const { elements, owners } = elementsOf(decoded(chunk.columns.key));
    const columns = mapValues(chunk.columns, (column, name) =>
      name === "key" ? elementCoder.code(elements) : takeRows(column, owners),
    );
    return { length: owners.length, columns, owners };
  }

  const counts = new Ints();
  for await (const chunk of chunksFor(rows, [counter, evaluator]))
    for (const slice of counter.run(chunk)) {
      const { length, columns } = exploded(slice);
      const numbers = keys.number(
        columns.key as Coded,
        numbersOf(columns.time, room.times),
        room.numbers.first(length),
      );
      countKeys(numbers, counts.first(keys.texts.length));
    }
  const { blocks } = rows.frame;
  const dealer = new Dealer(counts.first(keys.texts.length), ROW.values + others.length, blocks);

  const chunks: DealtChunk[] = [];
  for await (const chunk of chunksFor(rows, [evaluator])) {
    const allOwners: number[] = [];
    let first = 0;
    for (const slice of evaluator.run(chunk)) {
      const { length, columns, owners = [] } = exploded(slice);
      const times = numbersOf(columns.time, room.times);
      const numbered = (numbering: Numbering, column: ChunkColumn) =>
        numbering.number(column as Coded, times, room.numbers.first(length));
      dealer.add(ROW.key, numbered(keys, columns.key));
      dealer.add(ROW.time, times);
      for (const [place, own] of texts.entries())
        dealer.add(ROW.values + place, own ? numbered(own, columns[place]) : numbersOf(columns[place], room.numbers));
      for (const owner of owners) allOwners.push(first + owner);
      first += slice.length;
    }
    chunks.push({
      ...dealer.deal(),
      length: chunk.length,
      owners: isByList ? blocks.copy(new Int32Array(allOwners)) : undefined,
    });
  }
  const { stride, firstKeys } = dealer;
  return { stride, firstKeys, chunks, keys: keys.texts, texts: values.map((_, place) => texts[place]?.texts ?? []) };
}

function countKeys(keys: Float64Array, counts: Int32Array): void {
  for (let row = 0; row < keys.length; row++) if (keys[row] >= 0) counts[keys[row] | 0]++;
}

class Dealer {
  readonly stride: number;
  readonly firstKeys: number[] = [];
  readonly #partitionOf: Uint16Array;
  readonly #blocks: Blocks;
  readonly #columns: readonly Floats[];
  readonly #places = new Ints();
  readonly #rows = new Floats();

  /** `counts` are each key's rows. A key with more than a partition's is alone in its own. */
  constructor(counts: Int32Array, stride: number, blocks: Blocks) {
    this.stride = stride;
    this.#blocks = blocks;
    this.#columns = Array.from({ length: stride }, () => new Floats());
    this.#partitionOf = new Uint16Array(counts.length);
    const most = Math.max(PARTITION_ROWS, counts.reduce((sum, count) => sum + count, 0) / MOST_PARTITIONS);
    for (let key = 0, filled = 0; key < counts.length; filled += counts[key++]) {
      if (key === 0 || filled + counts[key] > most) {
        this.firstKeys.push(key);
        filled = 0;
      }
      this.#partitionOf[key] = this.firstKeys.length - 1;
    }
    this.firstKeys.push(counts.length);
  }

  add(place: number, numbers: Float64Array): void {
    this.#columns[place].append(numbers, 0, numbers.length);
  }

  /** A counting sort of the rows that were added since the last time. */
  deal(): Omit<DealtChunk, "length"> {
    const { stride, firstKeys } = this;
    const keys = this.#columns[ROW.key].view();
    const times = this.#columns[ROW.time].view();
    const partitionOf = this.#partitionOf;
    const places = this.#places.first(keys.length);
    const starts = new Int32Array(firstKeys.length);
    let earliest = Number.POSITIVE_INFINITY;
    let latest = Number.NEGATIVE_INFINITY;
    for (let row = 0; row < keys.length; row++) {
      places[row] = keys[row] >= 0 ? partitionOf[keys[row] | 0] : -1;
      if (places[row] >= 0) starts[places[row] + 1]++;
      if (times[row] < earliest) earliest = times[row];
      if (times[row] > latest) latest = times[row];
    }
    for (let partition = 1; partition < starts.length; partition++) starts[partition] += starts[partition - 1];
    const next = starts.slice();
    for (let row = 0; row < keys.length; row++) {
      if (places[row] < 0) continue;
      keys[row] -= firstKeys[places[row]];
      places[row] = next[places[row]]++;
    }
    const rows = this.#rows.first(starts[starts.length - 1] * stride);
    for (const [place, column] of this.#columns.entries()) {
      scatter(column.view(), places, rows, stride, place);
      column.length = 0;
    }
    return { rows: this.#blocks.copy(rows), starts, places: this.#blocks.copy(places), earliest, latest };
  }
}

function scatter(column: Float64Array, places: Int32Array, rows: Float64Array, stride: number, place: number): void {
  for (let row = 0; row < column.length; row++) if (places[row] >= 0) rows[places[row] * stride + place] = column[row];
}
