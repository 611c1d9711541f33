import { type Operand, operand } from "./arithmetic.ts";
import { type Condition, type Expr, type Kind, literal, node, type Value } from "./tree.ts";

/** A constant takes the kind of the expression that it stands beside. */
function beside<K extends Kind>(expr: Expr<K>, other: Expr<K> | Value): Expr<K> {
  return typeof other === "object" && other !== null ? other : literal(other, expr.kind);
}

export const equal = <K extends Kind>(a: Expr<K>, b: Expr<K> | Value): Condition =>
  node("equal", "boolean", [a, beside(a, b)]);
export const less = (a: Operand, b: Operand): Condition => node("less", "boolean", [operand(a), operand(b)]);
export const greater = (a: Operand, b: Operand): Condition => less(b, a);
export const atLeast = (a: Operand, b: Operand): Condition => not(less(a, b));
export const atMost = (a: Operand, b: Operand): Condition => not(less(b, a));

export const and = (first: Condition, ...rest: Condition[]): Condition => node("and", "boolean", [first, ...rest]);
export const or = (first: Condition, ...rest: Condition[]): Condition => node("or", "boolean", [first, ...rest]);
export const not = (test: Condition): Condition => node("not", "boolean", [test]);
export const isNull = (value: Expr): Condition => node("isNull", "boolean", [value]);

/** `yes` where the test is true; `no` where it is false or null. */
export function when<K extends Kind>(test: Condition, yes: Expr<K>, no: Expr<K> | Value = null): Expr<K> {
  return node("when", yes.kind, [test, yes, beside(yes, no)]);
}

export function coalesce<K extends Kind>(value: Expr<K>, otherwise: Expr<K> | Value): Expr<K> {
  return node("coalesce", value.kind, [value, beside(value, otherwise)]);
}
