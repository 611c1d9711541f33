// The metrics of top-N lists.

import type { Interval } from "./bootstrap.ts";
import type { RankingMetrics } from "./ranking.ts";
import type { VarietyMetrics } from "./variety.ts";

/** One user's list in a test. */
export interface TestedList {
  /** The ids, best first. There are `k` at most. */
  readonly items: readonly string[];
  /** The user's held-out positives, each with its gain. */
  readonly relevant: ReadonlyMap<string, number>;
  readonly k: number;
  readonly accuracy: RankingMetrics;
  /** Undefined for an empty list. */
  variety(): VarietyMetrics | undefined;
  /** The hits that the most popular items missed, as a share of the list. */
  serendipity(): number;
}

/** Either a mean over users, or a property of all their lists together. */
export interface ListMetric {
  readonly isLoss?: boolean;
  /** Whether the best is 0, and either side of it is worse. */
  readonly isBias?: boolean;
  /** Whether the user handed it in. */
  readonly isGiven?: boolean;
  ofUser?(list: TestedList): number;
  ofAll?(lists: readonly (readonly number[])[], itemCount: number): number;
}

const accuracy = (name: keyof RankingMetrics): ListMetric => ({ ofUser: (list) => list.accuracy[name] });
const beyondAccuracy = (name: keyof VarietyMetrics): ListMetric => ({ ofUser: (list) => list.variety()?.[name] ?? 0 });

export const listMetrics = {
  ndcg: accuracy("ndcg"),
  precision: accuracy("precision"),
  recall: accuracy("recall"),
  f1: accuracy("f1"),
  map: accuracy("map"),
  mrr: accuracy("mrr"),
  hitRate: accuracy("hitRate"),
  serendipity: { ofUser: (list) => list.serendipity() },
  novelty: beyondAccuracy("novelty"),
  diversity: beyondAccuracy("diversity"),
  popularityBias: { ...beyondAccuracy("popularityBias"), isLoss: true, isBias: true },
  coverage: { ofAll: (lists, itemCount) => new Set(lists.flat()).size / itemCount },
} satisfies Record<string, ListMetric>;

export type ListMetricName = keyof typeof listMetrics;
export type ListMetrics = Record<ListMetricName, number>;
export type ListIntervals = Record<Exclude<ListMetricName, "coverage">, Interval>;
