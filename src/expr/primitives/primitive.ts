import type { Dialect } from "../dialect.ts";
import type { Expr, Value } from "../tree.ts";

interface Nulls {
  /** Without it, as in SQL, a null argument makes the result null, and the JavaScript does not run. */
  readonly takesNull?: true;
}

interface Called extends Nulls {
  /** Gives the function of the arguments' values. */
  js(expr: Expr): (...values: never[]) => Value;
}

/** For what costs less than a call. Here a boolean is 0 or 1, and the null of a number or a boolean is NaN. */
interface Inlined extends Nulls {
  /** From the arguments' variables to the source of the result. `constant` gives a name to any other value. */
  source(args: readonly string[], expr: Expr, constant: (value: unknown) => string): string;
}

export type JsPrimitive = Called | Inlined;

/** One operation in SQL and in JavaScript. The two must agree on every input, and neither may throw. */
export type Primitive = JsPrimitive & { sql(args: readonly string[], expr: Expr, dialect: Dialect): string };
