import { groupBy, numbering } from "../../base/grouping.ts";
import type { Run } from "../../base/run.ts";
import type { Expr } from "../../expr/tree.ts";
import type { Fitted, Relation } from "../execute/relation.ts";
import type { LearnedSpec } from "../nodes.ts";
import { groupedBy, idOf } from "../nodes.ts";
import { learn } from "./learners.ts";
import { fitRegression } from "./regression.ts";

/** Fits nodes that have nothing unfitted beneath them. Gives each one's result by its id. */
export async function fitStatistics(
  relation: Relation,
  nodes: readonly Expr[],
  run: Run,
): Promise<Map<number, Fitted>> {
  const summaries = nodes.filter(({ op }) => op !== "regression" && op !== "learned");
  const results = await relation.summarize(summaries);
  for (const expr of nodes)
    if (expr.op === "regression") results.set(idOf(expr), await fitRegression(relation, expr, run));

  const numberOf = numbering<Expr>();
  const learnerOf = (expr: Expr) =>
    JSON.stringify([(expr.param as LearnedSpec).learner, groupedBy(expr).map(numberOf)]);
  const learned = nodes.filter(({ op }) => op === "learned");
  for (const members of groupBy(learned, learnerOf).values()) {
    const resultOf = await learn(relation, members[0], run);
    for (const expr of members) results.set(idOf(expr), ([key]) => resultOf(expr, key));
  }
  return results;
}
