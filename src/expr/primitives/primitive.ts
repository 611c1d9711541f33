import type { Dialect } from "../dialect.ts";
import type { Expr, Value } from "../tree.ts";

/** One operation in both executors. The two must agree on every input, and neither may throw. */
export interface Primitive {
  sql(args: readonly string[], expr: Expr, dialect: Dialect): string;
  /** Gives the function of the arguments' values. As in SQL, a null argument makes the result null without a call. */
  js(expr: Expr): (...values: never[]) => Value;
  /** Unless this is set. */
  readonly takesNull?: true;
}

export type JsPrimitive = Omit<Primitive, "sql">;
