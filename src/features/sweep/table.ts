import type { Table } from "../../engine/engine.ts";
import { not, when } from "../../expr/conditions.ts";
import type { Expr, Schema } from "../../expr/tree.ts";
import { emptySnapshot, type Snapshot } from "../../history/ledger.ts";
import { isRepeated, REPEATED } from "../given-history.ts";
import type { LedgerUse } from "../ledgers.ts";
import { sweepInSql } from "./sql/sweep.ts";
import { chooseStart, type Opened, type Sweeping } from "./start.ts";
import { sweepStreamed } from "./streamed.ts";

export interface Swept {
  readonly table: Table;
  /** What stands for each history node in that table. */
  readonly columns: ReadonlyMap<Expr, Expr>;
  /** By ledger. An engine works one out only when it is asked for. */
  readonly snapshots: ReadonlyMap<number, () => Promise<Snapshot>>;
}

/**
 * One sweep for ledgers that have the same times. The result has the `carried` columns too: taking them along is far
 * cheaper than joining them on again. Without them, only the ledgers' final state is worked out.
 */
export async function sweepTable(
  context: Sweeping,
  table: Table,
  uses: readonly LedgerUse[],
  carried?: Schema,
): Promise<Swept> {
  const { engine, specs } = context;
  const { continued, covered, until, rowsAtEnd } = await chooseStart(context, table, uses[0]);
  const opened = uses.map(
    (use): Opened => ({
      ...use,
      key: covered ? when(not(covered), use.key) : use.key,
      values: REPEATED in table.schema ? use.values.map((value) => when(not(isRepeated), value)) : use.values,
      readers: carried ? use.readers : [],
      spec: specs[use.ledger],
      start: (continued && context.snapshots?.[use.ledger]) || emptySnapshot(specs[use.ledger]),
    }),
  );
  const { states, ...swept } = await (engine.cluster ? sweepInSql : sweepStreamed)(
    context,
    table,
    opened,
    until,
    carried,
  );
  const snapshotOf = (place: number) => async () => ({ ...(await states[place]()), rowsAtHorizon: rowsAtEnd });
  return { ...swept, snapshots: new Map(uses.map(({ ledger }, place) => [ledger, snapshotOf(place)])) };
}
