// The ranker's plan, as a model stores it.

import type { Arrays } from "../../base/arrays.ts";
import { nest, unnest } from "../../base/arrays.ts";
import { mapValues } from "../../base/grouping.ts";
import type { Exprs } from "../../expr/rewrite.ts";
import { nodesOf } from "../../expr/rewrite.ts";
import type { Expr } from "../../expr/tree.ts";
import { isFold } from "../../features/execute/request/folds.ts";
import type { Join, JoinedTables } from "../../features/joins.ts";
import { isHistory } from "../../features/nodes.ts";
import { columnExprs } from "../../features/outputs.ts";
import { ITEM_STATISTICS } from "../../features/ranking.ts";
import type { PackedState, PlanState } from "../../features/state.ts";
import { layoutOf, packState, runnable, unpackState } from "../../features/state.ts";
import { tableOf } from "../../features/versions.ts";
import type { ModelContext } from "../context.ts";
import type { Dataset } from "../dataset.ts";
import { itemTable } from "./items.ts";

export interface RankerPlan {
  /** Its histories by user are folds, and its table of items is empty. */
  readonly state: PlanState;
  /** By output, what it is called in explanations, reports and answers. */
  readonly labels: Readonly<Record<string, string>>;
}

export function packRankerPlan({ state, labels }: RankerPlan): Arrays {
  const tables = mapValues(state.tables, ({ schema }) =>
    tableOf(
      schema,
      Object.keys(schema).map(() => []),
    ),
  );
  const { content, arrays } = packState({ ...state, tables });
  return nest({ plan: { described: [content, labels], ...nest({ state: arrays }) } });
}

export function unpackRankerPlan(ranker: Arrays): RankerPlan {
  const arrays = unnest(ranker, "plan");
  const [content, labels] = arrays.described as [PackedState, RankerPlan["labels"]];
  return { state: unpackState({ content, arrays: unnest(arrays, "state") }), labels };
}

export const rankerPlanOf = ({ once, dataset }: ModelContext): RankerPlan =>
  once("ranker's plan", () => unpackRankerPlan(dataset.contents.ranker as Arrays));

export const itemTables = (dataset: Dataset, joins: readonly Join[]): JoinedTables =>
  Object.fromEntries(joins.map((join) => [join.name, itemTable(dataset, join)]));

/** With the items as they are now. */
export function currentPlan(model: ModelContext): PlanState {
  const { state } = rankerPlanOf(model);
  return { ...state, tables: itemTables(model.dataset, state.settings.joins) };
}

/** Its outputs, ready to run. */
export const treesOf = (state: PlanState): Exprs =>
  columnExprs(layoutOf(state), runnable(state.exprs, state.settings.joins, state.tables, "new"));

/** The features that read only what was counted over all users. No live event changes those. */
export function frozenFeatures({ state: { exprs }, labels }: RankerPlan): string[] {
  const isFrozen = ({ op, param }: Expr) => op === "attribute" && (param as { name: string }).name in ITEM_STATISTICS;
  const isLive = (expr: Expr) =>
    isFold(expr) || isHistory(expr) || (["column", "attribute"].includes(expr.op) && !isFrozen(expr));
  return Object.keys(labels).filter((name) => {
    const nodes = nodesOf([exprs[name]], (expr) => (isFrozen(expr) ? [] : expr.args));
    return nodes.some(isFrozen) && !nodes.some(isLive);
  });
}
