import { lazy } from "../../base/lazy.ts";
import type { Scores } from "../../models/retrieval/scores/scores.ts";
import { topPositive } from "../../models/retrieval/scores/top.ts";

/** A negative score is divided, so that it moves the same way. */
const scaledBy = (score: number, factor: number): number => (score < 0 && factor > 0 ? score / factor : score * factor);

/** The same scores with a few of them scaled, which takes no pass over the catalogue. */
export function withFactors(scores: Scores, factors: ReadonlyMap<number, number>): Scores {
  if (factors.size === 0) return scores;
  const of = (item: number) => Math.fround(scaledBy(scores.of(item), factors.get(item) ?? 1));
  return {
    of,
    all: () => scores.all().map((score, item) => scaledBy(score, factors.get(item) ?? 1)),
    best(n, blocked, ties) {
      const others = scores.best(n, { has: (item) => factors.has(item) || blocked.has(item) }, ties);
      return bestAmong([...others, ...[...factors.keys()].filter((item) => !blocked.has(item))], n, of, ties);
    },
  };
}

/** The first so many times as many items as are wanted are tried, and then that many times more, up to the most. */
const DEEPER = 8;
const MOST_TRIED = 8192;

/**
 * The same scores with each one scaled, by no more than `most`. The best are sought among the best as they were: an item
 * further down can gain no more than that (Fagin's threshold algorithm).
 */
export function withFactorOf(scores: Scores, factorOf: (item: number) => number, most: number): Scores {
  const of = (item: number) => Math.fround(scaledBy(scores.of(item), factorOf(item)));
  const all = lazy(() => scores.all().map((score, item) => score && scaledBy(score, factorOf(item))));
  return {
    of,
    all,
    best(n, blocked, ties) {
      for (let depth = DEEPER * n; depth <= MOST_TRIED; depth *= DEEPER) {
        const tried = scores.best(depth, blocked, ties);
        const best = bestAmong(tried, n, of, ties);
        if (
          tried.length < depth ||
          (best.length === n && of(best[n - 1]) > Math.fround(most * scores.of(tried[depth - 1])))
        )
          return best;
      }
      return topPositive(all(), n, blocked, ties);
    },
  };
}

const bestAmong = (items: readonly number[], n: number, of: Scores["of"], ties: Float32Array): number[] =>
  items
    .map((item) => ({ item, score: of(item) }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score || ties[b.item] - ties[a.item] || a.item - b.item)
    .slice(0, n)
    .map(({ item }) => item);
