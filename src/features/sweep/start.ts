// Where a table's histories start from.

import { RecsmithError } from "../../base/errors.ts";
import type { Run } from "../../base/run.ts";
import { counted } from "../../base/words.ts";
import { type Engine, ORDINAL, type Table } from "../../engine/engine.ts";
import { project } from "../../engine/project.ts";
import { countWhere, fetchRows } from "../../engine/query.ts";
import { and, atMost } from "../../expr/conditions.ts";
import { column, type Expr } from "../../expr/tree.ts";
import type { LedgerSpec, Snapshot } from "../../history/ledger.ts";
import { isGiven } from "../given-history.ts";
import { type LedgerUse, tooEarly } from "../ledgers.ts";

export interface Sweeping {
  readonly engine: Engine;
  readonly run: Run;
  readonly specs: readonly LedgerSpec[];
  /** Where the histories stand before the table. Absent if they start with it. */
  readonly snapshots?: readonly Snapshot[];
}

export interface Start {
  /** Whether the fitted history carries on, or the table and the rows given with it are all the history there is. */
  readonly continued: boolean;
  /** The given rows that the fitted history already holds. */
  readonly covered?: Expr<"boolean">;
  /** The latest time of any row. */
  readonly until: number;
}

export async function chooseStart(
  { engine, run, snapshots }: Sweeping,
  table: Table,
  { at, ledger }: LedgerUse,
): Promise<Start> {
  const times = await project(engine, table, { time: at });
  const earliest = (sign: string) => `min(CASE WHEN ${ORDINAL} ${sign} 0 THEN time END)`;
  const query = `SELECT ${earliest(">=")} AS first, ${earliest("<")} AS given, max(time) AS last FROM ${times.sql}`;
  const [{ first, given, last }] = await fetchRows<Record<string, number | null>>(engine, query);
  const until = last ?? Number.NEGATIVE_INFINITY;
  if (!snapshots) return { continued: false, until };

  const { horizon } = snapshots[ledger].ledger;
  if (first !== null && first < horizon) {
    if (given === null || given > first) {
      throw new RecsmithError(
        `A row at ${tooEarly(first, horizon)}, so its features would see the future. Give all that came before these rows with --history, or fit on earlier rows.`,
      );
    }
    run.onNote("The rows start before the fitted history ends, so their history is only what was given with them.");
    return { continued: false, until };
  }
  run.onNote("History carries on from the fitted table.");
  if (given === null || given >= horizon) return { continued: true, until };
  const isCovered = (time: Expr<"time">) => and(isGiven, atMost(time, horizon));
  const { skipped } = await countWhere(engine, times, { skipped: isCovered(column("time", "time")) });
  run.onNote(`Skipped ${counted(skipped, "row")} of the given history, which the fitted table already covers.`);
  return { continued: true, covered: isCovered(at), until };
}
