import { divide, finite, multiply } from "./arithmetic.ts";
import { coalesce, sqrt } from "./conditions.ts";
import { type Expr, expectKind, type Numeric, node } from "./tree.ts";

export type Vector = Expr<"number[]">;

export const aVector = (vector: Vector): Vector => expectKind(vector, (kind) => kind === "number[]", "a vector");

/** Σ a × b. Null unless the two are equally long. */
export const dot = (a: Vector, b: Vector): Expr<"number"> => finite(node("dot", "number", [aVector(a), aVector(b)]));

const lengthOf = (vector: Vector): Expr<"number"> => sqrt(dot(vector, vector));

/** From −1 to 1. Null where either vector is null or all zeros, or their lengths differ. */
export const cosine = (a: Vector, b: Vector): Expr<"number"> => divide(dot(a, b), multiply(lengthOf(a), lengthOf(b)));

/** With a length of 1, unless it is all zeros. */
export const unit = (vector: Vector): Vector =>
  node("scale", "number[]", [vector, coalesce(divide(1, lengthOf(vector)), 0)]);

/** Of those that are not null. */
export const meanOfVectors = (vectors: readonly Vector[]): Vector => node("meanVector", "number[]", vectors);

/** A vector of `size`, in which a place that occurs n times has its weight × n / (base + slope × n). */
export function tally(
  places: Expr<"integer[]">,
  weights: Vector,
  size: Expr<"integer">,
  base: Numeric,
  slope: Numeric,
): Vector {
  return node("tally", "number[]", [places, weights, size, base, slope]);
}
