import type { StateSpec } from "../../aggregates/state.ts";
import { groupBy } from "../../base/grouping.ts";
import { type Expr, literal } from "../../expr/tree.ts";
import { type HistoryArgs, historyArgs, isHistory, placeOf } from "../nodes.ts";

/** What a row gives one state, and the history nodes that read it. */
export interface StateUse extends Omit<HistoryArgs, "value"> {
  readonly slot: number;
  readonly values: readonly Expr[];
  readonly readers: readonly Expr[];
}

export function stateUses(nodes: readonly Expr[], specs: readonly StateSpec[]): StateUse[] {
  return [...groupBy(nodes.filter(isHistory), (expr) => placeOf(expr).slot)].map(([slot, readers]) => {
    // A column that only a fitted statistic read has no reader left.
    const values = specs[slot].coded.map((coded, column) => {
      const reader = readers.find((expr) => placeOf(expr).column === column);
      return reader ? historyArgs(reader).value : literal(null, coded ? "text" : "number");
    });
    return { ...historyArgs(readers[0]), slot, values, readers };
  });
}

export function tooEarly(time: number, horizon: number): string {
  return `${new Date(time).toISOString()} is before ${new Date(horizon).toISOString()}, where the fitted history ends`;
}
