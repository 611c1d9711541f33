// How much work a top-N training does. All of it is reckoned from the data, and none from a clock, so a run can be repeated.

import type { Effort } from "../../../tune/effort.ts";
import type { ExampleSizes } from "./ranker/examples.ts";

export interface Budget extends ExampleSizes {
  /** The share of the usual tuning that retrievers get, and of the work that one of them may cost. */
  readonly search: number;
  /** Whether every retriever is tried as a source. Otherwise a log in order of time gets the usual ones, as they are. */
  readonly triesAll: boolean;
  /** Whether a ranker on those is validated, and stopped early. */
  readonly validates: boolean;
  /** The most items in a source that inverts a matrix of them. */
  readonly head: number;
  /** What one fit of the transformer may cost for it to be a source, by where it would run. */
  readonly transformerWork: Readonly<Record<"cpu" | "gpu", number>>;
  /** The cut-offs before validation at which a ranker's sources are fitted. */
  readonly cutOffs: number;
  /** How many candidates each source offers. */
  readonly depth: number;
  readonly learningRate: number;
  /** The most users whose lists are measured, in the test and again in validation. */
  readonly measured: number;
}

export const BUDGETS: Readonly<Record<Effort, Budget>> = {
  quick: {
    search: 0.1,
    triesAll: false,
    validates: false,
    head: 1500,
    transformerWork: { cpu: 0, gpu: 0 },
    cutOffs: 1,
    batch: 2500,
    live: 1500,
    negatives: 20,
    depth: 30,
    learningRate: 0.2,
    measured: 1000,
  },
  normal: {
    search: 1,
    triesAll: false,
    validates: true,
    head: 2500,
    transformerWork: { cpu: 0, gpu: 1e13 },
    cutOffs: 2,
    batch: 4000,
    live: 3000,
    negatives: 30,
    depth: 40,
    learningRate: 0.1,
    measured: 3000,
  },
  thorough: {
    search: 1,
    triesAll: true,
    validates: true,
    head: 8000,
    transformerWork: { cpu: 2e13, gpu: 2e14 },
    cutOffs: 4,
    batch: 6000,
    live: 6000,
    negatives: 50,
    depth: 50,
    learningRate: 0.05,
    measured: 20_000,
  },
};
