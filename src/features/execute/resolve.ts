import type { Snapshot } from "../../aggregates/state.ts";
import { groupBy, numbering } from "../../base/grouping.ts";
import { checkpoint } from "../../base/run.ts";
import type { Table } from "../../engine/engine.ts";
import { filter } from "../../engine/query.ts";
import { not } from "../../expr/conditions.ts";
import { type Exprs, innermost, nodesOf, rewrite } from "../../expr/rewrite.ts";
import { simplify } from "../../expr/simplify.ts";
import { type Expr, literal } from "../../expr/tree.ts";
import { type Fitted, fitStatistics } from "../fit/statistics.ts";
import { columnsIn } from "../inputs.ts";
import { idOf, isFitted, isHistory } from "../nodes.ts";
import { isGiven, isRepeated } from "./given-history.ts";
import { stateUses } from "./state-uses.ts";
import type { Sweeping } from "./sweep/start.ts";
import { type Swept, sweepTable } from "./sweep/table.ts";

export interface Resolved {
  /** The table with the histories' columns added, and the outputs as trees that the engine can run on it. */
  readonly table: Table;
  readonly outputs: Exprs;
  readonly fitted: ReadonlyMap<number, Fitted>;
  readonly snapshots: Swept["snapshots"];
}

const isPending = (expr: Expr): boolean => isFitted(expr) || isHistory(expr);
const ALSO = "_also";

/**
 * Works out every statistic and history in the outputs on this table, innermost first and as many at a time as can be.
 * `also` are nodes whose results or final state are wanted, though not their value for each row.
 */
export async function resolve(
  context: Sweeping,
  from: Table,
  outputs: Exprs,
  also: readonly Expr[] = [],
): Promise<Resolved> {
  const { engine, run, specs } = context;
  const fitted = new Map<number, Fitted>();
  const snapshots = new Map<number, () => Promise<Snapshot>>();
  let table = from;
  // Under one node of their own, so that they are rewritten along with the outputs.
  let exprs = simplify({ ...outputs, [ALSO]: { op: ALSO, kind: "boolean", args: also } });

  for (let ready = innermost(exprs, isPending); ready.length > 0; ready = innermost(exprs, isPending)) {
    const statistics = ready.filter(isFitted);
    if (statistics.length > 0) {
      await checkpoint(run, { stage: "Working out statistics" });
      const found = await fitStatistics(engine, filter(engine, table, not(isGiven)), statistics, run);
      for (const [id, result] of found) fitted.set(id, result);
      exprs = simplify(rewrite(exprs, (expr) => (isFitted(expr) ? found.get(idOf(expr))?.(expr.args) : undefined)));
      continue;
    }
    const nodes = nodesOf(exprs);
    const numberOf = numbering<Expr>();
    const whole = stateUses(nodes, specs).filter(({ readers }) => readers.every((reader) => ready.includes(reader)));
    const [uses] = groupBy(whole, ({ at, known }) => `${numberOf(at)} ${numberOf(known)}`).values();
    const readers = new Set(uses.flatMap((use) => use.readers));
    const needed = [...Object.values(exprs), ...nodes.flatMap(({ op, args }) => (op === ALSO ? [] : args))];
    const read = needed.some((expr) => readers.has(expr));
    const carried = columnsIn(table.schema, [...Object.values(exprs), isRepeated], (expr) =>
      readers.has(expr) ? [] : expr.args,
    );
    const swept = await sweepTable(context, table, uses, read ? carried : undefined);
    for (const [slot, snapshot] of swept.snapshots) snapshots.set(slot, snapshot);
    exprs = rewrite(exprs, (_, original) =>
      readers.has(original) ? (swept.columns.get(original) ?? literal(null, original.kind)) : undefined,
    );
    table = swept.table;
  }
  const { [ALSO]: _, ...resolved } = exprs;
  return { table, outputs: resolved, fitted, snapshots };
}
