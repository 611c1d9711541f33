import { gbdt } from "./gbdt/gbdt.ts";
import type { Ranker } from "./model.ts";
import { deepfm, fm, logistic, wideDeep } from "./network/rankers.ts";

const known = { gbdt, logistic, fm, "wide-deep": wideDeep, deepfm };

export type RankerName = keyof typeof known;

/** In order of preference, for when validation cannot tell them apart. */
export const rankers: Readonly<Record<RankerName, Ranker>> = known;
export const RANKER_NAMES = Object.keys(known) as RankerName[];
