import type { Snapshot } from "../../aggregates/state.ts";
import { groupBy, numbering } from "../../base/grouping.ts";
import { checkpoint } from "../../base/run.ts";
import { type Exprs, innermost, nodesOf, rewrite } from "../../expr/rewrite.ts";
import { simplify } from "../../expr/simplify.ts";
import { type Expr, literal } from "../../expr/tree.ts";
import { fitStatistics } from "../fit/statistics.ts";
import { columnsIn } from "../inputs.ts";
import { groupedBy, historyArgs, idOf, isFitted, isHistory } from "../nodes.ts";
import { isRepeated, withoutGiven } from "./given-history.ts";
import type { Histories, Sweeping } from "./histories.ts";
import { sweepHistories } from "./histories.ts";
import type { Fitted, Relation } from "./relation.ts";
import { stateUses } from "./state-uses.ts";

export interface Resolved {
  /** The rows with the histories' columns added, and the outputs as trees that can be run on them. */
  readonly relation: Relation;
  readonly outputs: Exprs;
  readonly fitted: ReadonlyMap<number, Fitted>;
  readonly snapshots: Histories["snapshots"];
}

const isPending = (expr: Expr): boolean => isFitted(expr) || isHistory(expr);
const ALSO = "_also";

/**
 * Works out every statistic and history in the outputs on this table, innermost first and as many at a time as can be.
 * `also` are nodes whose results or final state are wanted, though not their value for each row.
 */
export async function resolve(
  context: Sweeping,
  from: Relation,
  outputs: Exprs,
  also: readonly Expr[] = [],
): Promise<Resolved> {
  const { run, specs } = context;
  const fitted = new Map<number, Fitted>();
  const snapshots = new Map<number, () => Promise<Snapshot>>();
  let relation = from;
  // Under one node of their own, so that they are rewritten along with the outputs.
  let exprs = simplify({ ...outputs, [ALSO]: { op: ALSO, kind: "boolean", args: also } });

  for (let ready = innermost(exprs, isPending); ready.length > 0; ready = innermost(exprs, isPending)) {
    // A cross is coded once, and not again for each pass.
    const crosses = new Set(
      ready
        .flatMap((expr) => (isHistory(expr) ? [historyArgs(expr).key] : groupedBy(expr)))
        .filter(({ op }) => op === "cross"),
    );
    const kept = await relation.keep([...crosses]);
    if (kept.columns.size > 0) {
      relation = kept.relation;
      exprs = rewrite(exprs, (_, original) => kept.columns.get(original));
      continue;
    }
    const statistics = ready.filter(isFitted);
    if (statistics.length > 0) {
      await checkpoint(run, { stage: "Working out statistics" });
      const found = await fitStatistics(withoutGiven(relation), statistics, run);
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
    const carried = columnsIn(relation.schema, [...Object.values(exprs), isRepeated], (expr) =>
      readers.has(expr) ? [] : expr.args,
    );
    const swept = await sweepHistories(context, relation, uses, read ? carried : undefined);
    for (const [slot, snapshot] of swept.snapshots) snapshots.set(slot, snapshot);
    exprs = rewrite(exprs, (_, original) =>
      readers.has(original) ? (swept.columns.get(original) ?? literal(null, original.kind)) : undefined,
    );
    relation = swept.relation;
  }
  const { [ALSO]: _, ...resolved } = exprs;
  return { relation, outputs: resolved, fitted, snapshots };
}
