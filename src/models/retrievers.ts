import type { Retriever } from "./model.ts";
import { als } from "./retrieval/als.ts";
import { bpr } from "./retrieval/bpr.ts";
import { content } from "./retrieval/content/content.ts";
import { ease } from "./retrieval/ease/ease.ts";
import { itemKnn } from "./retrieval/item-knn.ts";
import { kernel } from "./retrieval/kernel.ts";
import { pagerank } from "./retrieval/pagerank.ts";
import { popular, trending } from "./retrieval/popular.ts";
import { svd } from "./retrieval/svd.ts";
import { together } from "./retrieval/together.ts";
import { twoTower } from "./retrieval/two-tower/two-tower.ts";

const known = {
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
  trending,
  popular,
};

export type RetrieverName = keyof typeof known;

/** In order of preference, for when validation cannot tell them apart. */
export const retrievers: Readonly<Record<RetrieverName, Retriever>> = known;
export const RETRIEVER_NAMES = Object.keys(known) as RetrieverName[];
