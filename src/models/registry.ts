// The models and metrics that can be asked for by name. Only an entry point adds the plugins to `BUILT_IN`, and hands them down.

import { clickMetrics } from "../metrics/classification.ts";
import { type ListMetric, type ListMetricName, listMetrics } from "../metrics/lists.ts";
import { ratingMetrics } from "../metrics/ratings.ts";
import type { Ranker, Rater, Retriever } from "./model.ts";
import { gbdt } from "./ranking/gbdt/gbdt.ts";
import { deepfm, fm, logistic, wideDeep } from "./ranking/network/rankers.ts";
import { als as ratingAls } from "./rating/als.ts";
import { baseline } from "./rating/baseline.ts";
import { itemKnn as ratingKnn } from "./rating/item-knn.ts";
import { sgd, svdPlusPlus } from "./rating/sgd.ts";
import { svd as ratingSvd } from "./rating/svd.ts";
import { als } from "./retrieval/als.ts";
import { bpr } from "./retrieval/bpr.ts";
import { content } from "./retrieval/content/content.ts";
import { ease } from "./retrieval/ease/ease.ts";
import { itemKnn } from "./retrieval/item-knn.ts";
import { kernel } from "./retrieval/kernel.ts";
import { pagerank } from "./retrieval/pagerank.ts";
import { popular, trending } from "./retrieval/popular.ts";
import { sasrec } from "./retrieval/sasrec/sasrec.ts";
import { slist } from "./retrieval/slist.ts";
import { svd } from "./retrieval/svd.ts";
import { together } from "./retrieval/together.ts";
import { transitions } from "./retrieval/transitions.ts";
import { twoTower } from "./retrieval/two-tower/two-tower.ts";
import { vectors } from "./retrieval/vectors.ts";

// Each kind is in order of preference, for when validation cannot tell its models apart.
const retrievers = {
  als,
  ease,
  kernel,
  "item-knn": itemKnn,
  svd,
  bpr,
  pagerank,
  content,
  "two-tower": twoTower,
  together,
  transitions,
  slist,
  sasrec,
  vectors,
  trending,
  popular,
};
const rankers = { gbdt, logistic, fm, "wide-deep": wideDeep, deepfm };
const raters = { baseline, sgd, als: ratingAls, "svd++": svdPlusPlus, "item-knn": ratingKnn, svd: ratingSvd };

/** Each with the type of its options. */
export interface BuiltInModels {
  readonly retrievers: typeof retrievers;
  readonly rankers: typeof rankers;
  readonly raters: typeof raters;
}

/** Any text, which does not swallow the built-in names beside it. */
type PluginName = string & {};

export type RetrieverName = keyof typeof retrievers | PluginName;
export type RankerName = keyof typeof rankers | PluginName;
export type RaterName = keyof typeof raters;

export interface Registry {
  readonly retrievers: Readonly<Record<RetrieverName, Retriever>>;
  readonly rankers: Readonly<Record<RankerName, Ranker>>;
  readonly raters: Readonly<Record<RaterName, Rater>>;
  /** The first of each kind is the default. */
  readonly listMetrics: Readonly<Record<ListMetricName, ListMetric>>;
  readonly clickMetrics: typeof clickMetrics;
  readonly ratingMetrics: typeof ratingMetrics;
  /** The file that its plugins came from, if they did. */
  readonly configFile?: string;
}

export const BUILT_IN: Registry = { retrievers, rankers, raters, listMetrics, clickMetrics, ratingMetrics };
