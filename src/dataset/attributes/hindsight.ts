// A catalogue is exported after the log, so a column such as its sales rank knows what the held-out users went on to buy.

import { countAtMost } from "../../base/sorted.ts";
import { wordsOf } from "../../io/kinds.ts";
import type { Attribute } from "./table.ts";

const SALES_NAME =
  /(^|[^a-z])(rank|sales|sold|popularity|bestsellers?|views|clicks|purchases|orders|reviews|ratings|votes|downloads)([^a-z]|$)|salesrank/;
/** The least rank correlation with the log's counts: for a column with such a name, and for any. */
const LEAST = { named: 0.3, any: 0.9 };
const FEWEST_ITEMS = 30;

/** From 0, with ties at their mean. */
function ranksOf(values: readonly number[]): Float64Array {
  const sorted = Float64Array.from(values).sort();
  const negated = sorted.map((value) => -value).reverse();
  return Float64Array.from(
    values,
    (value) => (countAtMost(sorted, value) - 1 + values.length - countAtMost(negated, -value)) / 2,
  );
}

function rankCorrelation(one: readonly number[], other: readonly number[]): number {
  const [a, b] = [one, other].map((values) => ranksOf(values).map((rank) => rank - (values.length - 1) / 2));
  const product = (x: Float64Array, y: Float64Array) => x.reduce((sum, value, place) => sum + value * y[place], 0);
  return product(a, b) / Math.sqrt(product(a, a) * product(b, b));
}

/** `counts` are the events of each of the column's rows. */
export function followsSales({ name, meaning, cells }: Attribute, counts: readonly number[]): boolean {
  const rows = meaning === "number" ? [...cells.keys()].filter((row) => cells[row] !== null && counts[row] > 0) : [];
  if (rows.length < FEWEST_ITEMS) return false;
  const correlation = rankCorrelation(
    rows.map((row) => cells[row] as number),
    rows.map((row) => counts[row]),
  );
  return Math.abs(correlation) >= (SALES_NAME.test(wordsOf(name)) ? LEAST.named : LEAST.any);
}
