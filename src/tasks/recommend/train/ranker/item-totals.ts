import { DAY } from "../../../../base/durations.ts";
import { type Histories, VISIT_GAP } from "../../../../dataset/histories.ts";
import type { InteractionMatrix } from "../../../../dataset/interactions.ts";

/** By item. A return is an event with an item over a visit's gap after that user's last with it. */
export interface ItemTotals {
  readonly events: Float64Array;
  /** The users who like it, and the sum of the logarithms of their positives. */
  readonly userCounts: Float64Array;
  readonly logActivity: Float64Array;
  /** The users who returned, their returns, and the sum of the logarithms of the days before each. */
  readonly returners: Float64Array;
  readonly returnCounts: Float64Array;
  readonly logDays: Float64Array;
}

export function totalsOf(histories: Histories, interactions: InteractionMatrix): ItemTotals {
  const { items, offsets, item, time, quantity } = histories;
  const [events, userCounts, logActivity, returners, returnCounts, logDays, lastTimes] = Array.from(
    { length: 7 },
    () => new Float64Array(items.length),
  );
  const [lastUsers, lastReturners] = [0, 1].map(() => new Int32Array(items.length).fill(-1));
  for (let user = 0; user + 1 < offsets.length; user++) {
    const positives = interactions.items.subarray(interactions.offsets[user], interactions.offsets[user + 1]);
    for (const own of positives) {
      userCounts[own]++;
      logActivity[own] += Math.log(positives.length);
    }
    for (let event = offsets[user]; event < offsets[user + 1]; event++) {
      if (quantity[event] <= 0) continue;
      const own = item[event];
      const gap = time[event] - lastTimes[own];
      events[own]++;
      if (lastUsers[own] === user && gap > VISIT_GAP) {
        returners[own] += Number(lastReturners[own] !== user);
        lastReturners[own] = user;
        returnCounts[own]++;
        logDays[own] += Math.log(gap / DAY);
      }
      lastUsers[own] = user;
      lastTimes[own] = time[event];
    }
  }
  return { events, userCounts, logActivity, returners, returnCounts, logDays };
}
