// A plan's trees, made ready to fit: rows get their folds, and fitted nodes and histories their numbers.

import { groupBy, numbering } from "../base/grouping.ts";
import { ordinal } from "../engine/query.ts";
import { scramble } from "../expr/arithmetic.ts";
import { coalesce, greater } from "../expr/conditions.ts";
import { type Exprs, nodesOf, rewrite } from "../expr/rewrite.ts";
import { simplify } from "../expr/simplify.ts";
import { hashText } from "../expr/text.ts";
import { type Expr, isTextual } from "../expr/tree.ts";
import type { Fold } from "../history/fold.ts";
import type { LedgerSpec } from "../history/ledger.ts";
import { type HistorySpec, historyArgs, isFitted, isHistory, isTrainingTable } from "./nodes.ts";
import { type Key, keyText } from "./operators/keys.ts";
import { stats } from "./operators/stats.ts";

export function prepare(exprs: Exprs, id: Key | undefined, seed: number): { exprs: Exprs; ledgers: LedgerSpec[] } {
  const drawFrom = (key: Key) => scramble(hashText(keyText(key)), seed);
  const own = id ? drawFrom(id) : scramble(ordinal, seed);
  const withFolds = rewrite(exprs, ({ op, args: [group] }) => {
    if (op === "isTrainingRow") return id ? greater(stats.count(id, { by: id }), 0) : isTrainingTable;
    if (op === "draw") return group ? coalesce(drawFrom(group as Key), own) : own;
    return undefined;
  });
  const plain = simplify(withFolds);
  const { ledgers, places } = arrangeLedgers(plain);
  const numberOf = numbering<Expr>();
  const numbered = rewrite(plain, (expr, original) => {
    const more = isFitted(expr)
      ? { id: numberOf(original) }
      : isHistory(expr)
        ? { place: places.get(original) }
        : undefined;
    return more && { ...expr, param: { ...(expr.param as object), ...more } };
  });
  return { exprs: numbered, ledgers };
}

/** Histories share a ledger if they have the same key and times, and lie equally deep, so that none waits for another. */
function arrangeLedgers(exprs: Exprs): { ledgers: LedgerSpec[]; places: Map<Expr, HistorySpec["place"]> } {
  const nodes = nodesOf(exprs);
  const depths = new Map<Expr, number>();
  for (const expr of nodes)
    depths.set(expr, Math.max(0, ...expr.args.map((arg) => (depths.get(arg) ?? 0) + Number(isHistory(arg)))));
  const numberOf = numbering<Expr>();
  const groups = groupBy(nodes.filter(isHistory), (expr) => {
    const { key, at, known } = historyArgs(expr);
    return [...[key, at, known].map(numberOf), depths.get(expr)].join();
  });

  const places = new Map<Expr, HistorySpec["place"]>();
  const ledgers = [...groups.values()].map((members, ledger) => {
    const [columnOf, foldOf] = [numbering<Expr>(), numbering<string>()];
    const spec = { coded: [] as boolean[], folds: [] as Fold[] };
    for (const member of members) {
      const { aggregate, window } = member.param as HistorySpec;
      const { value } = historyArgs(member);
      const column = columnOf(value);
      const fold = foldOf(JSON.stringify([aggregate, window, column]));
      spec.coded[column] = isTextual(value.kind);
      spec.folds[fold] = { aggregate, window, column };
      places.set(member, { ledger, column, fold });
    }
    return spec;
  });
  return { ledgers, places };
}
