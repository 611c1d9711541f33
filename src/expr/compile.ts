import type { Dialect } from "./dialect.ts";
import { leaves } from "./primitives/leaves.ts";
import { logic } from "./primitives/logic.ts";
import { numbers } from "./primitives/numbers.ts";
import type { Evaluator, Primitive } from "./primitives/primitive.ts";
import { text } from "./primitives/text.ts";
import type { Expr } from "./tree.ts";

const primitives: Readonly<Record<string, Primitive>> = { ...leaves, ...logic, ...numbers, ...text };

export function toSql(expr: Expr, dialect: Dialect): string {
  return primitives[expr.op].sql(
    expr.args.map((arg) => toSql(arg, dialect)),
    expr,
    dialect,
  );
}

export function toEvaluator(expr: Expr): Evaluator {
  return primitives[expr.op].js(expr.args.map(toEvaluator), expr);
}
