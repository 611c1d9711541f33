import { expect, test } from "vitest";
import { rankingMetrics } from "../../src/metrics/ranking.ts";

const binary = (items) => new Map([...items].map((item) => [item, 1]));

test.each([
  ["ABCDE", binary("C"), 5, { precision: 0.2, recall: 1, f1: 1 / 3, ndcg: 0.5, map: 1 / 3, mrr: 1 / 3, hitRate: 1 }],
  ["AXYZ", binary("AAA"), 4, { precision: 0.25, recall: 1 }],
  ["AXB", binary("ABC"), 2, { ndcg: 0.6131, map: 0.5, recall: 1 / 3 }],
  ["XAYB", binary("AB"), 4, { map: 0.5, mrr: 0.5 }],
  ["BA", new Map(Object.entries({ A: 3, B: 1 })), 2, { ndcg: 0.7967 }],
  ["A", binary("A"), 10, { precision: 0.1, ndcg: 1 }],
  ["", binary("A"), 3, { precision: 0, recall: 0, f1: 0, ndcg: 0, map: 0, mrr: 0, hitRate: 0 }],
])("the list %j against %o at %i", (list, gains, k, expected) => {
  const metrics = rankingMetrics([...list], gains, k);
  for (const [name, value] of Object.entries(expected)) expect(metrics[name], name).toBeCloseTo(value, 4);
});
