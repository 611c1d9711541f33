// A retriever and a metric of your own. docs/extending.md trains and serves with them.
import { defineConfig, defineRetriever, type MetricPlugin } from "recsmith";

/** Counts how often two items are near each other in a user's history. */
export const nearby = defineRetriever({
  defaults: { window: 3, recency: 0.8 },
  space: { window: { low: 1, high: 10, integer: true }, recency: { low: 0.3, high: 1 } },

  fit({ itemIds, users }, { window }) {
    const counts = itemIds.map(() => new Map<number, number>());
    for (const { items } of users)
      for (const [place, item] of items.entries())
        for (const other of items.subarray(Math.max(0, place - window), place + window + 1))
          if (other !== item) counts[item].set(other, (counts[item].get(other) ?? 0) + 1);
    return { neighbours: counts.map((row) => [...row].sort((a, b) => b[1] - a[1]).slice(0, 100)) };
  },

  load: ({ neighbours }, { recency }) => ({
    score({ items }, scores) {
      for (const [back, item] of [...items].reverse().entries())
        for (const [other, count] of neighbours[item]) scores[other] += recency ** back * Math.log1p(count);
    },
  }),
});

/** Rank-biased precision: the share of hits among what is read by someone who goes on to the next item 4 times in 5. */
export const rbp: MetricPlugin = {
  ofUser: ({ items, relevant }) =>
    items.reduce((sum, item, place) => sum + (relevant.has(item) ? 0.2 * 0.8 ** place : 0), 0),
};

export default defineConfig({ plugins: { retrievers: { nearby }, metrics: { rbp } } });
