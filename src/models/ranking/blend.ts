// Blending and calibrating are one step: a logistic regression of the labels on the rankers' held-out scores.

import { meanOf } from "../../metrics/classification.ts";
import { logisticRegression, weightedSum } from "./regression.ts";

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
  counts?: Float32Array,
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
      counts,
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

export const blendScores = ({ bias, weights }: Blend, scores: readonly Float32Array[]): Float64Array =>
  weightedSum(weights, scores, bias);
