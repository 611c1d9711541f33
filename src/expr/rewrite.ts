// Walking and rewriting trees. Operators reuse their arguments, so trees are really graphs, and each node is met once.

import { mapValues, numbering } from "../base/grouping.ts";
import type { Expr } from "./tree.ts";

export type Exprs = Readonly<Record<string, Expr>>;

/** Every node, each after its arguments. `argsOf` can keep the walk out of some of them. */
export function nodesOf(roots: Exprs | readonly Expr[], argsOf = (expr: Expr): readonly Expr[] => expr.args): Expr[] {
  const met = new Set<Expr>();
  const visit = (expr: Expr): void => {
    if (met.has(expr)) return;
    argsOf(expr).forEach(visit);
    met.add(expr);
  };
  Object.values(roots).forEach(visit);
  return [...met];
}

/** The body of an `each` is about elements, not rows, so it is dealt with as a whole. */
export const rowArgs = ({ op, args }: Expr): readonly Expr[] => (op === "each" ? args.slice(0, 1) : args);

/** The nodes that pass the test or have one beneath them that does. */
export function tainted(roots: Exprs | readonly Expr[], test: (expr: Expr) => boolean): Set<Expr> {
  const found = new Set<Expr>();
  for (const expr of nodesOf(roots)) if (test(expr) || expr.args.some((arg) => found.has(arg))) found.add(expr);
  return found;
}

/** The nodes that pass the test and have none beneath them that does. */
export function innermost(roots: Exprs, test: (expr: Expr) => boolean): Expr[] {
  const found = tainted(roots, test);
  return [...found].filter((expr) => !expr.args.some((arg) => found.has(arg)));
}

/** The nodes, leaves aside, that are used more than once. */
export function sharedNodes(roots: Exprs): Set<Expr> {
  const uses = [...Object.values(roots), ...nodesOf(roots).flatMap(({ args }) => args)];
  const met = new Set<Expr>();
  return new Set(uses.filter((expr) => expr.args.length > 0 && met.size === met.add(expr).size));
}

/**
 * Rebuilds trees from the leaves up. `change` gets each node with its new arguments, and the node as it was, and may
 * give a replacement. In the result, nodes that are alike are one object.
 */
export function rewrite(roots: Exprs, change: (expr: Expr, original: Expr) => Expr | undefined): Exprs {
  return intern(rebuild(roots, (expr, original) => change(expr, original) ?? expr));
}

export function intern(roots: Exprs): Exprs {
  const numberOf = numbering<unknown>();
  const known = new Map<string, Expr>();
  return rebuild(roots, (expr) => {
    const identity = JSON.stringify([expr.op, expr.kind, expr.args.map(numberOf), expr.param, numberOf(expr.table)]);
    if (!known.has(identity)) known.set(identity, expr);
    return known.get(identity) as Expr;
  });
}

function rebuild(roots: Exprs, change: (expr: Expr, original: Expr) => Expr): Exprs {
  const built = new Map<Expr, Expr>();
  const newer = (expr: Expr) => built.get(expr) as Expr;
  for (const expr of nodesOf(roots)) built.set(expr, change({ ...expr, args: expr.args.map(newer) }, expr));
  return mapValues(roots, newer);
}
