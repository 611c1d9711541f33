// Events in their order, for the retrievers that learn what comes next.

import { membersByCode } from "../../base/grouping.ts";
import { weaklyCached } from "../../base/lazy.ts";
import type { History } from "../../dataset/histories.ts";
import type { Interactions } from "../../dataset/interactions.ts";
import { MOST_HALVINGS } from "./weighting.ts";

/** Every user's positive events, and every guest's, end to end. */
export interface Sequences {
  readonly item: Int32Array;
  readonly time: Float64Array;
  readonly eventWeight: Float32Array;
  /** Whose each is. */
  readonly owner: Int32Array;
  /** Item i's events are `members` from offsets[i] up to offsets[i + 1]. */
  readonly byItem: { readonly offsets: Int32Array; readonly members: Int32Array };
  readonly end: number;
}

export const sequencesOf = weaklyCached(({ events, baskets, itemCount }: Interactions): Sequences => {
  const parts = [{ ...events, first: 0 }, ...(baskets ? [{ ...baskets.events, first: baskets.firstGuest }] : [])];
  const most = parts.reduce((sum, { item, offsets, first }) => sum + item.length - offsets[first], 0);
  const item = new Int32Array(most);
  const time = new Float64Array(most);
  const eventWeight = new Float32Array(most);
  const owner = new Int32Array(most);
  let count = 0;
  let owners = 0;
  let end = Number.NEGATIVE_INFINITY;
  for (const part of parts)
    for (let row = part.first; row + 1 < part.offsets.length; row++, owners++)
      for (let event = part.offsets[row]; event < part.offsets[row + 1]; event++) {
        if (part.quantity[event] <= 0) continue;
        item[count] = part.item[event];
        time[count] = part.time[event];
        eventWeight[count] = part.eventWeight[event];
        owner[count++] = owners;
        if (part.time[event] > end) end = part.time[event];
      }
  const kept = item.subarray(0, count);
  return {
    item: kept,
    time: time.subarray(0, count),
    eventWeight: eventWeight.subarray(0, count),
    owner: owner.subarray(0, count),
    byItem: membersByCode(kept, itemCount),
    end,
  };
});

/** What each event counts for: 2^(−age / halfLife). */
export const fadingsOf = ({ time, end }: Sequences, halfLife: number): Float32Array =>
  new Float32Array(time.map((own) => Math.exp(-Math.LN2 * Math.min((end - own) / halfLife || 0, MOST_HALVINGS))));

const LEAST_WEIGHT = 0.01;
const MOST_EVENTS = 100;

/** Goes back through a history's positive events that were not withdrawn since, for as long as `take` gives true. */
function walkBack({ item, quantity }: History, take: (event: number) => boolean): void {
  const withdrawn = new Set<number>();
  for (let event = item.length - 1; event >= 0; event--) {
    if (quantity[event] < 0) withdrawn.add(item[event]);
    if (quantity[event] > 0 && !(withdrawn.size > 0 && withdrawn.has(item[event])) && !take(event)) return;
  }
}

/** The last `most` of those, from the newest. */
export function latestEvents(history: History, most: number): number[] {
  const events: number[] = [];
  walkBack(history, (event) => events.push(event) < most);
  return events;
}

/**
 * Calls back with a history's last positive events, from the newest, and recency^(the number of later times). So the lines of
 * an order weigh the same. Events with no time each have one of their own.
 */
export function forLatest(history: History, recency: number, take: (item: number, weight: number) => void): void {
  const { item, time } = history;
  let weight = 1;
  let later: number | undefined;
  let count = 0;
  walkBack(history, (event) => {
    if (later !== undefined && time[event] !== later) weight *= recency;
    if (weight < LEAST_WEIGHT) return false;
    later = time[event];
    take(item[event], weight);
    return ++count < MOST_EVENTS;
  });
}
