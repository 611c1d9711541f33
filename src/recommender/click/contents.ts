// What a click model is made of, and what its training reports.

import type { Arrays } from "../../base/arrays.ts";
import type { ExampleRules } from "../../data/examples/rules.ts";
import type { ParsedSplit } from "../../data/splits.ts";
import type { Verdict } from "../../features/auto/judge.ts";
import type { State } from "../../features/state.ts";
import type { Intake } from "../../intake/intake.ts";
import type { CalibrationBin } from "../../metrics/classification.ts";
import type { RankerName } from "../../models/rankers.ts";
import type { Standing } from "../../tune/contest.ts";
import type { Feed } from "./feeds.ts";
import type { TrainedRows } from "./trained.ts";

export interface Member {
  readonly model: RankerName;
  /** With every default filled in, and the iterations that validation found best. */
  readonly options: { readonly iterations: number };
  /** What its score is multiplied by, in the log-odds of the blend. */
  readonly weight: number;
}

export interface ClickSettings {
  readonly rules: ExampleRules;
  readonly feeds: readonly Feed[];
  readonly members: readonly Member[];
  readonly bias: number;
  /** The share of positives in training. */
  readonly baseRate: number;
  /** Absent while the model is under test. */
  readonly trained?: TrainedRows;
  readonly intake?: Intake;
}

export interface ClickMetrics {
  readonly logLoss: number;
  /** Null unless the rows have both classes. */
  readonly auc: number | null;
  /** The mean AUC within each user who has both classes, or null if none has. */
  readonly userAuc: number | null;
  /** The mean gap between predicted and observed, over the calibration bins. */
  readonly calibrationError: number;
}

/** How well probabilities matched labels that the model had not seen. */
export interface ClickEvaluation {
  readonly task: "click";
  readonly examples: number;
  readonly positives: number;
  /** The share of positives among these examples. */
  readonly baseRate: number;
  readonly meanPrediction: number;
  /** The users that `userAuc` is over. */
  readonly users: number;
  readonly metrics: ClickMetrics;
  /** The same for always predicting the base rate of training. */
  readonly baseline: ClickMetrics;
  readonly calibration: readonly CalibrationBin[];
  /** Points of the ROC curve: the shares of the negatives and of the positives above some prediction. */
  readonly roc?: readonly (readonly [number, number])[];
}

export interface ClickReport {
  readonly task: "click";
  readonly model: RankerName | "blend";
  readonly members: readonly Member[];
  readonly examples: number;
  readonly positives: number;
  readonly seed: number;
  readonly split: ParsedSplit;
  /** What each column was judged to be, and the config file of the plan that followed. Absent if a plan was given. */
  readonly columns?: Readonly<Record<string, Verdict>>;
  readonly features?: string;
  /** Each ranker by itself, and their blend, best first. */
  readonly validation: readonly {
    readonly model: RankerName | "blend";
    readonly logLoss: number;
    readonly auc: number | null;
  }[];
  /** Empty without `trials`. */
  readonly tuning: readonly Standing<RankerName>[];
  readonly test: ClickEvaluation;
  /** Each feature's share of the trees' gain, largest first. Empty without trees. */
  readonly importances: readonly { readonly feature: string; readonly importance: number }[];
  /** The options that described the data, which `reuse` takes up again. */
  readonly told?: object;
  /** Everything that was inferred or skipped. */
  readonly notes: readonly string[];
}

export interface ClickContents {
  readonly task: "click";
  readonly settings: ClickSettings;
  /** Absent while the model is under test. */
  readonly report?: ClickReport;
  readonly plan: State;
  /** One for each member. */
  readonly rankers: readonly Arrays[];
  /** With sampled negatives: the items that they were drawn from, so that later rows draw from the same. */
  readonly negatives?: Arrays;
}
