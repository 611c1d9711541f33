// What a model that predicts for rows can do.

import type { Row } from "../expr/tree.ts";
import type { Cells } from "../store/entries.ts";

export interface Predictor {
  /** `alias` gives the id that the model is to know a user by. */
  predict(row: object, alias?: (user: string) => string): number;
  /** For rows that may bear on one another's predictions, as those of one list do. */
  predictTogether?(rows: readonly object[]): number[];
  contributions?(row: object): Contributions;
  /** The steps of that, if it has a plan before the last. A server runs that plan itself. */
  planInputs?(row: object, now: number): Cells;
  inLists?(rows: readonly Cells[]): Lists;
  fromFeatures?(features: readonly Row[], lists: Int32Array): number[];
  /** There if it holds users' events. */
  readonly userIndex?: ReadonlyMap<string | null, number>;
  readonly itemIndex?: ReadonlyMap<string | null, number>;
  eventsOf?(user: string): { readonly time: number }[];
}

/** Rows as a plan reads them, and a code from 0 for each one's list. */
export interface Lists {
  readonly rows: readonly Cells[];
  readonly lists: Int32Array;
}

/** Why a row got its prediction. The three parts add up to its log-odds, before those are bounded. */
export interface Contributions {
  readonly prediction: number;
  /** What a typical row would get from the trees, with the blend's bias. */
  readonly base: number;
  /** What each feature adds in the trees, the largest effect first. */
  readonly features: readonly { readonly feature: string; readonly contribution: number }[];
  /** What the other rankers add. */
  readonly networks: number;
}
