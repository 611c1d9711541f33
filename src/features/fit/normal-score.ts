// The curve behind gaussRank: from each value to the normal quantile of its mid-rank, straight between knots.

import { add, multiply, subtract } from "../../expr/arithmetic.ts";
import { lookup } from "../../expr/lookup.ts";
import type { Batch } from "../../expr/tree.ts";
import { type Expr, type Numeric, type Value, valueAt } from "../../expr/tree.ts";

/**
 * Of the values whose log-odds of rank fall in one cell of this width, only the first and last are knots. That keeps
 * every value of up to 800 rows, at most some thousands of any number, and every score within 0.007.
 */
export const CELL = 0.01;

/** The knots are each a `key`, a `value` and its `share` of the key's rows, in order of value within each key. */
export function curveThrough(knots: Batch, { args: [key] }: Expr): (args: readonly Expr[]) => Expr {
  const xs = knots.columns.value as Float64Array;
  const zs = (knots.columns.share as Float64Array).map(normalQuantile);
  const keyAt = (knot: number) => (knot >= 0 && knot < knots.length ? valueAt(knots.columns.key, knot) : undefined);

  const pieces: { key: Value; start: number; x: number; z: number; slope: number }[] = [];
  for (let knot = 0; knot < knots.length; knot++) {
    const piece = { key: keyAt(knot) as Value, x: xs[knot], z: zs[knot] };
    if (keyAt(knot - 1) !== piece.key) pieces.push({ ...piece, start: -Number.MAX_VALUE, slope: 0 });
    const slope = (zs[knot + 1] - zs[knot]) / (xs[knot + 1] - xs[knot]);
    pieces.push({
      ...piece,
      start: xs[knot],
      slope: keyAt(knot + 1) === piece.key && Number.isFinite(slope) ? slope : 0,
    });
  }
  const numbers = (name: "start" | "x" | "z" | "slope") => Float64Array.from(pieces, (piece) => piece[name]);
  const curve = {
    schema: { key: key.kind, start: "number", x: "number", z: "number", slope: "number" } as const,
    rows: {
      length: pieces.length,
      columns: {
        key: pieces.map((piece) => piece.key),
        start: numbers("start"),
        x: numbers("x"),
        z: numbers("z"),
        slope: numbers("slope"),
      },
    },
  };
  return ([group, x]) => {
    const part = (name: string) => lookup<"number">(curve, name, group, x as Numeric);
    return add(part("z"), multiply(part("slope"), subtract(x as Numeric, part("x"))));
  };
}

/** Solves Φ(z) = p by Newton's method, with Φ(z) = ½ + φ(z) (z + z³/3 + z⁵/(3·5) + …). From 0 it never overshoots. */
function normalQuantile(p: number): number {
  let z = 0;
  for (let round = 0, step = 1; round < 50 && Math.abs(step) > 1e-8; round++) {
    let series = 0;
    for (let term = z, odd = 3; series + term !== series; term *= (z * z) / odd, odd += 2) series += term;
    step = (p - 0.5) * Math.sqrt(2 * Math.PI) * Math.exp((z * z) / 2) - series;
    z += step;
  }
  return z;
}
