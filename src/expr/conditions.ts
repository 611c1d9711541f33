import { UsageError } from "../base/errors.ts";
import { abs, floor, type Operand, operand } from "./arithmetic.ts";
import {
  type Condition,
  type Expr,
  expectKind,
  isList,
  isNumeric,
  isTextual,
  type Kind,
  literal,
  type Numeric,
  node,
  retyped,
  type Scalar,
} from "./tree.ts";

/** What may stand beside an expression of this kind: another of its family, or a constant. */
export type Alike<K extends Kind> =
  | null
  | (K extends "id" | "text"
      ? Expr<"id" | "text"> | string
      : K extends "number" | "integer" | "time"
        ? Operand
        : K extends "boolean"
          ? Condition | boolean
          : Expr<K>);

const isExpr = (value: unknown): value is Expr => typeof value === "object" && value !== null && "op" in value;

function constantKind(value: Scalar, beside: Kind = "number"): Kind {
  if (value === null) return beside;
  if (typeof value === "object")
    throw new UsageError("Expected an expression or a constant. For a time, give milliseconds, as Date.parse does.");
  if (typeof value === "number") return isNumeric(beside) && Number.isSafeInteger(value) ? beside : "number";
  return typeof value === "string" ? "text" : "boolean";
}

/** Both under one kind. Numbers of different kinds meet as `number`; text and numbers do not meet. */
function unify(first: Expr | Scalar, second: Expr | Scalar): [Expr, Expr] {
  if (first === undefined || second === undefined)
    throw new UsageError("Expected an expression or a constant, but got undefined.");
  const a = isExpr(first)
    ? first
    : literal(first, constantKind(first, isExpr(second) ? second.kind : constantKind(second)));
  const b = isExpr(second) ? second : literal(second, constantKind(second, a.kind));
  if (a.kind === b.kind || (isTextual(a.kind) && isTextual(b.kind))) return [a, b];
  if (isNumeric(a.kind) && isNumeric(b.kind)) return [retyped(a, "number"), retyped(b, "number")];
  throw new UsageError(`A value of kind ${a.kind} cannot stand beside one of kind ${b.kind}.`);
}

const condition = (test: Condition): Condition => expectKind(test, (kind) => kind === "boolean", "a condition");

export function equal<K extends Kind>(a: Expr<K>, b: NoInfer<Alike<K>>): Condition {
  return node(
    "equal",
    "boolean",
    unify(a, b).map((side) => expectKind(side, (kind) => !isList(kind), "a single value")),
  );
}
export const less = (a: Operand, b: Operand): Condition => node("less", "boolean", [operand(a), operand(b)]);
export const greater = (a: Operand, b: Operand): Condition => less(b, a);
export const atLeast = (a: Operand, b: Operand): Condition => not(less(a, b));
export const atMost = (a: Operand, b: Operand): Condition => not(less(b, a));

export const and = (...tests: [Condition, ...Condition[]]): Condition => node("and", "boolean", tests.map(condition));
export const or = (...tests: [Condition, ...Condition[]]): Condition => node("or", "boolean", tests.map(condition));
export const not = (test: Condition): Condition => node("not", "boolean", [condition(test)]);
export const isNull = (value: Expr): Condition =>
  node("isNull", "boolean", [expectKind(value, () => true, "an expression")]);

/** `yes` where the test is true; `no` where it is false or null. */
export function when<K extends Kind>(test: Condition, yes: Expr<K>, no?: NoInfer<Alike<K>>): Expr<K>;
export function when(test: Condition, yes: number, no?: Alike<"number">): Expr<"number">;
export function when(test: Condition, yes: string, no?: Alike<"text">): Expr<"text">;
export function when(test: Condition, yes: Expr | Scalar, no: Expr | Scalar = null): Expr {
  const branches = unify(yes, no);
  return node("when", branches[0].kind, [condition(test), ...branches]);
}

export function coalesce<K extends Kind>(value: Expr<K>, otherwise: NoInfer<Alike<K>>): Expr<K> {
  const both = unify(value, otherwise);
  return node("coalesce", both[0].kind as K, both);
}

/** The larger of the two, or null if the first is. */
export const noLessThan = (a: Operand, bound: Operand): Expr<"number"> =>
  when(less(a, bound), asNumber(bound), asNumber(a));
/** The smaller of the two, or null if the first is. */
export const noMoreThan = (a: Operand, bound: Operand): Expr<"number"> =>
  when(less(bound, a), asNumber(bound), asNumber(a));

/** True is 1 and false is 0. A number is rounded down, and is null past 2⁵³. */
export function asInteger(value: Condition | Numeric): Expr<"integer"> {
  if (value?.kind !== "boolean") return retyped(when(less(abs(value), 2 ** 53), floor(value)), "integer");
  return retyped(value, "integer");
}

export function asNumber(value: Operand | Condition): Expr<"number"> {
  const number = isExpr(value) && value.kind === "boolean" ? asInteger(value as Condition) : operand(value as Operand);
  return number.kind === "number" ? (number as Expr<"number">) : retyped(number, "number");
}

/** The natural logarithm. Null at 0 and below. */
export const log = (a: Operand): Expr<"number"> => node("ln", "number", [when(greater(a, 0), operand(a))]);
/** Null below 0. */
export const sqrt = (a: Operand): Expr<"number"> => node("sqrt", "number", [when(atLeast(a, 0), operand(a))]);
