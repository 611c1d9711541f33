// What is counted over all users, for the table of items that the ranker's plan joins.

import type { Run } from "../../../../base/run.ts";
import type { ItemFacts } from "../../../../pipeline/rank/items.ts";
import type { ListTraining, PreparedEvents } from "../context.ts";
import { totalsOf } from "./item-totals.ts";

export async function countFacts({ facts }: ListTraining, prepared: PreparedEvents, run: Run): Promise<ItemFacts> {
  const { histories, interactions, cluster } = prepared;
  const logged = (await facts?.(prepared, run)) ?? [];
  const totals = (await cluster?.itemTotals()) ?? totalsOf(histories, interactions);
  const means = (sums: Float64Array, counts: Float64Array, of = (mean: number) => mean) =>
    Float32Array.from(histories.items, (_, item) => of(sums[item] / (counts[item] || Number.NaN)));
  return {
    logged,
    repeats: means(totals.events, totals.userCounts),
    audience: means(totals.logActivity, totals.userCounts),
    returnShares: means(totals.returners, totals.userCounts),
    returnDays: means(totals.logDays, totals.returnCounts, Math.exp),
    ...(cluster && { userCount: Int32Array.of(cluster.size.users) }),
  };
}
