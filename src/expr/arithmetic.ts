import { seededRandom } from "../base/random.ts";
import { SCRAMBLE_RANGE } from "./primitives/numbers.ts";
import { type Expr, expectKind, isNumeric, literal, type Numeric, node } from "./tree.ts";

export type Operand = Numeric | number;

export function operand(value: Operand): Numeric {
  return typeof value === "number" ? literal(value, "number") : expectKind(value, isNumeric, "a number");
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

export const exp = (a: Operand): Expr<"number"> => finite(call("exp")(a));
export const sin = (radians: Operand): Expr<"number"> => call("sin")(finite(radians));
export const cos = (radians: Operand): Expr<"number"> => call("cos")(finite(radians));

/** It has the sign of the divisor, so that it goes round a cycle before 0 as it does after. */
export const modulo = infix("modulo");

/** A seeded stand-in for a random whole number, the same on every engine, from a whole number that is not negative. */
export function scramble(whole: Expr<"integer">, seed: number): Expr<"integer"> {
  return node("scramble", "integer", [whole], Math.floor(seededRandom(seed)() * SCRAMBLE_RANGE));
}
