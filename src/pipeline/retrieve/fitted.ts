// A model's fitted retrievers, by the names of their arrays.

import { type Arrays, unnest } from "../../base/arrays.ts";
import type { Retriever } from "../../models/model.ts";
import type { Registry } from "../../models/registry.ts";
import type { ListContents } from "../model.ts";

/** The model's own retriever. With a ranker, its first source. */
export const LEAD = "retriever";
export const TOGETHER = "together";
/** Of the ranker's other sources. */
export const sourceAt = (place: number): string => `source${place}`;

export interface FittedRetriever {
  readonly retriever: Retriever;
  readonly arrays: Arrays;
  readonly options: object;
}

export function fittedRetrievers(
  { settings, retriever, ranker, together }: ListContents,
  { retrievers }: Registry,
): Map<string, FittedRetriever> {
  const all = new Map([
    [LEAD, { retriever: retrievers[settings.model], arrays: retriever, options: settings.options }],
  ]);
  for (const [place, { model, options }] of settings.ranking?.others.entries() ?? [])
    all.set(sourceAt(place), {
      retriever: retrievers[model],
      arrays: unnest(ranker as Arrays, sourceAt(place)),
      options,
    });
  if (together)
    all.set(TOGETHER, {
      retriever: retrievers.together,
      arrays: together,
      options: retrievers.together.options.parse((together.options as object[] | undefined)?.[0] ?? {}),
    });
  return all;
}
