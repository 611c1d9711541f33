// Where candidates come from.

import { type Arrays, unnest } from "../../base/arrays.ts";
import { type History, sliceOf } from "../../dataset/histories.ts";
import type { CatalogueScorer } from "../../models/model.ts";
import type { Accumulator } from "../../models/retrieval/scores/accumulator.ts";
import type { RetrieverScores } from "../../models/retrieval/scores/scores.ts";
import { leadRetriever, type ModelContext } from "../context.ts";
import type { Ranking } from "../model.ts";
import type { Touches } from "../rank/features/touches.ts";
import type { UserContext } from "../user.ts";

export interface CandidateSource {
  readonly name: string;
  /** There if everyone gets the same scores. */
  readonly impersonal?: CatalogueScorer;
  score(userContext: UserContext, touches: Touches, into: Accumulator): RetrieverScores;
}

const LATEST_EVENTS = 5;

/** The last few events, and all that share a time with them, as the lines of an order do. */
function latestOf(history: History): History {
  let from = Math.max(0, history.item.length - LATEST_EVENTS);
  while (from > 0 && history.time[from - 1] === history.time[from]) from--;
  return sliceOf(history, from);
}

/** The model's own retriever comes first. */
export function loadSources(context: ModelContext, { others }: Ranking): CandidateSource[] {
  const { dataset, loader, registry } = context;
  const lead = leadRetriever(context);
  const { settings, ranker } = dataset.contents;
  const of = (name: string, scorer: CatalogueScorer): CandidateSource => ({
    name,
    score: ({ history, features }, _, into) => scorer.score(history, into, features),
  });
  const fitted = others.map(({ name, model, options }, place) => {
    const scorer = loader.load(`source${place}`, model, unnest(ranker as Arrays, `source${place}`), options);
    return { ...of(name, scorer), ...(registry.retrievers[model].impersonal && { impersonal: scorer }) };
  });

  const latest: CandidateSource = {
    name: "latest items",
    score: ({ history, features }, _, into) => lead.score(latestOf(history), into, features),
  };
  const own: CandidateSource = {
    name: "own items",
    score(_, { byItem }, into) {
      into.clear(dataset.itemIndex.size);
      for (const [item, { strength, faded }] of byItem) into.add(item, strength * (0.1 + (faded.at(-1) ?? 0)));
      return into;
    },
  };
  const peers = loader.peers();
  const mayReturn = settings.repeats || Object.keys(settings.rules.events ?? {}).length > 1;
  return [
    of(settings.model, lead),
    ...fitted,
    ...(settings.roles.time ? [latest] : []),
    ...(mayReturn ? [own] : []),
    ...(peers ? [of("similar users", peers)] : []),
  ];
}
