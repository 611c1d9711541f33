import type { Interval } from "../../metrics/bootstrap.ts";
import { RANKING_METRICS } from "../../metrics/ranking.ts";
import { VARIETY_METRICS } from "../../metrics/variety.ts";

/** Each is a mean over users, but for coverage, which belongs to all their lists together. */
export const PER_USER = [...RANKING_METRICS, "serendipity", ...VARIETY_METRICS] as const;
export const LIST_METRICS = [...PER_USER, "coverage"] as const;
export type ListMetric = (typeof LIST_METRICS)[number];
export type ListMetrics = Record<ListMetric, number>;
export type ListIntervals = Record<(typeof PER_USER)[number], Interval>;
