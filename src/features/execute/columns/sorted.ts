// A value's ranks within each key: quantiles, and the knots of a normal score.

import { Floats } from "../../../base/floats.ts";
import { countAtMost } from "../../../base/sorted.ts";
import { numbersOf } from "../../../expr/columns/chunk.ts";
import type { Batch, Column, Expr, Value } from "../../../expr/tree.ts";
import { valueAt } from "../../../expr/tree.ts";
import { CELL } from "../../fit/normal-score.ts";
import type { GatheredChunk, Rows } from "./rows.ts";
import { gather } from "./rows.ts";

/** Key k's values, without nulls and in order, are from starts[k] up to starts[k + 1]. */
export interface SortedValues {
  readonly values: Float64Array;
  readonly starts: Float64Array;
}

/** `counts` are from an earlier pass over the same rows, which gave the keys the same codes. */
export async function sortByKey(rows: Rows, key: Expr, value: Expr, counts: Float64Array): Promise<SortedValues> {
  const starts = new Float64Array(counts.length + 1);
  for (let code = 0; code < counts.length; code++) starts[code + 1] = starts[code] + counts[code];
  const values = new Float64Array(starts[counts.length]);
  const next = Uint32Array.from(starts);
  const room = new Floats();
  function add({ codedOf, columnOf }: GatheredChunk): void {
    const { codes } = codedOf(key);
    const given = numbersOf(columnOf(value), room);
    for (let row = 0; row < codes.length; row++)
      if (!Number.isNaN(given[row])) values[next[codes[row]]++] = given[row] + 0;
  }
  await gather(rows, [{ coded: [key], inputs: [value], add }]);
  await rows.primitives.sortSegments(values, starts);
  return { values, starts };
}

/** Interpolated linearly between the two nearest values. */
export function quantilesOf({ values, starts }: SortedValues, level: number): Float64Array {
  return starts.subarray(1).map((end, code) => {
    const start = starts[code];
    if (end === start) return Number.NaN;
    const rank = level * (end - start - 1);
    const below = values[start + Math.floor(rank)];
    const above = values[start + Math.ceil(rank)];
    const between = below + (above / 2 - below / 2) * (2 * (rank - Math.floor(rank)));
    // A rank that rounding has left just off a whole number must not put its value in another bin.
    const nearest = values[start + Math.round(rank)];
    return Math.abs(between - nearest) <= Math.abs(nearest) * 1e-14 ? nearest : between;
  });
}

/** As `curveThrough` takes them. */
export function knotsOf({ values, starts }: SortedValues, keys: Column): Batch {
  const knots = { key: [] as Value[], value: new Floats(), share: new Floats() };
  for (let code = 0; code < keys.length; code++) {
    const start = starts[code];
    const end = starts[code + 1];
    // Equal values share their mean rank.
    const shareAt = (place: number) => {
      const first = countBelow(values, values[place], start, end);
      return ((first + countAtMost(values, values[place], start, end)) / 2 - start) / (end - start);
    };
    const cellAt = (place: number) => Math.floor(Math.log(shareAt(place) / (1 - shareAt(place))) / CELL);
    for (let first = start; first < end; ) {
      const cell = cellAt(first);
      const last = firstPlace((place) => cellAt(place) > cell, first + 1, end) - 1;
      for (const place of values[last] > values[first] ? [first, last] : [first]) {
        knots.key.push(valueAt(keys, code));
        knots.value.push(values[place]);
        knots.share.push(shareAt(place));
      }
      first = last + 1;
    }
  }
  return {
    length: knots.key.length,
    columns: { key: knots.key, value: knots.value.view(), share: knots.share.view() },
  };
}

const countBelow = (values: Float64Array, limit: number, from: number, to: number): number =>
  firstPlace((place) => values[place] >= limit, from, to);

/** The first place that passes a test which all later ones pass too, or else `to`. */
function firstPlace(test: (place: number) => boolean, from: number, to: number): number {
  let low = from;
  let high = to;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (test(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
