export type RankingMetrics = Record<"ndcg" | "precision" | "recall" | "f1" | "map" | "mrr" | "hitRate", number>;

/** Scores the first k of one list. `gains` has every relevant item with its grade, and must not be empty. An item is a hit only once. */
export function rankingMetrics<Item>(
  list: readonly Item[],
  gains: ReadonlyMap<Item, number>,
  k: number,
): RankingMetrics {
  const discounted = (sum: number, gain: number, place: number) => sum + gain / Math.log2(place + 2);
  const earned = list
    .slice(0, k)
    .map((item, place) => (gains.has(item) && list.indexOf(item) === place ? (gains.get(item) as number) : 0));
  const ideal = [...gains.values()].sort((a, b) => b - a).slice(0, k);
  const hitRanks = earned.flatMap((gain, place) => (gain > 0 ? [place + 1] : []));
  const hits = hitRanks.length;
  return {
    ndcg: earned.reduce(discounted, 0) / ideal.reduce(discounted, 0),
    precision: hits / k,
    recall: hits / gains.size,
    // The harmonic mean of precision and recall, in a form that is defined without hits.
    f1: (2 * hits) / (k + gains.size),
    map: hitRanks.reduce((sum, rank, before) => sum + (before + 1) / rank, 0) / ideal.length,
    mrr: hits > 0 ? 1 / hitRanks[0] : 0,
    hitRate: Math.min(hits, 1),
  };
}
