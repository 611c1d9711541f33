// Matching a query against the catalogue's words and, with a sentence model, against its meaning.

import { RecsmithError } from "../base/errors.ts";
import type { Memo } from "../base/lazy.ts";
import { madeOnce } from "../base/lazy.ts";
import { machineCores } from "../base/machine.ts";
import { retrying } from "../base/retry.ts";
import { vectorsAt } from "../embed/content-features.ts";
import { PLAIN_USAGE, textEncoder } from "../embed/pretrained/transformers.ts";
import { BM25, bm25IdfOf } from "../embed/terms.ts";
import { centred } from "../embed/vocabulary.ts";
import { wordsIn } from "../expr/words.ts";
import { ItemFactors } from "../models/retrieval/factors/factors.ts";
import type { Accumulator } from "../models/retrieval/scores/accumulator.ts";
import type { Scores } from "../models/retrieval/scores/scores.ts";
import { NOTHING } from "../models/retrieval/scores/top.ts";
import { type AttributeTable, wordyColumns } from "./attribute-table.ts";
import type { ModelContext } from "./context.ts";

/** An item that a query finds. */
interface Match {
  readonly item: number;
  /** How many of the query's words it has. */
  readonly words: number;
  /** From 0 to 1: its BM25 score or, with a sentence model, the mean of that and its cosine, each against the best. */
  readonly closeness: number;
}

/** So many of the nearest in meaning match, even with none of the words. */
const BY_MEANING = 50;

/** English endings, each with what it may stand for: "mug" finds "mugs", and "batteries" finds "battery". */
const ENDINGS = [
  [/$/, "s"],
  [/(s|x|z|ch|sh|o)$/, "$1es"],
  [/y$/, "ies"],
  [/s$/, ""],
  [/(s|x|z|ch|sh|o)es$/, "$1"],
  [/ies$/, "y"],
] as const;

const formsOf = (word: string): Set<string> =>
  new Set([
    word,
    ...ENDINGS.map(([ending, other]) => word.replace(ending, other)).filter(
      (form) => Math.min(form.length, word.length) > 2,
    ),
  ]);

export class TextSearch {
  readonly #table: AttributeTable;
  /** Each item's row in the catalogue, or -1. */
  readonly #rows: readonly number[];
  /** For each word, the items that have it, once for each time. */
  readonly #postings = new Map<string, number[]>();
  /** BM25's k₁, corrected for each item's length. */
  readonly #dampings: Float32Array;
  readonly #once: Memo;
  readonly #popularity: Float32Array;
  #meanings: ItemFactors | undefined;

  constructor({ dataset, once }: ModelContext, table: AttributeTable) {
    this.#once = once;
    this.#popularity = dataset.popularity;
    this.#table = table;
    this.#rows = dataset.rows();
    const columns = wordyColumns(table.arrays.columns);
    if (columns.length === 0) throw new RecsmithError("The model's catalogue has no text for a query to match.");
    const lengths = Float32Array.from(this.#rows, (row, item) => {
      const words = columns.flatMap(({ cells }) => [cells[row] ?? []].flat().flatMap((cell) => wordsIn(`${cell}`)));
      for (const word of words) this.#postings.get(word)?.push(item) ?? this.#postings.set(word, [item]);
      return words.length;
    });
    const usual = lengths.reduce((sum, length) => sum + length, 0) / table.arrays.ids.length || 1;
    this.#dampings = lengths.map((length) => BM25.k1 * (1 - BM25.b + (BM25.b * length) / usual));
  }

  async find(query: string): Promise<Match[]> {
    const found = new Map<number, { words: number; score: number }>();
    const matchOf = (item: number) => madeOnce(found, item, () => ({ words: 0, score: 0 }));
    let bestScore = 0;
    for (const word of new Set(wordsIn(query))) {
      const counts = new Map<number, number>();
      for (const form of formsOf(word))
        for (const item of this.#postings.get(form) ?? []) counts.set(item, (counts.get(item) ?? 0) + 1);
      const idf = bm25IdfOf(counts.size, this.#table.arrays.ids.length);
      for (const [item, count] of counts) {
        const match = matchOf(item);
        match.words++;
        match.score = Math.fround(match.score + (idf * count) / (count + this.#dampings[item]));
        bestScore = Math.max(bestScore, match.score);
      }
    }
    const cosines = await this.#cosines(query);
    const near = cosines?.best(BY_MEANING, NOTHING, this.#popularity) ?? [];
    for (const item of near) matchOf(item);
    const bestCosine = (near.length > 0 && cosines?.of(near[0])) || 1;
    return Array.from(found, ([item, { words, score }]) => {
      const byWords = Math.fround(score / (bestScore || 1));
      const byMeaning = cosines && Math.fround(Math.max(cosines.of(item), 0) / bestCosine);
      return { item, words, closeness: byMeaning === undefined ? byWords : (byWords + byMeaning) / 2 };
    });
  }

  async #cosines(query: string): Promise<Scores | undefined> {
    const { arrays, features } = this.#table;
    const column = arrays.columns.findIndex(({ textModel }) => textModel);
    const model = arrays.columns[column]?.textModel;
    const centre = arrays.vocabulary[column]?.centre;
    if (!model || !centre?.length) return undefined;
    const { pooling, queryPrefix } = arrays.columns[column].textUsage ?? PLAIN_USAGE;
    const encoder = this.#once("encoder", () =>
      retrying("The text model did not load, so queries fail.", () =>
        textEncoder({ model, threads: machineCores() }, pooling),
      ),
    );
    const [made] = await (await encoder())([queryPrefix + query]);
    if (!this.#meanings) {
      const start = arrays.vocabulary.slice(0, column).reduce((sum, entry) => sum + (entry.centre?.length ?? 0), 0);
      const factors = new Float32Array(this.#rows.length * centre.length);
      for (const [item, row] of this.#rows.entries())
        if (row >= 0)
          factors.set(vectorsAt(features, row).subarray(start, start + centre.length), item * centre.length);
      this.#meanings = new ItemFactors({ factors }, centre.length);
    }
    const vector = new Float32Array(this.#meanings.vector.length);
    vector.set(centred(Array.from(made ?? []), centre));
    return this.#meanings.productsWith(vector);
  }
}

/** How much of its closeness the match that suits the user least loses. */
const TASTE_SHARE = 0.4;

/** An item with more of the words always comes first. Among equals, closeness and the order of the `personal` scores decide. */
export function personalize(
  matches: readonly Match[],
  personal: Scores,
  ties: Float32Array,
  into: Accumulator,
): Scores {
  const order = matches
    .map((match) => ({ match, item: match.item, own: personal.of(match.item) }))
    .sort((a, b) => a.own - b.own || ties[a.item] - ties[b.item] || b.item - a.item);
  into.clear(ties.length);
  for (const [below, { item, match }] of order.entries())
    into.add(item, match.words + match.closeness * (1 - TASTE_SHARE * (1 - (below + 0.5) / order.length)));
  return into;
}
