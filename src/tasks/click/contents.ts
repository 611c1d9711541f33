// What a click model is made of, and what its training reports.

import { type Arrays, nest, unnest } from "../../base/arrays.ts";
import type { Stored } from "../../base/folder.ts";
import type { ExampleRules } from "../../dataset/examples/rules.ts";
import type { ExportIndex } from "../../dataset/intake/exported.ts";
import type { Intake } from "../../dataset/intake/intake.ts";
import type { ColumnVerdict } from "../../features/auto/classify.ts";
import type { PositionBias } from "../../features/auto/position-bias.ts";
import { type PackedState, type PlanState, packState, unpackState } from "../../features/state.ts";
import type { Interval } from "../../metrics/bootstrap.ts";
import type { CalibrationBin } from "../../metrics/classification.ts";
import type { RankerName } from "../../models/registry.ts";
import type { LeaderboardEntry } from "../../tune/leaderboard.ts";
import type { BaseReport, Contents, Description } from "../task.ts";
import type { FeatureColumn } from "./feature-columns.ts";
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
  readonly featureColumns: readonly FeatureColumn[];
  readonly members: readonly Member[];
  readonly bias: number;
  /** The share of positives in training, or the mean share of a graded label's range. Unknown of an imported model. */
  readonly baseRate?: number;
  /** Absent while the model is under test. */
  readonly trained?: TrainedRows;
  readonly intake?: Intake;
}

export interface ClickMetrics {
  /** With requests: the mean NDCG@10 within each whose labels differ, or null if none's do. */
  readonly ndcg?: number | null;
  /** With a graded label, in its units. */
  readonly rmse?: number;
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
  /** The share of positives among these examples, or the mean of a graded label. */
  readonly baseRate: number;
  readonly meanPrediction: number;
  /** The users that `userAuc` is over. */
  readonly users: number;
  /** The requests that `ndcg` is over, and the 95% interval of its lead over a random order. */
  readonly requests?: number;
  readonly ndcgLead?: Interval;
  readonly metrics: ClickMetrics;
  /** The same for always predicting the base rate of training or, if the model is imported, of these examples. */
  readonly baseline: ClickMetrics;
  readonly calibration: readonly CalibrationBin[];
  /** Points of the ROC curve: the shares of the negatives and of the positives above some prediction. */
  readonly roc?: readonly (readonly [number, number])[];
}

export interface ClickReport extends BaseReport {
  readonly task: "click";
  readonly model: RankerName | "blend";
  readonly members: readonly Member[];
  readonly examples: number;
  readonly positives: number;

  /** What each column was judged to be, and the config file of the plan that followed. Absent if a plan was given. */
  readonly columns?: Readonly<Record<string, ColumnVerdict>>;
  readonly features?: string;
  /** The automatic features that were left out one by one, since they did not help on validation data. */
  readonly pruned?: readonly string[];
  /** Each ranker by itself, and their blend, best first. */
  readonly validation: readonly {
    readonly model: RankerName | "blend";
    readonly logLoss: number;
    readonly auc: number | null;
    readonly ndcg?: number;
  }[];
  /** With a position column: the attention that each run of positions gets, against the average. */
  readonly positionBias?: PositionBias;
  /** Empty without `trials`. */
  readonly tuning: readonly LeaderboardEntry<RankerName>[];
  readonly test: ClickEvaluation;
  /** Each feature's share of the trees' gain, largest first. Empty without trees. */
  readonly importances: readonly { readonly feature: string; readonly importance: number }[];
}

export interface ClickContents extends Contents<ClickReport> {
  readonly settings: ClickSettings;
  readonly plan: PlanState;
  /** One for each member. */
  readonly rankers: readonly Arrays[];
  /** With sampled negatives: the items that they were drawn from, so that later rows draw from the same. */
  readonly negatives?: Arrays;
}

/** The plan has a description of its own. */
export function packClicks({
  plan,
  rankers,
  exported,
  negatives,
  ...described
}: ClickContents): Stored<Description & { plan: PackedState }> {
  const { content, arrays } = packState(plan);
  const members = Object.fromEntries(rankers.map((own, place) => [`ranker${place}`, own]));
  return {
    content: { ...described, plan: content },
    arrays: nest({ plan: arrays, ...(exported && { exported }), ...(negatives && { negatives }), ...members }),
  };
}

export function unpackClicks({ content, arrays }: Stored<Description>): ClickContents {
  const { plan, ...described } = content as Pick<ClickContents, keyof Description> & { plan: PackedState };
  return {
    ...described,
    plan: unpackState({ content: plan, arrays: unnest(arrays, "plan") }),
    ...("exported.about" in arrays && { exported: unnest<ExportIndex>(arrays, "exported") }),
    ...("negatives.schema" in arrays && { negatives: unnest(arrays, "negatives") }),
    rankers: described.settings.members.map((_, place) => unnest(arrays, `ranker${place}`)),
  };
}
