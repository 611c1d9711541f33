import { expect, test } from "vitest";
import { normal, seededRandom } from "../../src/base/random.ts";
import { interactionMatrix } from "../../src/dataset/interactions.ts";
import { bootstrapMeans } from "../../src/metrics/bootstrap.ts";
import { varietyMeter } from "../../src/metrics/variety.ts";
import { historiesOf } from "../support/interactions.js";

test("novelty, diversity and popularity bias, worked by hand", () => {
  // Items 0 to 3 have 4, 2, 1 and 1 of the 8 likes, so they stand at 6, 3, 1 and 1 eighths.
  const measure = varietyMeter(interactionMatrix(historiesOf([[0, 1, 2], [0, 1], [0, 3], [0]], 4)));
  expect(measure([0, 1, 3], Int32Array.of(2))).toEqual({
    novelty: (0 + 1 + 2) / 3,
    diversity: expect.closeTo(1 - (Math.SQRT1_2 + 0.5 + 0) / 3, 12),
    popularityBias: expect.closeTo((6 + 3 + 1) / 24 - 1 / 8, 12),
  });
  expect(measure([2, 3], Int32Array.of(0))).toEqual({ novelty: 2, diversity: 1, popularityBias: -5 / 8 });
});

test("a bootstrap interval is the mean ± 1.96 standard errors", () => {
  const random = seededRandom(1);
  const values = new Float64Array(900).map(() => 5 + 3 * normal(random));
  const mean = values.reduce((sum, value) => sum + value) / 900;
  const error = Math.sqrt(values.reduce((sum, value) => sum + (value - mean) ** 2, 0)) / 900;
  const [[low, high], constant] = bootstrapMeans([values, new Float64Array(900).fill(2)], 0);
  for (const reach of [mean - low, high - mean]) expect(Math.abs(reach / error - 1.96)).toBeLessThan(0.25);
  expect(constant).toEqual([2, 2]);
});
