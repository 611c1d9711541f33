// A refit changes a retriever's scale, but hardly its ranks, or its scores against their own spread and their best.

import { sliceOf } from "../../dataset/histories.ts";
import { Accumulator } from "../../models/retrieval/scores/accumulator.ts";
import { type RetrieverScores, ranked, type Scores } from "../../models/retrieval/scores/scores.ts";
import type { Blocked } from "../../models/retrieval/scores/top.ts";
import type { Dataset } from "../dataset.ts";
import type { ListRequest } from "../request.ts";
import type { CandidateSource } from "./sources.ts";

/** What one source made of a request. */
export interface Retrieved {
  readonly name: string;
  readonly scores: Scores;
  /** Its candidates, best first. */
  readonly offered: readonly number[];
  /** One of its scores, in deviations from their mean. */
  standardize(score: number): number;
  /** The best such score. */
  readonly best: number;
  /** Fills in each item's rank, and its standardized score. */
  describe(items: Int32Array, ranks: Float64Array, scores: Float64Array): void;
  /** For each of the user's last few items, from the last: fills in each item's score for that one alone, or NaN if there is none. */
  readonly byLastItems: readonly ((items: Int32Array, scores: Float64Array) => void)[];
}

/** Ranks are told apart down to so many times the number of candidates. */
const RANKED = 3;

/** Each result is valid until the next. */
export function candidateGenerator(source: CandidateSource, depth: number, dataset: Dataset) {
  const { name, score } = source;
  const spare = new Accumulator();
  const { popular } = dataset;
  const accumulator = new Accumulator();
  const ranks = new Int32Array(dataset.itemCount).fill(RANKED * depth + 1);
  let scores: RetrieverScores = accumulator;
  let leaders: number[] = [];
  const best = (count: number, closed: Blocked) => {
    const items = ranked(scores, count, closed, popular);
    return items.length === 0 || scores.of(items[items.length - 1]) > 0
      ? items
      : items.filter((item) => scores.of(item) !== 0);
  };
  let mean = 0;
  let deviation = 1;
  const standardize = (value: number) => (value - mean) / deviation;
  const standardized = (item: number) => standardize(scores.of(item));
  function describe(items: Int32Array, ownRanks: Float64Array, ownScores: Float64Array): void {
    for (let row = 0; row < items.length; row++) {
      ownRanks[row] = ranks[items[row]];
      ownScores[row] = standardized(items[row]);
    }
  }

  return (request: ListRequest): Retrieved => {
    const { usual, blocked, among } = request;
    scores = score(request, accumulator);
    for (const item of leaders) ranks[item] = RANKED * depth + 1;
    leaders = best(RANKED * depth, usual);
    for (let place = 0; place < leaders.length; place++) ranks[leaders[place]] = place + 1;
    const { sum, squares } = scores.moments();
    mean = sum / dataset.itemIndex.size;
    deviation = Math.sqrt(squares / dataset.itemIndex.size - mean * mean) || 1;
    const top = Math.max(leaders.length > 0 ? standardized(leaders[0]) : 0, 1e-3);
    const offered = among ? [] : blocked === usual ? leaders.slice(0, depth) : best(depth, blocked);
    return {
      name,
      scores,
      offered,
      standardize,
      best: top,
      describe,
      byLastItems: source.lastItems ? lastItemScorers(request, source, spare) : [],
    };
  };
}

function lastItemScorers(
  request: ListRequest,
  { score, lastItems = 0 }: CandidateSource,
  room: Accumulator,
): Retrieved["byLastItems"] {
  const { history } = request.userContext;
  const last = new Map<number, number>();
  for (let event = history.item.length - 1; event >= 0 && last.size < lastItems; event--)
    if (history.quantity[event] > 0 && !last.has(history.item[event])) last.set(history.item[event], event);
  const events = [...last.values()];
  return Array.from({ length: lastItems }, (_, back) => (items, scores) => {
    const event = events[back];
    const alone =
      event === undefined
        ? undefined
        : score({ ...request, userContext: { history: sliceOf(history, event, event + 1) } }, room);
    for (let row = 0; row < items.length; row++) scores[row] = alone ? alone.of(items[row]) : Number.NaN;
  });
}
