// How much work a top-N training does. All of it is reckoned from the data, and none from a clock, so a run can be repeated.

import type { Effort } from "../../../tune/effort.ts";
import type { ExampleSizes } from "./ranker/examples.ts";

export const X = JSON.parse(process.env.X ?? "{}");

export interface Budget extends ExampleSizes {
  /** The most items in a model that inverts a matrix of them. */
  readonly head: number;
  /** The most cut-offs before validation at which a ranker's sources are fitted. */
  readonly cutOffs: number;
  /** How many candidates each source offers. */
  readonly depth: number;
  readonly learningRate: number;
}

export const BUDGETS: Readonly<Record<Effort, Budget>> = {
  quick: { head: 2000, cutOffs: 1, batch: 3000, live: 1500, negatives: 20, depth: 30, learningRate: 0.15 },
  normal: { head: 3500, cutOffs: 1, batch: 4000, live: 3000, negatives: 30, depth: 40, learningRate: 0.1, ...X.budget },
  thorough: { head: 8000, cutOffs: 4, batch: 6000, live: 6000, negatives: 50, depth: 50, learningRate: 0.05 },
};
