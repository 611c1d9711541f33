// What a top-N model is made of, and what its training reports.

import type { Arrays } from "../../base/arrays.ts";
import type { Histories } from "../../data/histories.ts";
import type { LabelRules } from "../../data/labels.ts";
import type { FoundRoles } from "../../data/roles.ts";
import type { ParsedSplit } from "../../data/splits.ts";
import type { Intake } from "../../intake/intake.ts";
import type { Interval } from "../../metrics/bootstrap.ts";
import type { RetrieverName } from "../../models/retrievers.ts";
import type { Standing } from "../../tune/contest.ts";
import type { Recommendation } from "./lists.ts";
import type { ListIntervals, ListMetric, ListMetrics } from "./metrics.ts";
import type { NewItems } from "./new-items.ts";
import type { ParsedRules } from "./rules/rules.ts";
import type { SideArrays } from "./side.ts";

export const TWO_STAGE = "two-stage";

/** The second stage. */
export interface Ranking {
  /** The retrievers that offer candidates besides the model's own. */
  readonly others: readonly { readonly name: string; readonly model: RetrieverName; readonly options: object }[];
  /** How many candidates each offers. */
  readonly depth: number;
  /** Of the counters, in milliseconds. None if the log has no times. */
  readonly halfLives: readonly number[];
  /** Of the trees. */
  readonly options: object;
}

export interface ListSettings {
  /** With a ranker, its first source. */
  readonly model: RetrieverName;
  /** With every default filled in, so that a later change of defaults changes no stored model. */
  readonly options: object;
  readonly repeats: boolean;
  readonly roles: FoundRoles;
  readonly rules: LabelRules;
  readonly listRules?: ParsedRules;
  /** The least worth of an event that counts as a hit. Without it, every like does. */
  readonly aim?: number;
  /** What each item of a request's history weighs beside the next. Without it, their order does not matter. */
  readonly recency?: number;
  readonly ranking?: Ranking;
  readonly intake?: Intake;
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

export interface SourceRecall {
  readonly source: string;
  /** The share of the test's likes, of those that the model may recommend, that were among its candidates. */
  readonly recall: number;
  /** How many it offered for a user, on average. */
  readonly candidates: number;
}

type Named = Pick<Recommendation, "item" | "title">;

/** The finished model's lists for a random sample of its users. */
export interface Showcase {
  readonly users: number;
  /** The items that are in most of those lists, and in what share. */
  readonly commonest: readonly (Named & { readonly share: number })[];
  readonly samples: readonly {
    readonly user: string;
    readonly likes: number;
    readonly latest: readonly Named[];
    readonly list: readonly Recommendation[];
  }[];
}

export interface ListReport {
  readonly task: "recommend";
  readonly model: RetrieverName | typeof TWO_STAGE;
  readonly options: object;
  readonly users: number;
  readonly items: number;
  /** How many of those items the catalogue has. */
  readonly catalogued?: number;
  readonly events: number;
  readonly seed: number;
  readonly split: ParsedSplit;
  /** The types of event that count as hits, if not every like does. */
  readonly aim?: readonly string[];
  readonly metric: ListMetric;
  /** The leaderboard, by that metric. Empty if there was nothing to choose, or nothing to choose by. */
  readonly validation: readonly Standing<RetrieverName | typeof TWO_STAGE>[];
  readonly test: ListEvaluation;
  /** With a ranker: each source's candidates and then all together, and each feature's share of the trees' gain. */
  readonly recalls?: readonly SourceRecall[];
  readonly importances?: readonly { readonly feature: string; readonly importance: number }[];
  readonly showcase?: Showcase;
  /** The options that described the data, which `reuse` takes up again. */
  readonly told?: object;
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
  /** With a ranking: the other sources, the counters, the facts about items, any config's plan, and the trees. */
  readonly ranker?: Arrays;
  /** What completes a cart, if the log has sessions or orders. */
  readonly together?: Arrays;
}
