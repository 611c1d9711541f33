// From a score for every item to a list that keeps the rules, and is as long as they allow.

import type { Random } from "../../base/random.ts";
import type { Scalar } from "../../expr/tree.ts";
import { ranked, type Scores } from "../../models/retrieval/scores/scores.ts";
import type { Blocked } from "../../models/retrieval/scores/top.ts";
import { eitherOf } from "../../models/retrieval/scores/top.ts";
import type { ResolvedRules } from "./resolve.ts";
import { withFactorOf } from "./scaled.ts";

export interface Scored {
  readonly item: number;
  readonly score: number;
  readonly probability?: number;
}

/** A share of the slots gets an item at random. */
export interface Exploration {
  readonly share: number;
  readonly random: Random;
}

export interface Page {
  readonly n: number;
  readonly offset?: number;
  /** The items before the offset, as they were shown. Without them, they are what the same scores would have given. */
  readonly earlier?: readonly number[];
  readonly exploration?: Exploration;
}

interface Offer {
  readonly scores: Scores;
  readonly popular: Scores;
  readonly blocked: Blocked;
  /** Of every item to this one, valid until the next call. */
  similarity(item: number): Scores | undefined;
}

/** Diversity chooses among the best so many items for each place. */
const CHOICES_A_PLACE = 10;

const poolSize = ({ diversity }: ResolvedRules, places: number): number =>
  places * (diversity > 0 ? CHOICES_A_PLACE : 1);
const isAdjusted = ({ boosts, novelty }: ResolvedRules): boolean => boosts !== undefined || novelty !== 0;

/** How many of a model's best items a list is chosen from, unless they fill a cap. */
export const depthOf = (rules: ResolvedRules, n: number): number =>
  isAdjusted(rules) ? Number.POSITIVE_INFINITY : poolSize(rules, n);

/** A slot that explores chooses evenly among the best so many that are left. */
const EXPLORED = 50;

/** The items of one page, and how many came before them. Those are in the list too. */
export function arrange(offer: Offer, rules: ResolvedRules, page: Page): { list: Scored[]; skipped: number } {
  const { n, offset = 0, earlier, exploration } = page;
  const scores = adjusted(offer, rules);
  const room = roomUnder(rules.caps);
  const list = [...(earlier ?? [])];
  const probabilities = new Map<number, number>();
  for (const item of list) room.take(item);
  function take(item: number): number {
    room.take(item);
    return list.push(item);
  }
  function fillTo(length: number, exploring?: Exploration): void {
    for (const item of rules.pins)
      if (list.length < length && !offer.blocked.has(item) && !list.includes(item)) take(item);
    // A pool can run dry when its items fill a cap. The next is then the best of those that still have room.
    while (list.length < length) {
      const taken = new Set(list);
      const size = exploring ? EXPLORED : (length - list.length) * (rules.diversity > 0 ? CHOICES_A_PLACE : 1);
      const closed = eitherOf(offer.blocked, { has: (item) => taken.has(item) || !room.has(item) });
      const pool = ranked(scores, size, closed, offer.popular);
      if (pool.length === 0) return;
      for (const best of rules.diversity > 0 ? varied(pool, list, scores, offer, rules.diversity) : pool) {
        if (!room.has(best)) continue;
        const item = exploring ? explore(pool, best, exploring, probabilities) : best;
        if (take(item) === length || exploring) break;
      }
    }
  }

  const skipped = earlier?.length ?? offset;
  // Diversity looks further ahead in a longer list, so the earlier pages are made as they were: one at a time.
  for (let length = n; rules.diversity > 0 && length < skipped && list.length >= length - n; length += n)
    fillTo(length);
  fillTo(skipped);
  fillTo(skipped + n, exploration);
  return {
    list: list.map((item) => ({ item, score: scores.of(item), probability: probabilities.get(item) })),
    skipped,
  };
}

/** ε-greedy. It notes the chance that its choice had. */
function explore(
  pool: readonly number[],
  best: number,
  { share, random }: Exploration,
  probabilities: Map<number, number>,
): number {
  const item = random() < share ? pool[Math.floor(random() * pool.length)] : best;
  probabilities.set(item, Number((share / pool.length + (item === best ? 1 - share : 0)).toPrecision(6)));
  return item;
}

/** Times the boosts, and times (1 + the item's users)^−novelty. */
function adjusted({ scores, popular }: Offer, rules: ResolvedRules): Scores {
  if (!isAdjusted(rules)) return scores;
  const { boosts, novelty } = rules;
  const factorOf = (item: number) => (boosts?.of(item) ?? 1) * (novelty === 0 ? 1 : (1 + popular.of(item)) ** -novelty);
  return withFactorOf(scores, factorOf, boosts?.most ?? 1);
}

function roomUnder(caps: ResolvedRules["caps"]): { has(item: number): boolean; take(item: number): void } {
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
 * (1 − diversity) × score − diversity × its greatest similarity to any in `list`, both scaled to reach 1 within the pool.
 * The caller adds to `list` between turns.
 */
function* varied(
  pool: readonly number[],
  list: readonly number[],
  scores: Scores,
  offer: Offer,
  diversity: number,
): Generator<number> {
  const best = scores.of(pool[0]);
  const worst = scores.of(pool[pool.length - 1]);
  const left = pool.map((item, place) => ({
    item,
    place,
    merit: (scores.of(item) - worst) / (best - worst) || 0,
    alike: 0,
  }));
  const utilityOf = ({ merit, alike }: (typeof left)[number]) => (1 - diversity) * merit - diversity * alike;
  for (let compared = 0; left.length > 0; ) {
    for (; compared < list.length; compared++) {
      const similarity = offer.similarity(list[compared]);
      if (!similarity) continue;
      const likenesses = pool.map((item) => (item === list[compared] ? 0 : similarity.of(item)));
      const most = likenesses.reduce((sofar, likeness) => Math.max(sofar, likeness), 0);
      for (const one of left) one.alike = Math.max(one.alike, likenesses[one.place] / most || 0);
    }
    const next = left.reduce((first, one) => (utilityOf(one) > utilityOf(first) ? one : first));
    left.splice(left.indexOf(next), 1);
    yield next.item;
  }
}
