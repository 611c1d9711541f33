// Raters see ratings with a mean of 0 and a deviation of 1, so that one set of options suits every scale.

import { z } from "zod";
import { columnSums, rescale, rowsIn, type Sparse } from "../../compute/sparse.ts";
import type { Ratings } from "../../dataset/ratings.ts";
import type { Rater, RatingScorer } from "../model.ts";

export type Biases = { userBiases: Float32Array; itemBiases: Float32Array };
export type Factors = Biases & { users: Float32Array; items: Float32Array };

export const biasFields = {
  /** A bias is drawn towards 0 as if by this many ratings. */
  userPenalty: z.number().min(0).default(8),
  itemPenalty: z.number().min(0).default(5),
};
const options = z.strictObject(biasFields);

const SWEEPS = 10;

/** Minimizes Σ (r − bᵤ − bᵢ)² + userPenalty Σ bᵤ² + itemPenalty Σ bᵢ², one side at a time. */
export function fitBiases(ratings: Ratings, { userPenalty, itemPenalty }: z.output<typeof options>): Biases {
  const { offsets, indices, values, itemCount } = ratings;
  const counts = columnSums(ratings, itemCount, 0);
  const userBiases = new Float32Array(rowsIn(ratings));
  const itemBiases = new Float32Array(itemCount);
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    const sums = new Float64Array(itemCount);
    for (let user = 0; user < userBiases.length; user++) {
      let sum = 0;
      for (let at = offsets[user]; at < offsets[user + 1]; at++) sum += values[at] - itemBiases[indices[at]];
      userBiases[user] = sum / (offsets[user + 1] - offsets[user] + userPenalty) || 0;
      for (let at = offsets[user]; at < offsets[user + 1]; at++) sums[indices[at]] += values[at] - userBiases[user];
    }
    itemBiases.set(sums.map((sum, item) => sum / (counts[item] + itemPenalty) || 0));
  }
  return { userBiases, itemBiases };
}

/** What the biases leave unexplained. */
export function residuals({ offsets, indices, values }: Sparse, { userBiases, itemBiases }: Biases): Sparse {
  return rescale(
    { offsets, indices, values: values.slice() },
    (value, user, item) => value - userBiases[user] - itemBiases[item],
  );
}

export const loadBiases =
  ({ userBiases, itemBiases }: Biases): RatingScorer =>
  (user, item) =>
    (userBiases[user] ?? 0) + (itemBiases[item] ?? 0);

export function loadFactors({ users, items, ...biases }: Factors): RatingScorer {
  const biased = loadBiases(biases);
  const size = items.length / biases.itemBiases.length;
  return (user, item) => {
    let sum = biased(user, item);
    if (user >= 0 && item >= 0)
      for (let at = 0; at < size; at++) sum += users[user * size + at] * items[item * size + at];
    return sum;
  };
}

export const baseline: Rater<z.output<typeof options>, Biases> = {
  options,
  space: () => ({ userPenalty: { low: 0.5, high: 50, log: true }, itemPenalty: { low: 0.5, high: 50, log: true } }),
  cost: ({ values }) => ({ bytes: 0, work: 1000 * values.length }),
  fit: async (ratings, settings) => fitBiases(ratings, settings),
  load: loadBiases,
};
