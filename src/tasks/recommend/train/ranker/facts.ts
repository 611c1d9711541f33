// What is counted over all users, for the table of items that the ranker's plan joins.

import { DAY } from "../../../../base/durations.ts";
import type { Run } from "../../../../base/run.ts";
import type { Histories } from "../../../../dataset/histories.ts";
import { VISIT_GAP } from "../../../../dataset/histories.ts";
import { lastFacts } from "../../../../dataset/item-facts.ts";
import type { ItemFacts } from "../../../../pipeline/rank/items.ts";
import type { ListTraining, PreparedEvents } from "../context.ts";

export async function countFacts(
  { engine, facts, sample }: ListTraining,
  { histories, interactions, rows }: PreparedEvents,
  run: Run,
): Promise<ItemFacts> {
  const logged = facts ? await lastFacts(engine, facts, sample(rows), histories.items, run) : [];

  const [events, userCounts, sums] = [0, 1, 2].map(() => new Float32Array(histories.items.length));
  for (let event = 0; event < histories.item.length; event++)
    events[histories.item[event]] += Number(histories.quantity[event] > 0);
  for (let user = 0; user < histories.users.length; user++)
    for (const item of interactions.items.subarray(interactions.offsets[user], interactions.offsets[user + 1])) {
      userCounts[item]++;
      sums[item] += Math.log(interactions.offsets[user + 1] - interactions.offsets[user]);
    }
  const [repeats, audience] = [events, sums].map((totals) =>
    totals.map((total, item) => total / (userCounts[item] || Number.NaN)),
  );
  return { logged, repeats, audience, ...countReturns(histories, userCounts) };
}

/** A return is an event with an item over a visit's gap after that user's last with it. Gaps are averaged as logarithms. */
function countReturns(
  { items, offsets, item, time, quantity }: Histories,
  userCounts: Float32Array,
): Pick<ItemFacts, "returnShares" | "returnDays"> {
  const [returners, returns] = [0, 1].map(() => new Float32Array(items.length));
  const logDays = new Float64Array(items.length);
  const [lastUsers, lastReturners] = [0, 1].map(() => new Int32Array(items.length).fill(-1));
  const lastTimes = new Float64Array(items.length);
  for (let user = 0; user + 1 < offsets.length; user++)
    for (let event = offsets[user]; event < offsets[user + 1]; event++) {
      if (quantity[event] <= 0) continue;
      const own = item[event];
      const gap = time[event] - lastTimes[own];
      if (lastUsers[own] === user && gap > VISIT_GAP) {
        returners[own] += Number(lastReturners[own] !== user);
        lastReturners[own] = user;
        returns[own]++;
        logDays[own] += Math.log(gap / DAY);
      }
      lastUsers[own] = user;
      lastTimes[own] = time[event];
    }
  return {
    returnShares: returners.map((count, own) => count / (userCounts[own] || Number.NaN)),
    returnDays: returns.map((count, own) => Math.exp(logDays[own] / count)),
  };
}
