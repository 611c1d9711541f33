// Where candidates come from.

import { madeOnce } from "../../base/lazy.ts";
import { type History, sliceOf, VISIT_GAP } from "../../dataset/histories.ts";
import { positivesOf } from "../../dataset/interactions.ts";
import type { CatalogueScorer } from "../../models/model.ts";
import type { Accumulator } from "../../models/retrieval/scores/accumulator.ts";
import type { RetrieverScores } from "../../models/retrieval/scores/scores.ts";
import { forLatest } from "../../models/retrieval/sequences.ts";
import { type ModelContext, scorerOf } from "../context.ts";
import type { ListContents, ListSettings, Ranking } from "../model.ts";
import type { ListRequest } from "../request.ts";
import { LEAD, sourceAt } from "./fitted.ts";

export interface CandidateSource {
  readonly name: string;
  /** There if everyone gets the same scores. */
  readonly impersonal?: CatalogueScorer;
  /** It also scores for each of so many of the user's last items alone. */
  readonly lastItems?: number;
  score(request: ListRequest, into: Accumulator): RetrieverScores;
}

const LATEST_EVENTS = 5;
const OWN_RECENCY = 0.7;

/** The last few events, and all that share a time with them, as the lines of an order do. */
function latestOf(history: History): History {
  let from = Math.max(0, history.item.length - LATEST_EVENTS);
  while (from > 0 && history.time[from - 1] === history.time[from]) from--;
  return sliceOf(history, from);
}

/** The model's own retriever comes first. */
export function loadSources(context: ModelContext, ranking: Ranking): CandidateSource[] {
  const { dataset, loader, registry } = context;
  const lead = scorerOf(context, LEAD);
  const { settings } = dataset.contents;
  const of = (name: string, scorer: CatalogueScorer): CandidateSource => ({
    name,
    score: ({ userContext: { history, features } }, into) => scorer.score(history, into, features),
  });
  const fitted = ranking.others.map(({ name, model, lastItems }, place): CandidateSource => {
    const scorer = scorerOf(context, sourceAt(place));
    return {
      ...of(name, scorer),
      impersonal: registry.retrievers[model].impersonal ? scorer : undefined,
      lastItems,
    };
  });

  const latest: CandidateSource = {
    name: "latest items",
    score: ({ userContext: { history, features } }, into) => lead.score(latestOf(history), into, features),
  };
  const own: CandidateSource = {
    name: "own items",
    score: (request, into) => scoreOwnItems(request, ranking.halfLives.at(-1), into.clear(dataset.itemCount)),
  };
  const ownLatest: CandidateSource = {
    name: "own latest items",
    score({ userContext: { history } }, into) {
      into.clear(dataset.itemCount);
      forLatest(history, OWN_RECENCY, (item, weight) => into.add(item, weight));
      return into;
    },
  };
  const all = [of(settings.model, lead), ...fitted, latest, own, ownLatest];
  return sourceNames(dataset.contents, ranking).map(
    (name, place) =>
      (place <= fitted.length ? all[place] : all.find((source) => source.name === name)) ??
      of(name, loader.peers() as CatalogueScorer),
  );
}

/** Whether an item that a user has had may be in their list. */
export function mayRecur({ repeats, rules: { events = {} }, seen }: ListSettings): boolean {
  const weights = Object.values(events);
  return (
    repeats || (seen ? weights.some((weight) => weight > 0 && !seen.includes(Math.fround(weight))) : weights.length > 1)
  );
}

/** The sources that a model with these contents has, in order. */
export function sourceNames({ settings, users }: ListContents, { others }: Ranking): string[] {
  const mayReturn = mayRecur(settings);
  return [
    settings.model,
    ...others.map(({ name }) => name),
    ...(settings.roles.time && !others.some(({ lastItems }) => lastItems) ? ["latest items"] : []),
    ...(mayReturn ? ["own items"] : []),
    ...(mayReturn && settings.follows ? ["own latest items"] : []),
    ...(users ? ["similar users"] : []),
  ];
}

/** strength × (0.1 + Σ 2^(−age / halfLife)), over the visits in which the user had the item. */
export function scoreOwnItems(
  { userContext: { history }, at }: ListRequest,
  halfLife: number | undefined,
  into: Accumulator,
): Accumulator {
  const visits = new Map<number, { last: number; faded: number }>();
  let visit = 0;
  let previous = Number.NEGATIVE_INFINITY;
  for (let event = 0; halfLife !== undefined && event < history.item.length; event++) {
    if (history.quantity[event] <= 0) continue;
    const time = Number.isNaN(history.time[event]) ? at : history.time[event];
    if (time - previous > VISIT_GAP) visit++;
    previous = time;
    const own = madeOnce(visits, history.item[event], () => ({ last: 0, faded: 0 }));
    if (own.last < visit) own.faded += Math.exp((-Math.LN2 * Math.max(at - time, 0)) / halfLife);
    own.last = visit;
  }
  const { items, weights } = positivesOf(history);
  for (let entry = 0; entry < items.length; entry++)
    into.add(items[entry], weights[entry] * (0.1 + (visits.get(items[entry])?.faded ?? 0)));
  return into;
}
