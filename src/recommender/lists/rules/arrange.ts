// From a score for every item to a list that keeps the rules, and is as long as they allow.

import type { Scalar } from "../../../expr/tree.ts";
import { type Blocked, topN } from "../top.ts";
import type { Selection } from "./selection.ts";

export interface Scored {
  readonly item: number;
  readonly score: number;
}

export interface Offer {
  readonly scores: Float32Array;
  readonly popularity: Float32Array;
  readonly blocked: Blocked;
  /** Of every item to this one, valid until the next call. */
  likeness(item: number): Float32Array | undefined;
}

/** Diversity chooses among the best so many items for each place. */
const CHOICES_A_PLACE = 10;

export function arrange(offer: Offer, selection: Selection, n: number): Scored[] {
  const scores = adjusted(offer, selection);
  const room = roomUnder(selection.caps);
  const list = selection.pins.filter((item) => !offer.blocked.has(item)).slice(0, n);
  for (const item of list) room.take(item);
  // A pool can run dry when its items fill a cap. The next is then the best of those that still have room.
  while (list.length < n) {
    const taken = new Set(list);
    const size = (n - list.length) * (selection.diversity > 0 ? CHOICES_A_PLACE : 1);
    const closed = { has: (item: number) => offer.blocked.has(item) || taken.has(item) || !room.has(item) };
    const pool = topN(scores, size, closed, offer.popularity);
    if (pool.length === 0) break;
    for (const item of selection.diversity > 0 ? varied(pool, list, scores, offer, selection.diversity) : pool) {
      if (!room.has(item)) continue;
      room.take(item);
      if (list.push(item) === n) break;
    }
  }
  return list.map((item) => ({ item, score: scores[item] }));
}

/** Times the boosts, and times (1 + the item's users)^−novelty. A negative score is divided, so that it moves the same way. */
function adjusted({ scores, popularity }: Offer, { boosts, novelty, diversity }: Selection): Float32Array {
  // Asking for likeness may write over the scores.
  if (!boosts && novelty === 0) return diversity > 0 ? scores.slice() : scores;
  return scores.map((score, item) => {
    const factor = (boosts?.[item] ?? 1) * (1 + popularity[item]) ** -novelty;
    return score < 0 ? score / factor : score * factor;
  });
}

function roomUnder(caps: Selection["caps"]): { has(item: number): boolean; take(item: number): void } {
  const counted = caps.map((cap) => ({ ...cap, counts: new Map<Scalar, number>() }));
  return {
    has: (item) =>
      counted.every(({ most, valuesOf, counts }) => valuesOf(item).every((value) => (counts.get(value) ?? 0) < most)),
    take(item) {
      for (const { valuesOf, counts } of counted)
        for (const value of new Set(valuesOf(item))) counts.set(value, (counts.get(value) ?? 0) + 1);
    },
  };
}

/**
 * Maximal marginal relevance (Carbonell and Goldstein, 1998): the next item is the one with the most
 * (1 − diversity) × score − diversity × its greatest likeness to any in `list`, both scaled to reach 1 within the pool.
 * The caller adds to `list` between turns.
 */
function* varied(
  pool: readonly number[],
  list: readonly number[],
  scores: Float32Array,
  offer: Offer,
  diversity: number,
): Generator<number> {
  const [best, worst] = [scores[pool[0]], scores[pool[pool.length - 1]]];
  const left = pool.map((item) => ({ item, merit: (scores[item] - worst) / (best - worst) || 0, alike: 0 }));
  const worthOf = ({ merit, alike }: (typeof left)[number]) => (1 - diversity) * merit - diversity * alike;
  for (let compared = 0; left.length > 0; ) {
    for (; compared < list.length; compared++) {
      const likeness = offer.likeness(list[compared]);
      if (!likeness) continue;
      const most = pool.reduce((sofar, item) => Math.max(sofar, item === list[compared] ? 0 : likeness[item]), 0);
      for (const one of left) one.alike = Math.max(one.alike, likeness[one.item] / most || 0);
    }
    const next = left.reduce((first, one) => (worthOf(one) > worthOf(first) ? one : first));
    left.splice(left.indexOf(next), 1);
    yield next.item;
  }
}
