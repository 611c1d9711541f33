// The ranker starts from a weighted sum of what the sources say, and its trees learn what that leaves. Trees alone would
// spend themselves on a smooth order that one weight gives exactly.

import type { Inputs } from "../../../models/examples.ts";
import { weightedSum } from "../../../models/regression.ts";

/** One for each feature, and then the bias. */
export type BlendWeights = Float64Array;

/** The user's likes set the level of a whole request, which the sources' weights must not have to. */
export const isBlended = (feature: string): boolean =>
  /^(rank by |score by |item's popularity$|user's likes$)/.test(feature);

/** About a logarithm, which is how ranks and long-tailed scores bear on the odds. */
export function tamed(values: Float32Array): Float32Array {
  const results = new Float32Array(values.length);
  for (let row = 0; row < values.length; row++) results[row] = Math.asinh(values[row]) || 0;
  return results;
}

export function blended(weights: BlendWeights, { columns }: Inputs): Float32Array {
  const used = [...columns.keys()].filter((field) => field === 0 || weights[field] !== 0);
  const sums = weightedSum(
    used.map((field) => weights[field]),
    used.map((field) => tamed(columns[field].values)),
    weights[columns.length],
  );
  return Float32Array.from(sums);
}
