import { DAY } from "../../../../base/durations.ts";
import { VISIT_GAP } from "../../../../dataset/histories.ts";
import type { ItemTotals } from "../ranker/item-totals.ts";
import { byItem, type EventTables } from "./tables.ts";

/** As `totalsOf`. */
export async function itemTotals(tables: EventTables): Promise<ItemTotals> {
  const positives = `(SELECT item, count(*) OVER (PARTITION BY owner) AS activity FROM ${await tables.positives()} WHERE owner >= 0)`;
  const gaps = `(SELECT owner, item, time - lag(time) OVER (PARTITION BY owner, item ORDER BY step) AS gap
    FROM ${await tables.events()} WHERE owner >= 0 AND quantity > 0)`;
  const ifReturn = (value: string) => `CASE WHEN gap > ${VISIT_GAP} THEN ${value} END`;
  return {
    ...(await byItem(tables, positives, { userCounts: "count(*)", logActivity: "sum(ln(activity))" })),
    ...(await byItem(tables, gaps, {
      events: "count(*)",
      returners: `count(DISTINCT ${ifReturn("owner")})`,
      returnCounts: `count(${ifReturn("1")})`,
      logDays: `sum(${ifReturn(`ln(gap / ${DAY})`)})`,
    })),
  };
}
