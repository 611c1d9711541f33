// What a model keeps of its features' distributions in training, for a server to compare with.
//
// The bins are made from one row of each user. An edge is a rounded quantile with about ten users or more on either side,
// and a value gets a bin only if ten users have it. So deleting a user has nothing to remove here.

import { range } from "../../base/grouping.ts";
import { type Random, shuffle } from "../../base/random.ts";
import { commonValues, type Distribution, distributionOf, numberBins } from "../../metrics/distribution.ts";

export interface FeatureDistribution extends Distribution {
  readonly name: string;
}

/** It has the shape of a set of arrays, and is stored as one. */
export type Distributions = { readonly features: readonly FeatureDistribution[] };

export interface FeatureValues {
  readonly name: string;
  valueAt(row: number): number;
  /** There if it is an index: those that stand for no value of the data, and get a bin however rare they are. */
  readonly reserved?: readonly number[];
}

const MOST_ROWS = 20_000;

/** `ownerOf` gives what a row's user is told from others by. */
export function describeFeatures(
  features: readonly FeatureValues[],
  length: number,
  ownerOf: (row: number) => string | number,
  random: Random,
): Distributions {
  const rows = shuffle(range(length), random).slice(0, MOST_ROWS);
  const oneOfEach = [...new Map(Array.from(rows, (row, place) => [ownerOf(row), place])).values()];
  return {
    features: features.map(({ name, valueAt, reserved }) => {
      const values = new Float64Array(rows).map((row) => valueAt(row));
      const sample = new Float64Array(oneOfEach).map((place) => values[place]);
      const bins = reserved ? { values: [...new Set([...commonValues(sample), ...reserved])] } : numberBins(sample);
      return { name, ...distributionOf(bins, values) };
    }),
  };
}
