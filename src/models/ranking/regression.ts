// A logistic regression on a few dense columns.

import { logLoss, sigmoid } from "../../metrics/classification.ts";

interface Regressor {
  readonly values: Float32Array;
  /** Its weight's prior: the mean, and 1 / the variance. */
  readonly mean: number;
  readonly precision: number;
}

export function weightedSum(weights: readonly number[], columns: readonly Float32Array[], bias = 0): Float64Array {
  const sums = new Float64Array(columns[0].length).fill(bias);
  for (const [place, own] of columns.entries())
    for (let row = 0; row < own.length; row++) sums[row] += weights[place] * own[row];
  return sums;
}

function dot(a: Float32Array | Float64Array, b: Float32Array): number {
  let sum = 0;
  for (let row = 0; row < a.length; row++) sum += a[row] * b[row];
  return sum;
}

/** Newton's method, with each step halved until it helps. `counts` is what each row counts for. */
export async function logisticRegression(
  regressors: readonly Regressor[],
  labels: Float32Array,
  counts?: Float32Array,
): Promise<number[]> {
  const { solve } = await import("ml-matrix");
  const columns = regressors.map(({ values }) => values);
  const cost = (weights: number[]) =>
    regressors.reduce(
      (sum, { mean, precision }, place) => sum + (precision * (weights[place] - mean) ** 2) / 2,
      logLoss(weightedSum(weights, columns), labels, counts) * labels.length,
    );

  let weights = regressors.map(({ mean }) => mean);
  const [errors, variances, scaled] = [0, 1, 2].map(() => new Float64Array(labels.length));
  for (let round = 0, before = cost(weights); round < 30; round++) {
    const margins = weightedSum(weights, columns);
    for (let row = 0; row < labels.length; row++) {
      const p = sigmoid(margins[row]);
      const count = counts?.[row] ?? 1;
      errors[row] = count * (p - labels[row]);
      variances[row] = count * p * (1 - p);
    }
    const slopes = regressors.map(({ values, mean, precision }, place) => [
      dot(errors, values) + precision * (weights[place] - mean),
    ]);
    const curvatures = regressors.map((one) => {
      for (let row = 0; row < scaled.length; row++) scaled[row] = variances[row] * one.values[row];
      return regressors.map((other) => dot(scaled, other.values) + (one === other ? one.precision : 0));
    });
    const step = solve(curvatures, slopes).getColumn(0);
    const stepped = (length: number) => weights.map((weight, place) => weight - length * step[place]);
    const length = [1, 0.5, 0.25, 0.1, 0.01].find((tried) => cost(stepped(tried)) < before * (1 - 1e-8) - 1e-6);
    if (!length) break;
    weights = stepped(length);
    before = cost(weights);
  }
  return weights;
}
