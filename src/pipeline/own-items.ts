// The lists that are made of a user's own items.

import { DAY } from "../base/durations.ts";
import { type History, pickedFrom } from "../dataset/histories.ts";
import type { Accumulator } from "../models/retrieval/scores/accumulator.ts";
import { latestEvents } from "../models/retrieval/sequences.ts";
import type { Dataset } from "./dataset.ts";
import type { ListRequest } from "./request.ts";
import { scoreOwnItems } from "./retrieve/sources.ts";

const MOST_EVENTS = 1000;
/** For a model whose ranker does not say how fast its log moves on. */
const USUAL_HALF_LIFE = 60 * DAY;

/** The latest first. Where a log has purchases, an item that was bought since it was last looked at is left out. */
export function recentlyViewed({ contents, topWeight }: Dataset, history: History, into: Accumulator): Accumulator {
  const { rules, seen } = contents.settings;
  const hasPurchases = Object.keys(rules.events ?? {}).length > 1 && (seen?.length ?? 1) === 1;
  const met = new Set<number>();
  for (const event of latestEvents(history, MOST_EVENTS)) {
    const item = history.item[event];
    if (met.has(item)) continue;
    met.add(item);
    if (!(hasPurchases && history.eventWeight[event] === topWeight)) into.add(item, 1 / met.size);
  }
  return into;
}

/** What was bought and not returned, by how often and how lately. */
export function boughtBefore({ contents, topWeight }: Dataset, request: ListRequest, into: Accumulator): Accumulator {
  const { history } = request.userContext;
  // A rejection has a weight of 0.
  const purchases = pickedFrom(
    history,
    [...history.item.keys()].filter((event) => [topWeight, 0].includes(history.eventWeight[event])),
  );
  const halfLife = Number.isNaN(request.at)
    ? undefined
    : (contents.settings.ranking?.halfLives.at(-1) ?? USUAL_HALF_LIFE);
  return scoreOwnItems({ ...request, userContext: { history: purchases } }, halfLife, into);
}
