// A refit changes a retriever's scale, but hardly its ranks, or its scores against their own spread and their best.

import { type RetrieverScores, ranked, type Scores } from "../../../models/scores/scores.ts";
import { Tally } from "../../../models/scores/tally.ts";
import type { Blocked } from "../../../models/scores/top.ts";
import type { Person } from "../world.ts";
import type { Signals } from "./signals.ts";
import type { Source } from "./sources.ts";
import type { Touches } from "./touches.ts";

export interface Question {
  readonly person: Person;
  /** The candidates, if they are given and not to be retrieved. */
  readonly among?: readonly number[];
  /** What the model's own rules block. Ranks are counted among the rest, so that a request's rules change no feature. */
  readonly usual: Blocked;
  readonly blocked: Blocked;
}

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
export function consultant({ name, score }: Source, depth: number, popular: Scores) {
  const [tally, ranks] = [new Tally(), new Int32Array(popular.all().length).fill(RANKED * depth + 1)];
  let [scores, leaders]: [RetrieverScores, number[]] = [tally, []];
  const best = (count: number, closed: Blocked) => {
    const items = ranked(scores, count, closed, popular);
    return items.length === 0 || scores.of(items[items.length - 1]) > 0
      ? items
      : items.filter((item) => scores.of(item) !== 0);
  };
  let [mean, deviation, top] = [0, 1, 1];
  const standardize = (value: number) => (value - mean) / deviation;
  const standardized = (item: number) => standardize(scores.of(item));
  const signals: Signals = {
    [`rank by ${name}`]: (item) => ranks[item],
    [`score by ${name}`]: standardized,
    [`score by ${name}, against its best`]: (item) => standardized(item) / top,
  };
  return ({ person, usual, blocked, among }: Question, touches: Touches): Opinion => {
    scores = score(person, touches, tally);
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
