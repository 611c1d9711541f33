// A refit changes a retriever's scale, but hardly its ranks, or its scores against their own spread and their best.

import { Accumulator } from "../../models/retrieval/scores/accumulator.ts";
import { type RetrieverScores, ranked, type Scores } from "../../models/retrieval/scores/scores.ts";
import type { Blocked } from "../../models/retrieval/scores/top.ts";
import type { Signals } from "../rank/features/signals.ts";
import type { Touches } from "../rank/features/touches.ts";
import type { ListRequest } from "../request.ts";
import type { CandidateSource } from "./sources.ts";

/** What one source made of a request. */
export interface Opinion {
  readonly name: string;
  readonly scores: Scores;
  /** Its candidates, best first. */
  readonly offered: readonly number[];
  readonly signals: Signals;
  /** One of its scores, in deviations from their mean. */
  standardize(score: number): number;
}

/** Ranks are told apart down to so many times the number of candidates. */
const RANKED = 3;

/** Each opinion is valid until the next. */
export function consultant({ name, score }: CandidateSource, depth: number, popular: Scores) {
  const accumulator = new Accumulator();
  const ranks = new Int32Array(popular.all().length).fill(RANKED * depth + 1);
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
  let top = 1;
  const standardize = (value: number) => (value - mean) / deviation;
  const standardized = (item: number) => standardize(scores.of(item));
  const signals: Signals = {
    [`rank by ${name}`]: (item) => ranks[item],
    [`score by ${name}`]: standardized,
    [`score by ${name}, against its best`]: (item) => standardized(item) / top,
  };
  return ({ userContext, usual, blocked, among }: ListRequest, touches: Touches): Opinion => {
    scores = score(userContext, touches, accumulator);
    for (const item of leaders) ranks[item] = RANKED * depth + 1;
    leaders = best(RANKED * depth, usual);
    for (let place = 0; place < leaders.length; place++) ranks[leaders[place]] = place + 1;
    const { sum, squares } = scores.moments();
    mean = sum / ranks.length;
    deviation = Math.sqrt(squares / ranks.length - mean * mean) || 1;
    top = Math.max(leaders.length > 0 ? standardized(leaders[0]) : 0, 1e-3);
    const offered = among ? [] : blocked === usual ? leaders.slice(0, depth) : best(depth, blocked);
    return { name, scores, offered, standardize, signals };
  };
}
