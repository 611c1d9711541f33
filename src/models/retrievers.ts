import { als } from "./als/als.ts";
import type { Retriever } from "./model.ts";
import { popular } from "./popular.ts";

const known = { als, popular };

export type RetrieverName = keyof typeof known;

/** In order of preference, for when validation cannot tell them apart. */
export const retrievers: Readonly<Record<RetrieverName, Retriever>> = known;
export const RETRIEVER_NAMES = Object.keys(known) as RetrieverName[];
