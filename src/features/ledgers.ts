import { groupBy } from "../base/grouping.ts";
import { type Expr, literal } from "../expr/tree.ts";
import type { LedgerSpec } from "../history/ledger.ts";
import { type HistoryArgs, historyArgs, isHistory, placeOf } from "./nodes.ts";

/** What a row gives one ledger, and the history nodes that read it. */
export interface LedgerUse extends Omit<HistoryArgs, "value"> {
  readonly ledger: number;
  readonly values: readonly Expr[];
  readonly readers: readonly Expr[];
}

export function ledgerUses(nodes: readonly Expr[], specs: readonly LedgerSpec[]): LedgerUse[] {
  return [...groupBy(nodes.filter(isHistory), (expr) => placeOf(expr).ledger)].map(([ledger, readers]) => {
    // A column that only a fitted statistic read has no reader left.
    const values = specs[ledger].coded.map((coded, column) => {
      const reader = readers.find((expr) => placeOf(expr).column === column);
      return reader ? historyArgs(reader).value : literal(null, coded ? "text" : "number");
    });
    return { ...historyArgs(readers[0]), ledger, values, readers };
  });
}

export function tooEarly(time: number, horizon: number): string {
  return `${new Date(time).toISOString()} is before ${new Date(horizon).toISOString()}, where the fitted history ends`;
}
