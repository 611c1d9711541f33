import { mapValues } from "../base/grouping.ts";
import type { Dialect } from "./dialect.ts";
import { lookupEvaluator } from "./lookup.ts";
import { calendar } from "./primitives/calendar.ts";
import { leaves } from "./primitives/leaves.ts";
import { lists } from "./primitives/lists.ts";
import { logic } from "./primitives/logic.ts";
import { numbers } from "./primitives/numbers.ts";
import type { Evaluator, Primitive } from "./primitives/primitive.ts";
import { text } from "./primitives/text.ts";
import { type Exprs, nodesOf, rewrite, sharedNodes } from "./rewrite.ts";
import { type Expr, literal, type Row, type Value } from "./tree.ts";

const primitives: Readonly<Record<string, Primitive>> = {
  ...leaves,
  ...logic,
  ...numbers,
  ...text,
  ...lists,
  ...calendar,
};

export function toSql(expr: Expr, dialect: Dialect): string {
  return primitives[expr.op].sql(
    expr.args.map((arg) => toSql(arg, dialect)),
    expr,
    dialect,
  );
}

/**
 * Functions of a row. A node that several share is worked out once for each row object, so a row must not be changed
 * between calls. `others` evaluates the nodes that are not primitives.
 */
export function toEvaluators(
  exprs: Exprs,
  others: Readonly<Record<string, Primitive["js"]>> = {},
): Record<string, Evaluator> {
  const shared = sharedNodes(exprs);
  const made = new Map<Expr, Evaluator>();
  const evaluatorOf = (expr: Expr) => made.get(expr) as Evaluator;
  for (const expr of nodesOf(exprs)) {
    const make = expr.op === "lookup" ? lookupEvaluator : (others[expr.op] ?? primitives[expr.op].js);
    const evaluate = make(expr.args.map(evaluatorOf), expr);
    made.set(expr, shared.has(expr) ? oncePerRow(evaluate) : evaluate);
  }
  return mapValues(exprs, evaluatorOf);
}

export const toEvaluator = (expr: Expr): Evaluator => toEvaluators({ expr }).expr;

function oncePerRow(evaluate: Evaluator): Evaluator {
  let last: Row | undefined;
  let value: Value = null;
  return (row) => {
    if (row !== last) {
      value = evaluate(row);
      last = row;
    }
    return value;
  };
}

/** Works out what no row can change, and drops the branches that can never be taken. */
export function simplify(exprs: Exprs): Exprs {
  return rewrite(exprs, (expr) => {
    const { op, args, kind } = expr;
    if (op === "when" && args[0].op === "literal") return args[args[0].param ? 1 : 2];
    const constant = op in primitives && args.length > 0 && args.every((arg) => arg.op === "literal");
    return constant ? literal(toEvaluator(expr)({}), kind) : undefined;
  });
}
