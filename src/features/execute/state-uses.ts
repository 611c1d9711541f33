import type { Aggregation } from "../../aggregates/aggregation.ts";
import type { StateSpec } from "../../aggregates/state.ts";
import { groupBy, numbering } from "../../base/grouping.ts";
import { type Expr, isTextual, literal } from "../../expr/tree.ts";
import type { HistorySpec } from "../nodes.ts";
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

/** The state for some histories that have the same key and times, its columns' values, and where in it each history is. */
export function stateFor(histories: readonly (HistorySpec & { readonly value: Expr })[]) {
  const columnOf = numbering<Expr>();
  const aggregationOf = numbering<string>();
  const values: Expr[] = [];
  const aggregations: Aggregation[] = [];
  const placed = histories.map(({ aggregate, window, value }) => {
    const column = columnOf(value);
    const aggregation = aggregationOf(JSON.stringify([aggregate, window, column]));
    values[column] = value;
    aggregations[aggregation] = { aggregate, window, column };
    return { column, aggregation };
  });
  const spec: StateSpec = { coded: values.map(({ kind }) => isTextual(kind)), aggregations };
  return { spec, values, placed };
}
