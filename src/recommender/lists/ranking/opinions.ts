// A refit changes a retriever's scale, but hardly its ranks, or its scores against their own spread and their best.

import { type Blocked, topN } from "../top.ts";
import type { Person } from "../world.ts";
import type { Signals } from "./signals.ts";
import type { Source } from "./sources.ts";
import type { Touches } from "./touches.ts";

/** What one source made of a request. */
export interface Opinion {
  readonly name: string;
  readonly scores: Float32Array;
  /** Its candidates, best first. */
  readonly offered: readonly number[];
  readonly signals: Signals;
  /** In deviations from its mean over the catalogue. */
  standardized(item: number): number;
}

/** Ranks are told apart down to so many times the number of candidates. */
const RANKED = 3;

/** Each opinion is valid until the next. Fresh arrays for every request would bring a full garbage collection every second. */
export function consultant({ name, score }: Source, depth: number, popularity: Float32Array) {
  const [scores, ranks] = [new Float32Array(popularity.length), new Int32Array(popularity.length)];
  const best = (count: number, closed: Blocked) =>
    topN(scores, count, closed, popularity).filter((item) => scores[item] !== 0);
  let [mean, deviation, top] = [0, 1, 1];
  const standardized = (item: number) => (scores[item] - mean) / deviation;
  const signals: Signals = {
    [`rank by ${name}`]: (item) => ranks[item],
    [`score by ${name}`]: standardized,
    [`score by ${name}, against its best`]: (item) => standardized(item) / top,
  };
  return (
    { person, usual, blocked }: { person: Person; usual: Blocked; blocked: Blocked },
    touches: Touches,
  ): Opinion => {
    scores.set(score(person, touches));
    const ranked = best(RANKED * depth, usual);
    ranks.fill(RANKED * depth + 1);
    for (let place = 0; place < ranked.length; place++) ranks[ranked[place]] = place + 1;
    ({ mean, deviation } = spreadOf(scores));
    top = Math.max(standardized(ranked[0]) || 0, 1e-3);
    return {
      name,
      scores,
      offered: blocked === usual ? ranked.slice(0, depth) : best(depth, blocked),
      standardized,
      signals,
    };
  };
}

function spreadOf(scores: Float32Array): { mean: number; deviation: number } {
  let sum = 0;
  let squares = 0;
  for (let item = 0; item < scores.length; item++) {
    sum += scores[item];
    squares += scores[item] * scores[item];
  }
  const mean = sum / scores.length;
  return { mean, deviation: Math.sqrt(squares / scores.length - mean * mean) || 1 };
}
