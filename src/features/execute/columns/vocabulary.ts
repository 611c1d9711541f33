// The values of one or more columns or lists, by falling frequency.

import { range } from "../../../base/grouping.ts";
import { RadixSorter } from "../../../base/radix-sort.ts";
import { compareTexts } from "../../../base/sorted.ts";
import type { ColumnPrimitives } from "../../../compute/columns/primitives.ts";
import { decoded } from "../../../expr/columns/chunk.ts";
import { ValueCoder } from "../../../expr/columns/coders.ts";
import type { Column, Expr, Value } from "../../../expr/tree.ts";
import type { VocabularySpec } from "../../nodes.ts";
import { Counts } from "./accumulators.ts";
import type { GatheredChunk, Gatherer } from "./rows.ts";

/** Each text, or null, with how often it occurs. */
export interface Frequencies {
  readonly keys: readonly Value[];
  readonly counts: Float64Array;
}

/** Counts the elements of a list. */
export class ElementCounts implements Gatherer {
  readonly coded = [];
  readonly inputs: readonly Expr[];
  readonly #coder = new ValueCoder("id");
  readonly #counts = new Counts();

  constructor(list: Expr) {
    this.inputs = [list];
  }

  add({ columnOf }: GatheredChunk, primitives: ColumnPrimitives): Promise<void> {
    const elements: Value[] = [];
    for (const list of decoded(columnOf(this.inputs[0])) as (Value[] | null)[])
      for (const element of list ?? []) elements.push(element);
    const { codes, entries } = this.#coder.code(elements);
    return this.#counts.add(primitives, codes, entries.length);
  }

  keys(): Column {
    return this.#coder.entries as Value[];
  }

  get rows(): Float64Array {
    return this.#counts.of(this.#coder.entries.length);
  }
}

export function pooledFrequencies(sources: readonly Frequencies[]): Frequencies {
  if (sources.length === 1) return sources[0];
  const coder = new ValueCoder("id");
  const counts = new Float64Array(sources.reduce((most, { keys }) => most + keys.length, 0));
  for (const source of sources)
    for (const [place, code] of coder.code(source.keys).codes.entries()) counts[code] += source.counts[place];
  return { keys: coder.entries as Value[], counts: counts.subarray(0, coder.entries.length) };
}

export type Vocabulary = Record<VocabularySpec["field"], Float64Array | number>;

/** Ties in frequency go by the value, so the order of the rows changes no index. */
export async function vocabularyFrom(
  primitives: ColumnPrimitives,
  { keys, counts }: Frequencies,
  { minCount, maxSize }: VocabularySpec,
): Promise<Vocabulary> {
  const frequent = range(keys.length).filter((code) => keys[code] !== null && counts[code] >= minCount);
  sortByText(frequent, keys as string[], new RadixSorter());
  await primitives.sort(
    Float64Array.from(frequent, (code) => -counts[code]),
    frequent,
  );
  const kept = frequent.subarray(0, maxSize);

  const rank = new Float64Array(keys.length).fill(Number.NaN);
  const count = rank.slice();
  let covered = 0;
  for (let place = 0; place < kept.length; place++) {
    rank[kept[place]] = place + 1;
    count[kept[place]] = counts[kept[place]];
    covered += counts[kept[place]];
  }
  const nulls = counts[keys.indexOf(null)] ?? 0;
  const all = counts.reduce((sum, own) => sum + own, 0);
  return { rank, count, size: kept.length, nulls, rare: all - nulls - covered };
}

/** So many characters of ASCII fit in a double's digits. */
const PREFIX = 7;
const FEW = 256;

/** Many texts are sorted by a few characters at a time, taken as a number, since comparing them is slow. */
function sortByText(codes: Int32Array, texts: readonly string[], sorter: RadixSorter, from = 0): void {
  const prefixes = codes.length > FEW ? prefixesOf(codes, texts, from) : undefined;
  if (!prefixes) return void codes.sort((a, b) => compareTexts(texts[a], texts[b]));
  sorter.sort(prefixes, codes);
  for (let first = 0, end = 1; first < codes.length; first = end++) {
    while (end < codes.length && prefixes[end] === prefixes[first]) end++;
    if (end - first > 1) sortByText(codes.subarray(first, end), texts, sorter, from + PREFIX);
  }
}

/** Undefined if a character is not ASCII, or is NUL, which stands for a text's end. */
function prefixesOf(codes: Int32Array, texts: readonly string[], from: number): Float64Array | undefined {
  const prefixes = new Float64Array(codes.length);
  for (let place = 0; place < codes.length; place++) {
    const text = texts[codes[place]];
    for (let at = from; at < from + PREFIX; at++) {
      const unit = at < text.length ? text.charCodeAt(at) : 0;
      if (at < text.length && (unit === 0 || unit > 127)) return undefined;
      prefixes[place] = prefixes[place] * 128 + unit;
    }
  }
  return prefixes;
}
