// Which features no live event changes, in sentences.

import { listed, quoted } from "../base/words.ts";
import { type Exprs, nodesOf, tainted } from "../expr/rewrite.ts";
import type { Expr } from "../expr/tree.ts";
import { isHistory } from "./nodes.ts";
import { type PlanState, visible } from "./state.ts";

/** Live edits reach the `edited` table. */
export function frozenIn({ exprs }: PlanState, withheld: readonly string[], edited?: string): string[] {
  const outputs: Exprs = visible(exprs);
  const having = (test: (expr: Expr) => boolean) => {
    const found = tainted(outputs, test);
    return Object.keys(outputs).filter((name) => found.has(outputs[name]));
  };
  const isWithheld = ({ op, param }: Expr) => op === "column" && withheld.includes(param as string);
  return [
    ...frozenBecause(
      "only training can work out their labels",
      having((expr) => isHistory(expr) && nodesOf([expr]).some(isWithheld)),
    ),
    ...frozenBecause(
      "the tables that they join stay as fitted",
      having(({ op, param }) => op === "attribute" && (param as { table: string }).table !== edited),
    ),
  ];
}

export const frozenBecause = (reason: string, names: readonly string[]): string[] =>
  names.length > 0 ? [`Frozen until the next training, since ${reason}: ${listed(names.map(quoted))}.`] : [];
