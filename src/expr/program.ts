// Trees as one JavaScript function. A tree of closures would be simpler, but V8 can inline nothing in it, and runs it
// several times slower. The source holds only numbered variables and JSON: every function and constant is passed in.

import { givesVectors } from "./lists.ts";
import { lookupPrimitive } from "./lookup.ts";
import { primitives } from "./primitives/all.ts";
import { ELEMENT } from "./primitives/lists.ts";
import type { JsPrimitive } from "./primitives/primitive.ts";
import { meanVector } from "./primitives/vectors.ts";
import { type Exprs, nodesOf, rowArgs, sharedNodes } from "./rewrite.ts";
import type { Expr, Row, Scalar, Value } from "./tree.ts";

/** `others` evaluates the nodes that are not primitives. */
export function toProgram(
  exprs: Exprs,
  others: Readonly<Record<string, JsPrimitive>> = {},
): (row: Row) => Record<string, Value> {
  const constants: unknown[] = [];
  const constant = (value: unknown): string => `c${constants.push(value) - 1}`;
  const variables: string[] = [];
  const variable = (): string => variables[variables.push(`v${variables.length}`) - 1];

  function sourceOf(expr: Expr, args: readonly string[]): string {
    // These two skip the work of the branch that is not taken.
    if (expr.op === "when") return `(${args[0]} ? ${args[1]} : ${args[2]})`;
    if (expr.op === "coalesce") return `(${args[0]} ?? ${args[1]})`;
    if (expr.op === "column") return `(row[${JSON.stringify(`${expr.param}`)}] ?? null)`;
    if (expr.op === "literal") return constant(expr.param);
    const primitive =
      expr.op === "each"
        ? eachPrimitive
        : expr.op === "lookup"
          ? lookupPrimitive
          : (others[expr.op] ?? primitives[expr.op]);
    const call = constant(primitive.js(expr));
    if (primitive.takesNull) return `${call}(${args})`;
    const values = args.map(variable);
    return `(${args.map((arg, place) => `(${values[place]} = ${arg}) === null`).join(" || ")} ? null : ${call}(${values}))`;
  }

  const shared = sharedNodes(exprs);
  const sources = new Map<Expr, string>();
  const statements: string[] = [];
  for (const expr of nodesOf(exprs, rowArgs)) {
    const source = sourceOf(
      expr,
      rowArgs(expr).map((arg) => sources.get(arg) as string),
    );
    const name = shared.has(expr) && variable();
    if (name) statements.push(`${name} = ${source};`);
    sources.set(expr, name || source);
  }
  const results = Object.entries(exprs).map(([name, expr]) => `${JSON.stringify(name)}: ${sources.get(expr)}`);
  const body = `let ${["_", ...variables]}; ${statements.join("\n")} return { ${results.join(",\n")} };`;
  return new Function(
    "constants",
    `const [${constants.map((_, place) => `c${place}`)}] = constants; return (row) => { ${body} };`,
  )(constants);
}

const eachPrimitive: JsPrimitive = {
  js(each) {
    const program = toProgram({ body: each.args[1] });
    const map = (list: readonly Scalar[]) => list.map((element) => program({ [ELEMENT]: element }).body);
    return givesVectors(each) ? (list) => meanVector(map(list) as number[][]) : (list) => map(list) as Scalar[];
  },
};
