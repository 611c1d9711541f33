import { expect, test } from "vitest";
import * as metrics from "../../src/metrics/functions.ts";

test("the exported metrics, on worked examples", () => {
  expect(metrics.ofList([7, "b", "c"], ["7", "c", "d"], 3)).toMatchObject({ precision: 2 / 3, mrr: 1 });
  const graded = new Map([
    ["a", 1],
    ["b", 3],
  ]);
  expect(metrics.ofList(["a", "b"], graded).ndcg).toBeCloseTo((1 + 3 / Math.log2(3)) / (3 + 1 / Math.log2(3)), 12);
  expect(metrics.auc([0.1, 0.4, 0.4, 0.8], [false, true, false, true])).toBe(3.5 / 4);
  expect(metrics.logLoss([0.5, 0.2], [1, 0])).toBeCloseTo(-(Math.log(0.5) + Math.log(0.8)) / 2, 12);
  expect(metrics.logLoss([0, 1], [1, 1])).toBeCloseTo(-Math.log(1e-15) / 2, 9);
  expect(metrics.ndcgByRequest([2, 1, 5, 4], [0, 1, 0, 0], ["a", "a", "b", "b"])).toBeCloseTo(1 / Math.log2(3), 12);
  expect(metrics.rmse([1, 5], [4, 1])).toBeCloseTo(Math.sqrt(12.5), 12);
  expect(metrics.mae(Float32Array.of(1, 5), [4, 1])).toBe(3.5);
  // Half ones and half zeros have a standard error of 0.5 / √400.
  const [low, high] = metrics.interval(Array.from({ length: 400 }, (_, row) => row % 2));
  expect((high - low) / 2).toBeCloseTo(1.96 * 0.025, 2);
});

test("they refuse what has no answer", () => {
  expect(() => metrics.auc([1, 2], [1])).toThrow("1 labels for 2 predictions");
  expect(() => metrics.auc([1, 2], [1, 2])).toThrow(/labels/);
  expect(() => metrics.logLoss([1.5], [1])).toThrow(/probabilities/);
  expect(() => metrics.rmse([Number.NaN], [1])).toThrow(/predictions/);
  expect(() => metrics.ofList(["a"], [])).toThrow(/relevant items/);
});
