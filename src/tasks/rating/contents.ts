// What a rating model is made of, and what its training reports.

import type { Arrays } from "../../base/arrays.ts";
import type { Histories } from "../../dataset/histories.ts";
import type { Intake } from "../../dataset/intake/intake.ts";
import type { FoundRoles } from "../../dataset/roles.ts";
import type { Interval } from "../../metrics/bootstrap.ts";
import type { CalibrationBin } from "../../metrics/classification.ts";
import type { RatingMetrics } from "../../metrics/ratings.ts";
import type { RaterName } from "../../models/registry.ts";
import type { LeaderboardEntry } from "../../tune/leaderboard.ts";
import type { BaseReport, Contents } from "../task.ts";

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

export interface RatingReport extends BaseReport {
  readonly task: "rating";
  readonly model: RaterName;
  readonly options: object;
  readonly users: number;
  readonly items: number;
  readonly ratings: number;

  readonly metric: keyof RatingMetrics;
  /** The leaderboard, by that metric. Empty if there was nothing to choose, or nothing to choose by. */
  readonly validation: readonly LeaderboardEntry<RaterName>[];
  readonly test: RatingEvaluation;
}

export interface RatingContents extends Contents<RatingReport> {
  readonly settings: RatingSettings;
  /** Each event's weight is its rating. */
  readonly histories: Histories;
  readonly rater: Arrays;
}
