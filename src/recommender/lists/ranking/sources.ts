// Where candidates come from.

import { type Arrays, unnest } from "../../../base/arrays.ts";
import { type History, sliceOf } from "../../../data/histories.ts";
import type { CatalogueScorer } from "../../../models/model.ts";
import { retrievers } from "../../../models/retrievers.ts";
import type { RetrieverScores } from "../../../models/scores/scores.ts";
import type { Tally } from "../../../models/scores/tally.ts";
import type { Ranking } from "../contents.ts";
import type { Person, World } from "../world.ts";
import type { Touches } from "./touches.ts";

export interface Source {
  readonly name: string;
  /** There if everyone gets the same scores. */
  readonly impersonal?: CatalogueScorer;
  score(person: Person, touches: Touches, into: Tally): RetrieverScores;
}

const LATEST_EVENTS = 5;

/** The last few events, and all that share a time with them, as the lines of an order do. */
function latestOf(history: History): History {
  let from = Math.max(0, history.item.length - LATEST_EVENTS);
  while (from > 0 && history.time[from - 1] === history.time[from]) from--;
  return sliceOf(history, from);
}

/** The model's own retriever comes first. */
export function loadSources(world: World, { others }: Ranking, lead: CatalogueScorer): Source[] {
  const { settings, ranker } = world.contents;
  const of = (name: string, scorer: CatalogueScorer): Source => ({
    name,
    score: ({ history, traits }, _, into) => scorer.score(history, into, traits),
  });
  const fitted = others.map(({ name, model, options }, place) => {
    const scorer = world.load(`source${place}`, model, unnest(ranker as Arrays, `source${place}`), options);
    return { ...of(name, scorer), ...(retrievers[model].impersonal && { impersonal: scorer }) };
  });

  const latest: Source = {
    name: "latest items",
    score: ({ history, traits }, _, into) => lead.score(latestOf(history), into, traits),
  };
  const own: Source = {
    name: "own items",
    score(_, { byItem }, into) {
      into.clear(world.itemIndex.size);
      for (const [item, { strength, faded }] of byItem) into.add(item, strength * (0.1 + (faded.at(-1) ?? 0)));
      return into;
    },
  };
  const peers = world.peers();
  const mayReturn = settings.repeats || Object.keys(settings.rules.events ?? {}).length > 1;
  return [
    of(settings.model, lead),
    ...fitted,
    ...(settings.roles.time ? [latest] : []),
    ...(mayReturn ? [own] : []),
    ...(peers ? [of("similar users", peers)] : []),
  ];
}
