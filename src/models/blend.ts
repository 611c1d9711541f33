// Blending and calibrating are one step: a logistic regression of the labels on the rankers' held-out scores.

import { logLoss, meanOf, sigmoid } from "../metrics/classification.ts";

export interface Blend {
  readonly bias: number;
  /** 0 for a ranker that is left out. */
  readonly weights: readonly number[];
}

/**
 * Priors, as 1 / variance, that draw the blend towards the plain mean of log-odds, which is all that a few rows can
 * justify. Scores that are not log-odds have no such place to be drawn to.
 */
const PRECISION = { bias: 100, weight: 10, loose: 0.01, pinned: 1e12 };
/** A smaller weight is not worth the time to fit and score its ranker. */
const LEAST_WEIGHT = 0.07;

export async function fitBlend(
  given: readonly Float32Array[],
  labels: Float32Array,
  areLogOdds: boolean,
): Promise<Blend> {
  const [forBias, forWeight] = areLogOdds ? [PRECISION.bias, PRECISION.weight] : [PRECISION.loose, PRECISION.loose];
  // About their mean, so that the weights set the spread and only the bias sets the level.
  const level = given.reduce((sum, own) => sum + meanOf(own), 0) / given.length;
  const scores = given.map((own) => own.map((score) => score - level));
  const ones = new Float32Array(labels.length).fill(1);
  const regress = (kept: readonly Float32Array[], mean: number, precision: number) =>
    logisticRegression(
      [{ values: ones, mean: level, precision: forBias }, ...kept.map((values) => ({ values, mean, precision }))],
      labels,
    );

  for (let kept = scores; ; ) {
    let [bias, ...weights] = await regress(kept, 1 / kept.length, forWeight);
    const least = Math.min(...weights);
    if (least < LEAST_WEIGHT && kept.length > 1) {
      kept = kept.toSpliced(weights.lastIndexOf(least), 1);
      continue;
    }
    // The last ranker's order is never turned round.
    if (least < LEAST_WEIGHT) [bias, ...weights] = await regress(kept, LEAST_WEIGHT, PRECISION.pinned);
    return {
      bias: weights.reduce((rest, weight) => rest - weight * level, bias),
      weights: scores.map((own) => weights[kept.indexOf(own)] ?? 0),
    };
  }
}

export function blendScores({ bias, weights }: Blend, scores: readonly Float32Array[]): Float64Array {
  const margins = new Float64Array(scores[0].length).fill(bias);
  for (const [member, own] of scores.entries())
    for (let row = 0; row < own.length; row++) margins[row] += weights[member] * own[row];
  return margins;
}

interface Regressor {
  readonly values: Float32Array;
  /** Its weight's prior. */
  readonly mean: number;
  readonly precision: number;
}

/** Newton's method, with each step halved until it helps. */
async function logisticRegression(regressors: readonly Regressor[], labels: Float32Array): Promise<number[]> {
  const { solve } = await import("ml-matrix");
  const columns = regressors.map(({ values }) => values);
  const marginsAt = (weights: number[]) => blendScores({ bias: 0, weights }, columns);
  const cost = (weights: number[]) =>
    regressors.reduce(
      (sum, { mean, precision }, place) => sum + (precision * (weights[place] - mean) ** 2) / 2,
      logLoss(marginsAt(weights), labels) * labels.length,
    );

  let weights = regressors.map(({ mean }) => mean);
  for (let round = 0, before = cost(weights); round < 30; round++) {
    const predicted = marginsAt(weights).map(sigmoid);
    const slopes = regressors.map(({ values, mean, precision }, place) => [
      predicted.reduce((sum, p, row) => sum + (p - labels[row]) * values[row], precision * (weights[place] - mean)),
    ]);
    const curvatures = regressors.map((one) =>
      regressors.map((other) =>
        predicted.reduce(
          (sum, p, row) => sum + p * (1 - p) * one.values[row] * other.values[row],
          one === other ? one.precision : 0,
        ),
      ),
    );
    const step = solve(curvatures, slopes).getColumn(0);
    const stepped = (length: number) => weights.map((weight, place) => weight - length * step[place]);
    const length = [1, 0.5, 0.25, 0.1, 0.01].find((tried) => cost(stepped(tried)) < before - 1e-6);
    if (!length) break;
    weights = stepped(length);
    before = cost(weights);
  }
  return weights;
}
