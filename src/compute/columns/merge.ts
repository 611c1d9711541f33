// Sorted runs, merged in pairs until there is one.

import { setImmediate } from "node:timers/promises";

/** Rows by column, to be put in order of key and then of value. `order` is only moved along. */
export interface SortRows {
  readonly keys?: Int32Array;
  readonly values: Float64Array;
  readonly order?: Int32Array;
}

export const sliceRows = ({ keys, values, order }: SortRows, from: number, to: number): SortRows => ({
  keys: keys?.subarray(from, to),
  values: values.subarray(from, to),
  order: order?.subarray(from, to),
});

/** Stable and in place. Each run but the last has `runRows` rows. */
export async function mergeRuns(rows: SortRows, runRows: number, signal: AbortSignal): Promise<void> {
  const { length } = rows.values;
  for (let size = runRows; size < length; size *= 2)
    for (let from = 0; from + size < length; from += 2 * size) {
      mergePair(sliceRows(rows, from, from + 2 * size), size);
      await setImmediate();
      signal.throwIfAborted();
    }
}

/** The first run is copied out, so the merged rows never reach one of the second that is still to be read. */
function mergePair(rows: SortRows, middle: number): void {
  const { keys, values, order } = rows;
  const first = { keys: keys?.slice(0, middle), values: values.slice(0, middle), order: order?.slice(0, middle) };
  for (let left = 0, right = middle, place = 0; left < middle; place++) {
    const isRight = right < values.length && precedes(rows, right, first, left);
    const source = isRight ? rows : first;
    const row = isRight ? right++ : left++;
    values[place] = source.values[row];
    if (keys && source.keys) keys[place] = source.keys[row];
    if (order && source.order) order[place] = source.order[row];
  }
}

function precedes(own: SortRows, row: number, other: SortRows, otherRow: number): boolean {
  const keyGap = own.keys && other.keys ? own.keys[row] - other.keys[otherRow] : 0;
  return keyGap === 0 ? own.values[row] < other.values[otherRow] : keyGap < 0;
}
