import { type Alike, asInteger, asNumber, coalesce, isNull } from "../../expr/conditions.ts";
import type { Expr, Kind, Numeric } from "../../expr/tree.ts";
import type { Grouped } from "./keys.ts";
import { stats } from "./stats.ts";

/** Puts a constant, or another expression, in place of null. */
export const fillMissing = <K extends Kind>(value: Expr<K>, filler: NoInfer<Alike<K>>): Expr<K> =>
  coalesce(value, filler);

export const fillMean = (value: Numeric, options?: Grouped): Expr<"number"> =>
  coalesce(asNumber(value), stats.mean(value, options));

export const fillMedian = (value: Numeric, options?: Grouped): Expr<"number"> =>
  coalesce(asNumber(value), stats.median(value, options));

/** 1 where the value is null, and otherwise 0. */
export const wasMissing = (value: Expr): Expr<"integer"> => asInteger(isNull(value));
