// How many events a model's training did not have. Positions cannot say, since edits, links and copies take them too.

import { setImmediate } from "node:timers/promises";
import type { Follower } from "../../online/follower.ts";
import type { LiveState } from "../../online/state.ts";
import { isEvent } from "../../store/entries.ts";
import { PAGE_ENTRIES, StoreDown } from "../../store/store.ts";

/** Each call goes on from where the last one ended. */
const counts = new WeakMap<LiveState, { position: number; events: number }>();

/** While the store is down, as many as were last counted. */
export async function eventsSinceTraining(follower: Follower): Promise<number> {
  const { state, store } = follower;
  const count = counts.get(state) ?? { position: state.start, events: 0 };
  counts.set(state, count);
  try {
    if (!follower.outage) await follower.catchUp();
    for (const end = state.position; count.position < end && !follower.outage; await setImmediate()) {
      const after = count.position;
      const { entries, until } = await store.since(after, PAGE_ENTRIES);
      if (until <= after) break;
      // Another call may have counted this page meanwhile.
      const fresh = entries.filter(isEvent).filter(({ position }) => position > count.position && position <= end);
      count.events += fresh.filter((event) => state.deduplicator.admitted(event)).length;
      count.position = Math.max(count.position, Math.min(until, end));
    }
  } catch (error) {
    if (!(error instanceof StoreDown)) throw error;
  }
  return count.events;
}
