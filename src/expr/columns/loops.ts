// Trees as loops over a chunk. A loop works out one root, with all beneath it that no other root uses, and keeps only its result.

import { Floats } from "../../base/floats.ts";
import { rememberingLast } from "../../base/lazy.ts";
import { sourceOf } from "../program.ts";
import { nodesOf, rowArgs } from "../rewrite.ts";
import type { Column, Expr, Value } from "../tree.ts";
import { isUnboxed } from "../unboxed.ts";
import type { Chunk, ChunkColumn, Coded } from "./chunk.ts";

/** Gives a node's column for a chunk. However often it is asked about one chunk, it does the work once. */
export type Reader<Result = ChunkColumn> = (chunk: Chunk) => Result;

export interface LoopInput {
  readonly isCoded: boolean;
  readonly read: Reader;
}

/** V8 does not optimize a very long function. */
const MOST_NODES = 200;

/** `inputOf` says how to read each node that is not for a loop to work out. */
export function compileLoops(
  roots: readonly Expr[],
  inputOf: (expr: Expr) => LoopInput | undefined,
): (root: Expr) => Reader {
  const argsOf = (expr: Expr) => (inputOf(expr) ? [] : rowArgs(expr));
  const nodes = nodesOf(roots, argsOf);
  const owners = new Map(roots.map((root) => [root, root]));
  const sizes = new Map<Expr, number>();
  for (const expr of nodes.toReversed()) {
    if ((sizes.get(owners.get(expr) as Expr) ?? 0) >= MOST_NODES) owners.set(expr, expr);
    const owner = owners.get(expr) as Expr;
    sizes.set(owner, (sizes.get(owner) ?? 0) + 1);
    for (const arg of argsOf(expr)) owners.set(arg, (owners.get(arg) ?? owner) === owner ? owner : arg);
  }

  const loops = new Map<Expr, LoopInput>();
  const earlier = (expr: Expr) => inputOf(expr) ?? (expr.op === "literal" ? undefined : loops.get(expr));
  for (const expr of nodes)
    if (owners.get(expr) === expr && expr.op !== "literal" && !inputOf(expr))
      loops.set(expr, { isCoded: false, read: compileLoop(expr, earlier) });
  return (root) => earlier(root)?.read ?? compileLoop(root, earlier);
}

type Loop = (length: number, constants: readonly unknown[], arrays: readonly unknown[], out: Column) => void;

function compileLoop(root: Expr, inputOf: (expr: Expr) => LoopInput | undefined): Reader {
  const inputs = nodesOf([root], (expr) => (inputOf(expr) ? [] : rowArgs(expr))).filter(inputOf);
  const bound = inputs.map((expr) => inputOf(expr) as LoopInput);
  const cells = new Map(
    inputs.map((expr, place) => [expr, `x${place}[${bound[place].isCoded ? `k${place}[row]` : "row"}]`]),
  );
  const { statements, nameOf, constants, declarations } = sourceOf([root], (expr) => cells.get(expr));
  const arrays = inputs.map(
    (_, place) => `const x${place} = arrays[${2 * place}], k${place} = arrays[${2 * place + 1}];`,
  );
  const body = `${declarations} ${arrays.join(" ")}
    for (let row = 0; row < length; row++) { ${statements} out[row] = ${nameOf(root)}; }`;
  const loop = new Function("length", "constants", "arrays", "out", body) as Loop;

  const numbers = new Floats();
  const given = new Array<unknown>(2 * bound.length).fill(undefined);
  return rememberingLast((chunk: Chunk) => {
    for (let place = 0; place < bound.length; place++) {
      const column = bound[place].read(chunk) as Coded;
      const { entries, codes } = bound[place].isCoded ? column : { entries: column, codes: undefined };
      given[2 * place] = entries instanceof Floats ? entries.data : entries;
      given[2 * place + 1] = codes;
    }
    const out = isUnboxed(root.kind) ? numbers.first(chunk.length) : new Array<Value>(chunk.length).fill(null);
    loop(chunk.length, constants, given, out);
    return out;
  });
}
