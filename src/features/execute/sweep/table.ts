import { emptySnapshot, type Snapshot } from "../../../aggregates/state.ts";
import type { Table } from "../../../engine/engine.ts";
import { not, when } from "../../../expr/conditions.ts";
import type { Expr, Schema } from "../../../expr/tree.ts";
import { isRepeated, REPEATED } from "../given-history.ts";
import type { StateUse } from "../state-uses.ts";
import { sweepInSql } from "./sql.ts";
import { chooseStart, type SweepInput, type Sweeping } from "./start.ts";
import { sweepStreamed } from "./streamed.ts";

export interface Swept {
  readonly table: Table;
  /** What stands for each history node in that table. */
  readonly columns: ReadonlyMap<Expr, Expr>;
  /** By state. An engine works one out only when it is asked for. */
  readonly snapshots: ReadonlyMap<number, () => Promise<Snapshot>>;
}

/**
 * One sweep for states that have the same times. The result has the `carried` columns too: taking them along is far
 * cheaper than joining them on again. Without them, only the final states are worked out.
 */
export async function sweepTable(
  context: Sweeping,
  table: Table,
  uses: readonly StateUse[],
  carried?: Schema,
): Promise<Swept> {
  const { engine, specs } = context;
  const { continued, covered, until, rowsAtEnd } = await chooseStart(context, table, uses[0]);
  const opened = uses.map(
    (use): SweepInput => ({
      ...use,
      key: covered ? when(not(covered), use.key) : use.key,
      values: REPEATED in table.schema ? use.values.map((value) => when(not(isRepeated), value)) : use.values,
      readers: carried ? use.readers : [],
      spec: specs[use.slot],
      start: (continued && context.snapshots?.[use.slot]) || emptySnapshot(specs[use.slot]),
    }),
  );
  const { states, ...swept } = await (Number.isFinite(engine.fetchLimit) ? sweepInSql : sweepStreamed)(
    context,
    table,
    opened,
    until,
    carried,
  );
  const snapshotOf = (place: number) => async () => ({ ...(await states[place]()), rowsAtHorizon: rowsAtEnd });
  return { ...swept, snapshots: new Map(uses.map(({ slot }, place) => [slot, snapshotOf(place)])) };
}
