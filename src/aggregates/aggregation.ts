// What a history computes, as plain data.

import type { Aggregate } from "./functions/aggregate.ts";
import { count } from "./functions/count.ts";
import { decay } from "./functions/decay.ts";
import { distinct } from "./functions/distinct.ts";
import { recent } from "./functions/recent.ts";
import { summary } from "./functions/summary.ts";

export type AggregateSpec =
  | { readonly name: "count" | "summary" | "distinct" }
  | { readonly name: "recent"; readonly k: number }
  | { readonly name: "decay"; readonly halfLife: number; readonly dailyCap?: number };

/** Read at t, it covers [t − offset − length, t − offset), with the start rounded down to a whole step. */
export interface Window {
  /** All time if absent. */
  readonly length?: number;
  readonly offset: number;
  readonly step?: number;
  /** Also covers the rows at t that come before the reading row. Only for a count over all time, in a state of its own. */
  readonly ties?: true;
}

/** One aggregate of one column of values, over one window. */
export interface Aggregation {
  readonly aggregate: AggregateSpec;
  readonly window: Window;
  readonly column: number;
}

export function aggregateOf(spec: AggregateSpec): Aggregate<unknown> {
  if (spec.name === "recent") return recent(spec.k);
  if (spec.name === "decay") return decay(spec.halfLife, spec.dailyCap);
  return { count, summary, distinct }[spec.name];
}
