import type { Scores } from "../../models/retrieval/scores/scores.ts";

/** A negative score is divided, so that it moves the same way. */
export const scaledBy = (score: number, factor: number): number =>
  score < 0 && factor > 0 ? score / factor : score * factor;

/** The same scores with a few of them scaled, which takes no pass over the catalogue. */
export function withFactors(scores: Scores, factors: ReadonlyMap<number, number>): Scores {
  if (factors.size === 0) return scores;
  const of = (item: number) => Math.fround(scaledBy(scores.of(item), factors.get(item) ?? 1));
  return {
    of,
    all: () => scores.all().map((score, item) => scaledBy(score, factors.get(item) ?? 1)),
    best(n, blocked, ties) {
      const others = scores.best(n, { has: (item) => factors.has(item) || blocked.has(item) }, ties);
      return [...others, ...[...factors.keys()].filter((item) => !blocked.has(item))]
        .map((item) => ({ item, score: of(item) }))
        .filter(({ score }) => score > 0)
        .sort((a, b) => b.score - a.score || ties[b.item] - ties[a.item] || a.item - b.item)
        .slice(0, n)
        .map(({ item }) => item);
    },
  };
}
