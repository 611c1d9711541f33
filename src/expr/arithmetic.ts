import { seededRandom } from "../base/random.ts";
import { SCRAMBLE_RANGE } from "./primitives/numbers.ts";
import { type Expr, literal, type Numeric, node } from "./tree.ts";

export type Operand = Numeric | number;

export function operand(value: Operand): Numeric {
  return typeof value === "number" ? literal(value, "number") : value;
}

const infix =
  (op: string) =>
  (a: Operand, b: Operand): Expr<"number"> =>
    node(op, "number", [operand(a), operand(b)]);
const call =
  (op: string) =>
  (a: Operand): Expr<"number"> =>
    node(op, "number", [operand(a)]);

export const add = infix("add");
export const subtract = infix("subtract");
export const multiply = infix("multiply");
/** Null where the divisor is 0. */
export const divide = infix("divide");
export const floor = call("floor");
export const abs = call("abs");
/** Null in place of NaN or infinity. */
export const finite = call("finite");

/** A seeded stand-in for a random whole number, the same on every engine, from a whole number that is not negative. */
export function scramble(whole: Expr<"integer">, seed: number): Expr<"integer"> {
  return node("scramble", "integer", [whole], Math.floor(seededRandom(seed)() * SCRAMBLE_RANGE));
}
