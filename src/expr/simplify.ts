import { primitives } from "./primitives/all.ts";
import { toProgram } from "./program.ts";
import { type Exprs, rewrite } from "./rewrite.ts";
import { literal } from "./tree.ts";

/** Works out what no row can change, and drops the branches that can never be taken. */
export function simplify(exprs: Exprs): Exprs {
  return rewrite(exprs, (expr) => {
    const { op, args, kind } = expr;
    if (op === "when" && args[0].op === "literal") return args[args[0].param ? 1 : 2];
    if (op === "coalesce" && args[0].op === "literal") return args[args[0].param === null ? 1 : 0];
    const constant = (op in primitives || op === "each") && args.every((arg) => arg.op === "literal");
    return constant ? literal(toProgram({ expr })({}).expr, kind) : undefined;
  });
}
