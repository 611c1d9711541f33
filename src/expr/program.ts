// Trees as JavaScript. A tree of closures would be simpler, but V8 can inline nothing in it, and runs it several times
// slower. The source holds only numbered variables and JSON: every function and constant is passed in.

import { givesVectors } from "./lists.ts";
import { searchPrimitives, withSearches } from "./lookup.ts";
import { primitives } from "./primitives/all.ts";
import { ELEMENT } from "./primitives/lists.ts";
import type { JsPrimitive } from "./primitives/primitive.ts";
import { meanVector } from "./primitives/vectors.ts";
import { type Exprs, nodesOf, rowArgs } from "./rewrite.ts";
import type { Expr, Row, Scalar, Value } from "./tree.ts";
import { boxing, boxingPresent, nullSource, nullTest, unbox, unboxing } from "./unboxed.ts";

/** Evaluate the nodes that are not primitives, by their op. */
export type OtherPrimitives = Readonly<Record<string, JsPrimitive>>;

/** A function from a row to the trees' values. */
export function toProgram(exprs: Exprs, others: OtherPrimitives = {}): (row: Row) => Record<string, Value> {
  const roots = withSearches(exprs);
  const read = ({ op, kind, param }: Expr) =>
    op === "column" ? unboxing(`row[${JSON.stringify(`${param}`)}]`, kind) : undefined;
  const { statements, nameOf, constants, declarations } = sourceOf(Object.values(roots), read, others);
  const results = Object.entries(roots).map(
    ([name, root]) => `${JSON.stringify(name)}: ${boxing(nameOf(root), root.kind)}`,
  );
  const body = `${declarations} return (row) => { ${statements} return { ${results.join(",\n")} }; };`;
  return new Function("constants", body)(constants);
}

interface Source {
  readonly statements: string;
  /** The variable in which they leave a root. */
  nameOf(root: Expr): string;
  readonly constants: readonly unknown[];
  /** These name the elements of an array `constants`, and must come first. */
  readonly declarations: string;
}

/** The statements for one row. `read` gives the source of each node that is an input. */
export function sourceOf(
  roots: readonly Expr[],
  read: (expr: Expr) => string | undefined,
  others: OtherPrimitives = {},
): Source {
  const constants: unknown[] = [];
  const constant = (value: unknown): string => `c${constants.push(value) - 1}`;
  const argsOf = (expr: Expr) => (read(expr) === undefined ? rowArgs(expr) : []);
  const nodes = nodesOf(roots, argsOf);
  const { top, blockOf, branchesOf } = placeInBlocks(roots, nodes, argsOf);
  const names = new Map<Expr, string>();
  const nameOf = (expr: Expr) => names.get(expr) as string;

  function resultOf(expr: Expr, args: readonly string[]): string {
    const primitive = others[expr.op] ?? BUILT_IN[expr.op];
    const kinds = expr.args.map(({ kind }) => kind);
    const boxed = args.map((arg, place) => (primitive.takesNull ? boxing : boxingPresent)(arg, kinds[place]));
    const value =
      "source" in primitive
        ? primitive.source(args, expr, constant)
        : unboxing(`${constant(primitive.js(expr))}(${boxed})`, expr.kind);
    const mayBeNull = (place: number) => expr.args[place].op !== "literal" || expr.args[place].param === null;
    const tests = args.flatMap((arg, place) => (mayBeNull(place) ? nullTest(arg, kinds[place]) : []));
    return primitive.takesNull || tests.length === 0
      ? value
      : `${tests.join(" || ")} ? ${nullSource(expr.kind)} : ${value}`;
  }

  function statementOf(expr: Expr, name: string): string {
    const input = read(expr);
    if (input !== undefined) return `const ${name} = ${input};`;
    const args = rowArgs(expr).map(nameOf);
    const branches = branchesOf
      .get(expr)
      ?.map((block, place) => `{ ${block.statements} ${name} = ${args[place + 1]}; }`);
    if (!branches) return `const ${name} = ${resultOf(expr, args)};`;
    if (expr.op === "when") return `let ${name}; if (${args[0]} === 1) ${branches.join(" else ")}`;
    return `let ${name} = ${args[0]}; if (${nullTest(name, expr.kind)}) ${branches[0]}`;
  }

  for (const [place, expr] of nodes.entries()) {
    const isLiteral = expr.op === "literal";
    names.set(expr, isLiteral ? constant(unbox(expr.param as Value, expr.kind)) : `v${place}`);
    if (!isLiteral) (blockOf.get(expr) as Block).statements += `${statementOf(expr, nameOf(expr))}\n`;
  }
  const declarations = constants
    .map((value, place) => `const c${place} = ${typeof value === "number" ? "+" : ""}constants[${place}];`)
    .join(" ");
  return { statements: top.statements, nameOf, constants, declarations };
}

interface Block {
  readonly outer?: Block;
  readonly depth: number;
  statements: string;
}

function commonBlock(a: Block, b: Block): Block {
  if (a === b) return a;
  return a.depth > b.depth ? commonBlock(a.outer as Block, b) : commonBlock(a, b.outer as Block);
}

/** Each node goes in the innermost block that holds all its uses, so a branch that is not taken costs nothing. */
function placeInBlocks(roots: readonly Expr[], nodes: readonly Expr[], argsOf: (expr: Expr) => readonly Expr[]) {
  const top: Block = { depth: 0, statements: "" };
  const blockOf = new Map(roots.map((root) => [root, top]));
  const branchesOf = new Map<Expr, Block[]>();
  for (const expr of nodes.toReversed()) {
    const own = blockOf.get(expr) as Block;
    const args = argsOf(expr);
    if (expr.op === "when" || expr.op === "coalesce")
      branchesOf.set(
        expr,
        args.slice(1).map(() => ({ outer: own, depth: own.depth + 1, statements: "" })),
      );
    for (const [place, arg] of args.entries()) {
      const used = branchesOf.get(expr)?.[place - 1] ?? own;
      blockOf.set(arg, commonBlock(blockOf.get(arg) ?? used, used));
    }
  }
  return { top, blockOf, branchesOf };
}

const each: JsPrimitive = {
  js(expr) {
    const program = toProgram({ body: expr.args[1] });
    const map = (list: readonly Scalar[]) => list.map((element) => program({ [ELEMENT]: element }).body);
    return givesVectors(expr) ? (list) => meanVector(map(list) as number[][]) : (list) => map(list) as Scalar[];
  },
};

const BUILT_IN: OtherPrimitives = { ...primitives, ...searchPrimitives, each };
