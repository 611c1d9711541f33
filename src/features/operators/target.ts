import { z } from "zod";
import { parseOptions } from "../../base/options.ts";
import { divide, modulo } from "../../expr/arithmetic.ts";
import { equal, not, when } from "../../expr/conditions.ts";
import type { Expr, Numeric } from "../../expr/tree.ts";
import { draw, isTrainingRow, statistic } from "../nodes.ts";
import { rate, smoothed, smoothingField, type Windowed } from "./history.ts";
import { exprField, type Keys, oneKey } from "./keys.ts";
import { type Measure, measured } from "./stats.ts";

interface Smoothed {
  /** How many rows' weight the prior has. Default 20. */
  readonly smoothing?: number;
}

interface ByFolds extends Smoothed {
  /** Default 5. */
  readonly folds?: number;
  /** Rows that share this, such as a session, share a fold. */
  readonly group?: Keys;
}

type ByTime = Smoothed & Omit<Windowed, "by">;

const byFolds = z.strictObject({
  smoothing: smoothingField,
  folds: z.int().min(2).max(20).default(5),
  group: exprField<Keys>().optional(),
});

/**
 * (sum + smoothing × prior) / (n + smoothing) of the label, over rows with this key. With `at`, over the labels known
 * before the row. Otherwise over the training rows; for a training row, over those of the other folds, the prior too.
 */
export function targetEncode(keys: Keys, label: Measure, options: ByFolds | ByTime = {}): Expr<"number"> {
  if ("at" in options || "knownAt" in options) return rate(label, { ...(options as ByTime), by: keys });
  const { smoothing, folds, group } = parseOptions(byFolds, options, "options for targetEncode");
  const key = oneKey(keys);
  const encode = (labels: Numeric) => {
    const total = (of: "sum" | "count", by?: Expr) => statistic({ of }, "number", labels, by);
    return smoothed(total("sum", key), total("count", key), divide(total("sum"), total("count")), smoothing);
  };
  const fold = modulo(draw(group && oneKey(group)), folds);
  const known = measured(label);
  const outOfFold = (held: number): Expr<"number"> => {
    const others = encode(when(not(equal(fold, held)), known));
    return held === 0 ? others : when(equal(fold, held), others, outOfFold(held - 1));
  };
  return when(isTrainingRow, outOfFold(folds - 1), encode(known));
}
