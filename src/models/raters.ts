import type { Rater } from "./model.ts";
import { als } from "./rating/als.ts";
import { baseline } from "./rating/baseline.ts";
import { itemKnn } from "./rating/item-knn.ts";
import { sgd, svdPlusPlus } from "./rating/sgd.ts";

const known = { baseline, sgd, als, "svd++": svdPlusPlus, "item-knn": itemKnn };

export type RaterName = keyof typeof known;

/** In order of preference, for when validation cannot tell them apart. */
export const raters: Readonly<Record<RaterName, Rater>> = known;
export const RATER_NAMES = Object.keys(known) as RaterName[];
