// Statistics of the training table, as expressions: what the scaling operators are made of, and users' own can be.

import { z } from "zod";
import { parseOptions } from "../../base/options.ts";
import { finite, multiply, subtract } from "../../expr/arithmetic.ts";
import { asInteger, coalesce, isNull, not, sqrt, when } from "../../expr/conditions.ts";
import { type Condition, type Expr, literal, type Numeric } from "../../expr/tree.ts";
import { type StatisticSpec, statistic } from "../nodes.ts";
import { type Grouped, groupedFields, type Key, oneKey } from "./keys.ts";

/** A boolean counts as 0 or 1. */
export type Measure = Numeric | Condition;

/** Integers stay integers, because their sums need no care. */
export const measured = (value: Measure): Numeric =>
  value?.kind === "boolean"
    ? asInteger(value as Condition)
    : value?.kind === "integer"
      ? (value as Numeric)
      : finite(value as Numeric);

function groupOf(options: Grouped = {}): Key | undefined {
  const { by } = parseOptions(z.strictObject(groupedFields), options, "options");
  return by && oneKey(by);
}

/** The group's value where it has one, and otherwise the overall one. */
export function orOverall(options: Grouped | undefined, within: (key?: Key) => Expr<"number">): Expr<"number"> {
  const key = groupOf(options);
  return key ? coalesce(within(key), within()) : within();
}

const summary =
  (spec: StatisticSpec) =>
  (value: Measure, options?: Grouped): Expr<"number"> =>
    orOverall(options, (key) => statistic(spec, "number", measured(value), key));

const quantile = (value: Measure, level: number, options?: Grouped): Expr<"number"> =>
  summary({ of: "quantile", level: parseOptions(z.number().min(0).max(1), level, "quantile level") })(value, options);

/** Each ignores nulls. */
export const stats = {
  /** 0 for a group that training lacked. */
  count(value: Expr, options?: Grouped): Expr<"integer"> {
    return coalesce(
      statistic({ of: "count" }, "integer", when(not(isNull(value)), literal(1, "integer")), groupOf(options)),
      0,
    );
  },
  /** 0 for a group that training lacked. */
  sum: (value: Measure, options?: Grouped): Expr<"number"> =>
    coalesce(statistic({ of: "sum" }, "number", measured(value), groupOf(options)), 0),
  mean: summary({ of: "mean" }),
  min: summary({ of: "min" }),
  max: summary({ of: "max" }),
  /** Interpolated linearly between the two nearest values. */
  quantile,
  median: (value: Measure, options?: Grouped): Expr<"number"> => quantile(value, 0.5, options),
  /** √(Σ (x − mean)² / n) */
  deviation(value: Measure, options?: Grouped): Expr<"number"> {
    return orOverall(options, (key) => {
      const mean = (of: Numeric) => statistic({ of: "mean" }, "number", measured(of), key);
      const gap = subtract(measured(value), mean(measured(value)));
      return sqrt(mean(multiply(gap, gap)));
    });
  },
};
