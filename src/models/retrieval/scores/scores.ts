// A request needs the best few items and the scores of a few more. So a model is asked for just those, and in a large
// catalogue never has to work out the rest.

import { lazy } from "../../../base/lazy.ts";
import { type Blocked, bestOf, NOTHING, topN, topPositive } from "./top.ts";

/** A score for every item of the catalogue. Higher is better, and 0 is no evidence at all. */
export interface Scores {
  of(item: number): number;
  /** As `topPositive`. `blocked` is asked about every item that scores above the last of them. */
  best(n: number, blocked: Blocked, ties: Float32Array): number[];
  /** By item. Unlike the scores themselves, the array may be written over when their model is next used. */
  all(): Float32Array;
}

/** Σ score and Σ score², over the catalogue. */
export interface Moments {
  readonly sum: number;
  readonly squares: number;
}

export interface RetrieverScores extends Scores {
  moments(): Moments;
}

/** Every item that scores `bar` or more is among these, unless the rules bar it for everyone. */
export interface Shortlist {
  readonly items: readonly number[];
  readonly bar: number;
}

/** Any values that are not `among` the given places must be 0. */
export function momentsOf(values: Float32Array, among?: Int32Array): Moments {
  const { length } = among ?? values;
  let sum = 0;
  let squares = 0;
  for (let at = 0; at < length; at++) {
    const value = values[among ? among[at] : at];
    sum += value;
    squares += value * value;
  }
  return { sum, squares };
}

/** Scores that are all worked out at once, when they are first needed. `one` gives a single one without the rest. */
export function scoresIn(workOut: () => Float32Array, one?: (item: number) => number): RetrieverScores {
  let values: Float32Array | undefined;
  function all(): Float32Array {
    values ??= workOut();
    return values;
  }
  return {
    all,
    of: (item) => (one && !values ? one(item) : all()[item]),
    best: (n, blocked, ties) => topPositive(all(), n, blocked, ties),
    moments: () => momentsOf(all()),
  };
}

const FIRST_LEADERS = 256;

/** Scores that never change, so that their order is worked out once, as far down as it has been needed. The ties must not change either. */
export function fixedScores(values: Float32Array): RetrieverScores {
  let leaders: number[] = [];
  let depth: number = 0;
  return {
    of: (item) => values[item],
    all: () => values,
    moments: lazy(() => momentsOf(values)),
    best(n, blocked, ties) {
      const best: number[] = [];
      for (let place = 0; best.length < n; place++) {
        if (place === depth) {
          depth = 4 * depth || FIRST_LEADERS;
          leaders = topPositive(values, depth, NOTHING, ties);
        }
        if (place === leaders.length) break;
        if (!blocked.has(leaders[place])) best.push(leaders[place]);
      }
      return best;
    },
  };
}

/** As `topN` of all the scores, with ties broken by `popular`. */
export function ranked(scores: Scores, n: number, blocked: Blocked, popular: Scores): number[] {
  const ties = popular.all();
  if (blocked.allBut) return rankedAmong(blocked.allBut, scores, n, blocked, ties);
  const best = scores.best(n, blocked, ties);
  if (best.length === n) return best;
  const values = scores.all();
  const filling = popular.best(n - best.length, { has: (item) => values[item] !== 0 || blocked.has(item) }, ties);
  return best.length + filling.length === n ? [...best, ...filling] : topN(values, n, blocked, ties);
}

function rankedAmong(
  few: readonly number[],
  scores: Scores,
  n: number,
  blocked: Blocked,
  ties: Float32Array,
): number[] {
  const open = few.filter((item) => !blocked.has(item));
  const valuesOf = (read: (item: number) => number) => new Float32Array(open.map(read));
  const places = bestOf(
    [...open.keys()],
    n,
    valuesOf((item) => scores.of(item)),
    valuesOf((item) => ties[item]),
  );
  return places.map((place) => open[place]);
}
