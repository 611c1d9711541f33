// One person's events, folded by item as of a request.

import { MINUTE } from "../../../base/durations.ts";
import type { History } from "../../../data/histories.ts";
import { likesOf } from "../../../data/likes.ts";
import { fade } from "./counters.ts";

/** After so long without an event, the next starts another visit. */
export const VISIT_GAP = 30 * MINUTE;

export interface Touch {
  /** The like's strength, or 0 if it was cancelled. */
  strength: number;
  events: number;
  /** The worth of its most valuable event, and of its last. */
  worth: number;
  lastWorth: number;
  first: number;
  last: number;
  /** In how many visits it was, and the number of the last of those, from 1. */
  visits: number;
  lastVisit: number;
  /** Its visits, each faded by each half-life. */
  readonly faded: number[];
}

export interface Touches {
  readonly byItem: ReadonlyMap<number, Touch>;
  readonly visits: number;
  readonly first: number;
  readonly last: number;
}

/** An event with no time, as a request adds them, is at `at`. */
export function touchesOf(history: History, at: number, halfLives: readonly number[]): Touches {
  const byItem = new Map<number, Touch>();
  let [visits, first, last] = [0, Number.NaN, Number.NaN];
  let fades: number[] = [];
  for (let event = 0; event < history.item.length; event++) {
    const item = history.item[event];
    if (history.amount[event] <= 0) continue;
    const [time, worth] = [Number.isNaN(history.time[event]) ? at : history.time[event], history.worth[event]];
    if (visits === 0) first = time;
    if (visits === 0 || time - last > VISIT_GAP) visits++;
    // The lines of an order share a time.
    if (time !== last) fades = halfLives.map((halfLife) => fade(Math.max(at - time, 0), halfLife));
    last = time;
    let touch = byItem.get(item);
    if (!touch) {
      touch = {
        strength: 0,
        events: 0,
        worth,
        lastWorth: worth,
        first: time,
        last,
        visits: 0,
        lastVisit: 0,
        faded: halfLives.map(() => 0),
      };
      byItem.set(item, touch);
    }
    touch.events++;
    touch.worth = Math.max(touch.worth, worth);
    touch.lastWorth = worth;
    touch.last = time;
    if (touch.lastVisit === visits) continue;
    touch.visits++;
    touch.lastVisit = visits;
    for (let span = 0; span < fades.length; span++) touch.faded[span] += fades[span];
  }
  const likes = likesOf(history);
  for (let like = 0; like < likes.items.length; like++)
    (byItem.get(likes.items[like]) as Touch).strength = likes.weights[like];
  return { byItem, visits, first, last };
}
