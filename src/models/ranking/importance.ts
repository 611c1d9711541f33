// Permutation importance (Breiman, 2001): what a model loses once some columns no longer belong to their rows.

import { range } from "../../base/grouping.ts";
import { seededRandom, shuffle } from "../../base/random.ts";
import { checkpoint, type Run } from "../../base/run.ts";
import { gatherValues, type Inputs } from "./examples.ts";

export interface Rise {
  /** Of the loss, over the shuffles. */
  readonly mean: number;
  readonly deviation: number;
}

/** A set's fields are shuffled together, so they still agree with one another. Every set meets the same shuffles. */
export async function permutationImportance(
  inputs: Inputs,
  sets: readonly (readonly number[])[],
  lossOf: (inputs: Inputs) => number,
  shuffles: number,
  run: Run,
): Promise<Rise[]> {
  const random = seededRandom(run.seed);
  const orders = Array.from({ length: shuffles }, () => shuffle(range(inputs.length), random));
  const loss = lossOf(inputs);
  const found: Rise[] = [];
  for (const fields of sets) {
    await checkpoint(run, { stage: "Shuffling features", done: found.length, total: sets.length });
    const rises = orders.map((order) => {
      const columns = inputs.columns.map((own, field) => (fields.includes(field) ? gatherValues(own, order) : own));
      return lossOf({ length: inputs.length, columns }) - loss;
    });
    const mean = rises.reduce((sum, rise) => sum + rise, 0) / shuffles;
    const squares = rises.reduce((sum, rise) => sum + (rise - mean) ** 2, 0);
    found.push({ mean, deviation: Math.sqrt(squares / Math.max(1, shuffles - 1)) });
  }
  return found;
}
