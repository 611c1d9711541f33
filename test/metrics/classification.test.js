import fc from "fast-check";
import { expect, test } from "vitest";
import { auc, aucByGroup, calibrationBins, logLoss } from "../../src/metrics/classification.ts";

const numbers = (...values) => Float64Array.from(values);

test("equal scores have an AUC of a half, and one class has none", () => {
  expect(auc(numbers(0.3, 0.3, 0.3, 0.3), numbers(1, 0, 1, 0))).toBe(0.5);
  expect(auc(numbers(1, 2), numbers(1, 1))).toBeNull();
});

test("AUC is the share of pairs won, with ties as halves", () =>
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.integer({ min: -3, max: 3 }), fc.nat(1))), (more) => {
      const rows = [[0, 0], [1, 1], ...more];
      const wins = rows.flatMap(([a, positive]) =>
        rows.flatMap(([b, other]) => (positive && !other ? (1 + Math.sign(a - b)) / 2 : [])),
      );
      const found = auc(numbers(...rows.map(([score]) => score)), numbers(...rows.map(([, label]) => label)));
      expect(found).toBeCloseTo(wins.reduce((sum, win) => sum + win) / wins.length, 12);
    }),
  ));

test("AUC by group leaves out groups with one class, and rows with no group", () => {
  const groups = Int32Array.of(0, 1, 0, 1, 2, 2, -1, -1);
  expect(aucByGroup(numbers(1, 9, 2, 8, 5, 6, 0, 1), numbers(0, 0, 1, 1, 1, 1, 0, 1), groups)).toEqual([1, 0]);
});

test("log loss is that of the probabilities, and stays finite for a confident miss", () => {
  expect(logLoss(numbers(Math.log(4), Math.log(1 / 3)), numbers(1, 1))).toBeCloseTo(
    -(Math.log(0.8) + Math.log(0.25)) / 2,
    12,
  );
  expect(logLoss(numbers(1000), numbers(0))).toBe(1000);
});

test("calibration bins keep equal predictions together", () => {
  expect(calibrationBins(numbers(0.75, 0.25, 0.25, 0.25, 0.5, 1), numbers(1, 0, 1, 0, 0, 1), 3)).toEqual([
    { rows: 3, predicted: 0.25, observed: 1 / 3 },
    { rows: 2, predicted: 0.625, observed: 0.5 },
    { rows: 1, predicted: 1, observed: 1 },
  ]);
});
