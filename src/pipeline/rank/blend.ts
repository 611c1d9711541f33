// The ranker starts from a weighted sum of what the sources say, and its trees learn what that leaves. Trees alone would
// spend themselves on a smooth order that one weight gives exactly.

import type { Inputs } from "../../models/ranking/examples.ts";

/** One for each feature, and then the bias. */
export type BlendWeights = Float64Array;

/** The user's positives set the level of a whole request, which the sources' weights must not have to. */
export const isBlended = (id: string): boolean => /^(rank_by_|score_by_|popularity$|likes$)/.test(id);

/** asinh, written out for speed. It is about a logarithm, which is how ranks and long-tailed scores bear on the odds. */
function asinh(value: number): number {
  const size = Math.abs(value);
  return Math.fround(Math.sign(value) * Math.log(size + Math.sqrt(size * size + 1))) || 0;
}

/** Ranks and counts, which are half of what is blended. */
const OF_WHOLE_NUMBERS = Float32Array.from({ length: 1024 }, (_, whole) => asinh(whole));

const tame = (value: number): number => ((value & 1023) === value ? OF_WHOLE_NUMBERS[value & 1023] : asinh(value));

export const tamed = (values: Float32Array): Float32Array => values.map(tame);

export function blended(weights: BlendWeights, { length, columns }: Inputs): Float32Array {
  const sums = new Float64Array(length).fill(weights[columns.length]);
  for (const [field, { values }] of columns.entries())
    if (weights[field] !== 0) for (let row = 0; row < length; row++) sums[row] += weights[field] * tame(values[row]);
  return new Float32Array(sums);
}
