// What a top-N training reports.

import type { Interval } from "../../metrics/bootstrap.ts";
import type { ListIntervals, ListMetricName, ListMetrics } from "../../metrics/lists.ts";
import type { RetrieverName } from "../../models/registry.ts";
import type { ListContents, ListSettings, TWO_STAGE } from "../../pipeline/model.ts";
import type { Recommendation } from "../../pipeline/pipeline.ts";
import type { LeaderboardEntry } from "../../tune/leaderboard.ts";
import type { BaseReport, Contents } from "../task.ts";

/** A model's lists beside those of simple rules, on the same requests. */
export interface Comparison {
  readonly requests: number;
  readonly ndcg: number;
  readonly hitRate: number;
  /** The best first. */
  readonly rules: readonly { readonly name: string; readonly ndcg: number; readonly hitRate: number }[];
  /** A bootstrap interval of the lead in NDCG over the best rule. */
  readonly gain: Interval;
}

/** How well lists of k matched positives that the model had not seen. */
export interface ListEvaluation {
  readonly task: "recommend";
  readonly k: number;
  /** The users that the means are over: known to the model, with a held-out positive that it may recommend. */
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
  /** There if several k were given: the same users' lists of each length but the first. */
  readonly otherK?: readonly Pick<ListEvaluation, "k" | "metrics" | "baseline" | "intervals" | "gain">[];
  /** There if few users return, so that each later session was asked for its last item. */
  readonly isOfSessions?: boolean;
  /** The same lists, beside the simple rules. */
  readonly againstRules?: Comparison;
  /** Lists before single events, from a model that was given every earlier one. */
  readonly replay?: Comparison;
  /** The lists for one item: a user's last, and a basket's first. */
  readonly similar?: Comparison;
  readonly together?: Comparison;
  /** For a model without `repeats`, where users do repeat: beside their own items, with a repeat as a hit too. */
  readonly withRepeats?: Comparison;
}

/** The same of someone else's lists. */
export interface GivenListsEvaluation extends ListEvaluation {
  /** How many of the `users` had no list, and so no hit. */
  readonly unlisted: number;
  /** A model's lists for the same users, and paired bootstrap intervals of the given lists' lead over them. */
  readonly against?: { readonly model: string; readonly metrics: ListMetrics; readonly lead: ListIntervals };
}

export interface SourceRecall {
  readonly source: string;
  /** The share of the test's positives, of those that the model may recommend, that were among its candidates. */
  readonly recall: number;
  /** How many it offered for a user, on average. */
  readonly candidates: number;
}

type Named = Pick<Recommendation, "item" | "title">;

/** The finished model's lists for a random sample of its users. */
export interface SampleLists {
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

export interface ListReport extends BaseReport {
  readonly task: "recommend";
  readonly model: RetrieverName | typeof TWO_STAGE;
  readonly options: object;
  readonly users: number;
  readonly items: number;
  /** How many of those items the catalogue has. */
  readonly catalogued?: number;
  readonly events: number;

  /** The types of event that count as hits, if not every positive does. */
  readonly aim?: readonly string[];
  readonly metric: ListMetricName;
  /** The leaderboard, by that metric. Empty if there was nothing to choose, or nothing to choose by. */
  readonly validation: readonly LeaderboardEntry<RetrieverName | typeof TWO_STAGE>[];
  readonly test: ListEvaluation;
  /** With a ranker: each source's candidates and then all together, and each feature's share of the trees' gain. */
  readonly recalls?: readonly SourceRecall[];
  readonly importances?: readonly { readonly feature: string; readonly importance: number }[];
  /** The ranker's automatic features, as a config file. */
  readonly features?: string;
  readonly showcase?: SampleLists;
}

export interface RecommendContents extends ListContents, Contents<ListReport> {
  readonly settings: ListSettings;
}
