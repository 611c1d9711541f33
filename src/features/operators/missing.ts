import { z } from "zod";
import { parseOptions } from "../../base/options.ts";
import { type Alike, asInteger, asNumber, coalesce, isNull } from "../../expr/conditions.ts";
import { type Expr, isTextual, type Kind, type Numeric, type Textual } from "../../expr/tree.ts";
import { regression } from "../nodes.ts";
import { categorify } from "./categories.ts";
import { exprField, type Grouped } from "./keys.ts";
import { type Measure, measured, stats } from "./stats.ts";

/** Puts a constant, or another expression, in place of null. */
export const fillMissing = <K extends Kind>(value: Expr<K>, filler: NoInfer<Alike<K>>): Expr<K> =>
  coalesce(value, filler);

export const fillMean = (value: Numeric, options?: Grouped): Expr<"number"> =>
  coalesce(asNumber(value), stats.mean(value, options));

export const fillMedian = (value: Numeric, options?: Grouped): Expr<"number"> =>
  coalesce(asNumber(value), stats.median(value, options));

/** Rarer values of a key share one index: there is too little to learn from them. */
const LEAST_COUNT = 5;

/** In place of null, what a model learnt from the rows that have the value makes of the row's `inputs`. */
export function fillByModel(value: Numeric, inputs: readonly (Measure | Textual)[]): Expr<"number"> {
  const given = parseOptions(z.array(exprField<Measure | Textual>()).min(1), inputs, "inputs for fillByModel");
  const categorical = given.map(({ kind, op }) => isTextual(kind) || (op === "category" && kind === "integer"));
  const numbers = given.map((input) =>
    isTextual(input.kind) ? categorify(input as Textual, { minCount: LEAST_COUNT }) : measured(input as Measure),
  );
  const known = asNumber(measured(value));
  return coalesce(known, regression({ categorical }, known, numbers));
}

/** 1 where the value is null, and otherwise 0. */
export const wasMissing = (value: Expr): Expr<"integer"> => asInteger(isNull(value));
