import type { Dialect } from "../dialect.ts";
import type { Expr, Row, Value } from "../tree.ts";

export type Evaluator = (row: Row) => Value;

/** One operation in both executors. The two must agree on every input, null included, and neither may throw. */
export interface Primitive {
  sql(args: readonly string[], expr: Expr, dialect: Dialect): string;
  js(args: readonly Evaluator[], expr: Expr): Evaluator;
}

/** Lifts a function of one value to one that gives null for null, as SQL does. */
export function unary<A extends Value>([first]: readonly Evaluator[], apply: (a: A) => Value): Evaluator {
  return (row) => {
    const a = first(row);
    return a === null ? null : apply(a as A);
  };
}

/** Lifts a function of two values to one that gives null if either is null. */
export function binary<A extends Value>(
  [first, second]: readonly Evaluator[],
  apply: (a: A, b: A) => Value,
): Evaluator {
  return (row) => {
    const a = first(row);
    const b = second(row);
    return a === null || b === null ? null : apply(a as A, b as A);
  };
}
