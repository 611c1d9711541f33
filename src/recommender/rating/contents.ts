// What a rating model is made of, and what its training reports.

import type { Arrays } from "../../base/arrays.ts";
import type { Histories } from "../../data/histories.ts";
import type { FoundRoles } from "../../data/roles.ts";
import type { ParsedSplit } from "../../data/splits.ts";
import type { Intake } from "../../intake/intake.ts";
import type { Interval } from "../../metrics/bootstrap.ts";
import type { CalibrationBin } from "../../metrics/classification.ts";
import type { RaterName } from "../../models/raters.ts";
import type { Standing } from "../../tune/contest.ts";

export const RATING_METRICS = ["rmse", "mae"] as const;
export type RatingMetrics = Record<(typeof RATING_METRICS)[number], number>;

/** Of the ratings in training. Predictions stay within `low` and `high`. */
export type Scale = Readonly<Record<"low" | "high" | "mean" | "deviation", number>>;

export interface RatingSettings {
  readonly model: RaterName;
  /** With every default filled in. */
  readonly options: object;
  readonly roles: FoundRoles;
  readonly scale: Scale;
  readonly intake?: Intake;
}

/** How near predictions came to ratings that the model had not seen. */
export interface RatingEvaluation {
  readonly task: "rating";
  readonly ratings: number;
  /** Those among them whose user or item the model does not know. */
  readonly coldRatings: number;
  /** Null if there are no ratings. */
  readonly metrics: RatingMetrics | null;
  readonly intervals: Record<keyof RatingMetrics, Interval> | null;
  /** The same for always predicting the mean rating of training. */
  readonly baseline: RatingMetrics | null;
  /** The share of the ratings whose prediction less rating is in each range. */
  readonly errors?: readonly { readonly from: number; readonly to: number; readonly share: number }[];
  readonly calibration?: readonly CalibrationBin[];
}

export interface RatingReport {
  readonly task: "rating";
  readonly model: RaterName;
  readonly options: object;
  readonly users: number;
  readonly items: number;
  readonly ratings: number;
  readonly seed: number;
  readonly split: ParsedSplit;
  readonly metric: keyof RatingMetrics;
  /** The leaderboard, by that metric. Empty if there was nothing to choose, or nothing to choose by. */
  readonly validation: readonly Standing<RaterName>[];
  readonly test: RatingEvaluation;
  /** The options that described the data, which `reuse` takes up again. */
  readonly told?: object;
  /** Everything that was inferred or skipped. */
  readonly notes: readonly string[];
}

export interface RatingContents {
  readonly task: "rating";
  readonly settings: RatingSettings;
  /** Absent while the model is a candidate under test. */
  readonly report?: RatingReport;
  /** Each event is worth its rating. */
  readonly histories: Histories;
  readonly rater: Arrays;
}
