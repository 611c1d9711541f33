// What a top-N model is made of, and what its training reports.

import type { Arrays } from "../../base/arrays.ts";
import type { Histories } from "../../data/histories.ts";
import type { LabelRules } from "../../data/labels.ts";
import type { FoundRoles } from "../../data/roles.ts";
import type { ParsedSplit } from "../../data/splits.ts";
import type { Interval } from "../../metrics/bootstrap.ts";
import type { RetrieverName } from "../../models/retrievers.ts";
import type { Standing } from "../../tune/contest.ts";
import type { ListIntervals, ListMetric, ListMetrics } from "./metrics.ts";
import type { NewItems } from "./new-items.ts";
import type { SideArrays } from "./side.ts";

export interface ListSettings {
  readonly model: RetrieverName;
  /** With every default filled in, so that a later change of defaults changes no stored model. */
  readonly options: object;
  readonly repeats: boolean;
  readonly roles: FoundRoles;
  readonly rules: LabelRules;
}

/** How well lists of k matched likes that the model had not seen. */
export interface ListEvaluation {
  readonly task: "recommend";
  readonly k: number;
  /** The users that the means are over: known to the model, with a held-out like that it may recommend. */
  readonly users: number;
  /** Users left out because the model has no event of theirs. */
  readonly coldUsers: number;
  /** Null if no user could be evaluated. */
  readonly metrics: ListMetrics | null;
  /** The same for the most popular items. */
  readonly baseline: ListMetrics | null;
  /** Bootstrap intervals over the users: of each metric, and of the lead in NDCG over the baseline. */
  readonly intervals: ListIntervals | null;
  readonly gain: Interval | null;
  /** The users in up to four groups of about equal size, by the fewest and most `likes` that the model holds of them. */
  readonly byActivity: readonly {
    readonly likes: readonly [number, number];
    readonly users: number;
    readonly metrics: ListMetrics;
    readonly baseline: ListMetrics;
  }[];
}

export interface ListReport {
  readonly task: "recommend";
  readonly model: RetrieverName;
  readonly options: object;
  readonly users: number;
  readonly items: number;
  readonly events: number;
  readonly seed: number;
  readonly split: ParsedSplit;
  readonly metric: ListMetric;
  /** The leaderboard, by that metric. Empty if there was nothing to choose, or nothing to choose by. */
  readonly validation: readonly Standing<RetrieverName>[];
  readonly test: ListEvaluation;
  /** Everything that was inferred or skipped. */
  readonly notes: readonly string[];
}

export interface ListContents {
  readonly task: "recommend";
  readonly settings: ListSettings;
  /** Absent while the model is a candidate under test. */
  readonly report?: ListReport;
  /** Its items go on past the log's, with those that only the catalogue has. */
  readonly histories: Histories;
  readonly items?: SideArrays;
  readonly users?: SideArrays;
  /** There if the catalogue is. */
  readonly newItems?: NewItems;
  readonly retriever: Arrays;
  readonly fallback: Arrays;
  /** What completes a cart, if the log has sessions or orders. */
  readonly together?: Arrays;
}
