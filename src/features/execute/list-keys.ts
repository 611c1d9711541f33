// A row whose key is a list stands for one row for each element, and its result is the mean of theirs.

import type { Column, Scalar, Value } from "../../expr/tree.ts";

/** Each list's distinct elements, but for null, each with the row that it is of. */
export function elementsOf(lists: Column): { elements: Value[]; owners: Int32Array } {
  const elements: Value[] = [];
  const owners: number[] = [];
  for (let row = 0; row < lists.length; row++) {
    const list = (lists[row] ?? []) as readonly Scalar[];
    for (let place = 0; place < list.length; place++) {
      if (list[place] === null || list.indexOf(list[place]) < place) continue;
      elements.push(list[place]);
      owners.push(row);
    }
  }
  return { elements, owners: new Int32Array(owners) };
}

/** Fills `means`. The `owners` are in order. Nulls are left out, and a row with nothing else gets null. */
export function meansByOwner(values: Float64Array, owners: Int32Array, means: Float64Array): Float64Array {
  for (let row = 0, at = 0; row < means.length; row++) {
    let sum = 0;
    let count = 0;
    for (; at < owners.length && owners[at] === row; at++) {
      if (Number.isNaN(values[at])) continue;
      sum += values[at];
      count++;
    }
    means[row] = sum / count;
  }
  return means;
}
