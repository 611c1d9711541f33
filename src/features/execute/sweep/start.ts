// Where a table's histories start from.

import type { Snapshot, StateSpec } from "../../../aggregates/state.ts";
import { RecsmithError } from "../../../base/errors.ts";
import { option } from "../../../base/option-names.ts";
import type { Run } from "../../../base/run.ts";
import { counted } from "../../../base/words.ts";
import { type Engine, ORDINAL, type Table } from "../../../engine/engine.ts";
import { project } from "../../../engine/project.ts";
import { countWhere, fetchRows } from "../../../engine/query.ts";
import { and, atMost, equal } from "../../../expr/conditions.ts";
import { column, type Expr, type Schema } from "../../../expr/tree.ts";
import { isGiven } from "../given-history.ts";
import { type StateUse, tooEarly } from "../state-uses.ts";

export interface Sweeping {
  readonly engine: Engine;
  readonly run: Run;
  readonly specs: readonly StateSpec[];
  /** Where the histories stand before the table. Absent if they start with it. */
  readonly snapshots?: readonly Snapshot[];
}

/** A state as a sweep takes it up. */
export interface SweepInput extends StateUse {
  readonly spec: StateSpec;
  readonly start: Snapshot;
}

/** Gives the table with the results, what stands for each history node in it, and each state after `until`. */
export type Sweeper = (
  context: Sweeping,
  table: Table,
  opened: readonly SweepInput[],
  until: number,
  carried?: Schema,
) => Promise<{
  table: Table;
  columns: ReadonlyMap<Expr, Expr>;
  states: readonly (() => Promise<Omit<Snapshot, "rowsAtHorizon">>)[];
}>;

interface Start {
  /** Whether the fitted history carries on, or the table and the rows given with it are all the history there is. */
  readonly continued: boolean;
  /** The given rows that the fitted history already holds. */
  readonly covered?: Expr<"boolean">;
  /** The latest time of any row, and how many rows have it. */
  readonly until: number;
  readonly rowsAtEnd: number;
}

export async function chooseStart(
  { engine, run, snapshots }: Sweeping,
  table: Table,
  { at, slot }: StateUse,
): Promise<Start> {
  const times = await project(engine, table, { time: at });
  const earliest = (sign: string) => `min(CASE WHEN ${ORDINAL} ${sign} 0 THEN time END)`;
  const query = `SELECT ${earliest(">=")} AS first, ${earliest("<")} AS given, max(time) AS last FROM ${times.sql}`;
  const [{ first, given, last }] = await fetchRows<Record<string, number | null>>(engine, query);
  const time = column("time", "time");
  const end = {
    until: last ?? Number.NEGATIVE_INFINITY,
    ...(await countWhere(engine, times, { rowsAtEnd: equal(time, last) })),
  };
  if (!snapshots) return { continued: false, ...end };

  const {
    state: { horizon },
    rowsAtHorizon,
  } = snapshots[slot];
  if (first !== null && first < horizon) {
    if (given === null || given > first) {
      throw new RecsmithError(
        `A row at ${tooEarly(first, horizon)}, so its features would see the future. Give all that came before these rows with ${option("history")}, or fit on earlier rows.`,
      );
    }
    run.onNote("The rows start before the fitted history ends, so their history is only what was given with them.");
    return { continued: false, ...end };
  }
  run.onNote("History carries on from the fitted table.");
  if (given === null || given >= horizon) return { continued: true, ...end };
  const isCovered = (when: Expr<"time">) => and(isGiven, atMost(when, horizon));
  const { skipped, tied } = await countWhere(engine, times, {
    skipped: isCovered(time),
    tied: and(isGiven, equal(time, horizon)),
  });
  if (tied > rowsAtHorizon) {
    throw new RecsmithError(
      `The given history has both training rows and others at ${new Date(horizon).toISOString()}, which cannot be told apart. Leave the training table out of it.`,
    );
  }
  run.onNote(`Skipped ${counted(skipped, "row")} of the given history, which the fitted table already covers.`);
  return { continued: true, covered: isCovered(at), ...end };
}
