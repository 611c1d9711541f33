import { z } from "zod";
import { parseOptions } from "../../base/options.ts";
import { add, divide, finite, multiply, type Operand, subtract } from "../../expr/arithmetic.ts";
import {
  and,
  asInteger,
  asNumber,
  atLeast,
  greater,
  isNull,
  log,
  noLessThan,
  noMoreThan,
  not,
  when,
} from "../../expr/conditions.ts";
import { type Condition, type Expr, inHalves, type Numeric, retyped } from "../../expr/tree.ts";
import { normalScore } from "../nodes.ts";
import { cross, exprField, type Grouped, groupedFields } from "./keys.ts";
import { orOverall, stats } from "./stats.ts";

/** A constant column has no spread to divide by, so it is only shifted. */
const scaled = (shifted: Numeric, spread: Numeric): Expr<"number"> =>
  divide(shifted, when(greater(spread, 0), spread, 1));

/** (x − mean) / deviation */
export function standardize(value: Numeric, options?: Grouped): Expr<"number"> {
  return scaled(subtract(value, stats.mean(value, options)), stats.deviation(value, options));
}

/** (x − min) / (max − min). New values may fall outside 0 to 1. */
export function minMax(value: Numeric, options?: Grouped): Expr<"number"> {
  const min = stats.min(value, options);
  return scaled(subtract(value, min), subtract(stats.max(value, options), min));
}

/** ln(1 + x). Null at −1 and below. */
export const log1p = (value: Numeric): Expr<"number"> => log(add(value, 1));

/** Φ⁻¹((rank − ½) / n), where ties share their mean rank. New values are interpolated, and held at the two ends. */
export const gaussRank = (value: Numeric, options?: Grouped): Expr<"number"> =>
  orOverall(options, (key) => normalScore(finite(value), key && cross(key)));

const bound = z.union([z.number(), exprField<Numeric>()]).optional();

export function clip(value: Numeric, bounds: { readonly min?: Operand; readonly max?: Operand }): Expr<"number"> {
  const inOrder = ({ min, max }: typeof bounds) => typeof min !== "number" || typeof max !== "number" || min <= max;
  const { min, max } = parseOptions(
    z.strictObject({ min: bound, max: bound }).refine(inOrder, "min is above max"),
    bounds,
    "options for clip",
  );
  const raised = min === undefined ? asNumber(value) : noLessThan(value, min);
  return max === undefined ? raised : noMoreThan(raised, max);
}

/** Clips to two quantiles, by default 0.01 and 0.99. */
export function winsorize(
  value: Numeric,
  options: Grouped & { readonly lower?: number; readonly upper?: number } = {},
): Expr<"number"> {
  const fields = z.strictObject({ ...groupedFields, lower: z.number().default(0.01), upper: z.number().default(0.99) });
  const { lower, upper, by } = parseOptions(
    fields.refine((given) => given.lower <= given.upper, "lower is above upper"),
    options,
    "options for winsorize",
  );
  return clip(value, { min: stats.quantile(value, lower, { by }), max: stats.quantile(value, upper, { by }) });
}

/** Clips to the mean ± so many deviations, by default 3. */
export function cutOff(value: Numeric, options: Grouped & { readonly deviations?: number } = {}): Expr<"number"> {
  const { deviations, by } = parseOptions(
    z.strictObject({ ...groupedFields, deviations: z.number().positive().default(3) }),
    options,
    "options for cutOff",
  );
  const mean = stats.mean(value, { by });
  const reach = multiply(stats.deviation(value, { by }), deviations);
  return clip(value, { min: subtract(mean, reach), max: add(mean, reach) });
}

const MOST_BINS = 1000;

/** How many of the tests hold. Null where the value is. */
function countTrue(value: Numeric, tests: readonly Condition[]): Expr<"integer"> {
  return retyped(when(not(isNull(value)), inHalves<Numeric>(tests.map(asInteger), add)), "integer");
}

/** The number of edges at or below the value: 0 below the first edge, 1 from it up to the second, and so on. */
export function bins(value: Numeric, edges: readonly number[]): Expr<"integer"> {
  const rising = z
    .array(z.number())
    .min(1)
    .max(MOST_BINS)
    .refine((all) => all.every((edge, place) => place === 0 || edge > all[place - 1]), "they must rise");
  return countTrue(
    value,
    parseOptions(rising, edges, "edges").map((edge) => atLeast(value, edge)),
  );
}

/** Bins from 0, with edges at the quantiles 1/count, 2/count, … Edges that coincide count once, so ties give fewer bins. */
export function quantileBins(value: Numeric, count: number, options?: Grouped): Expr<"integer"> {
  const length = parseOptions(z.int().min(2).max(MOST_BINS), count, "number of bins");
  const edges = Array.from({ length }, (_, place) => stats.quantile(value, place / count, options));
  return countTrue(
    value,
    edges.slice(1).map((edge, place) => and(greater(edge, edges[place]), atLeast(value, edge))),
  );
}
