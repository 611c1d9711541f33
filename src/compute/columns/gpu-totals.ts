// Counts and sums by key on a GPU. Rows go through in tiles, and so do the keys if their totals do not fit.

import type { Scratch } from "./scratch.ts";
import { runShader } from "./shaders.ts";
import { addTo } from "./sums.ts";

/** The sum of so many 32-bit integers is exact in a double. */
const MOST_ROWS = 2 ** 22;
const LEFT_OUT = -1;

/** Without `values`, a key has one cell, its count. With them it has three. They must be 32-bit integers, or NaN. */
export async function totalOnGpu(
  scratch: Scratch,
  signal: AbortSignal,
  keys: Int32Array,
  values: Float64Array | undefined,
  cells: Float64Array,
): Promise<void> {
  const { gpu, capacity } = scratch;
  const width = values ? 3 : 1;
  const keyCount = cells.length / width;
  const keysInTile = Math.min(keyCount, Math.floor(capacity / 2 / width));
  const rowsInTile = Math.min(MOST_ROWS, capacity / 4);
  for (let from = 0; from < keys.length; from += rowsInTile) {
    const rows = Math.min(rowsInTile, keys.length - from);
    const [ownKeys, ownValues, room] = scratch.divide(rows, values ? rows : 0, keysInTile * width);
    ownKeys.set(keys.subarray(from, from + rows));
    if (values) copyIntegers(values.subarray(from, from + rows), ownKeys, ownValues);
    gpu.upload(ownKeys, ownValues);
    for (let firstKey = 0; firstKey < keyCount; firstKey += keysInTile) {
      const count = Math.min(keysInTile, keyCount - firstKey);
      const totals = room.subarray(0, count * width);
      runShader(gpu, "fillSequence", totals.length, 0, totals);
      runShader(gpu, "totalByKey", rows, ownKeys, values ? ownValues : 0, firstKey, count, totals);
      await gpu.download(totals);
      signal.throwIfAborted();
      (values ? addSums : addCounts)(totals, cells.subarray(firstKey * width));
    }
  }
}

function copyIntegers(values: Float64Array, keys: Int32Array, integers: Int32Array): void {
  for (let row = 0; row < values.length; row++) {
    integers[row] = values[row];
    if (Number.isNaN(values[row])) keys[row] = LEFT_OUT;
  }
}

function addCounts(totals: Int32Array, counts: Float64Array): void {
  for (let key = 0; key < totals.length; key++) counts[key] += totals[key];
}

function addSums(totals: Int32Array, cells: Float64Array): void {
  for (let at = 0; at < totals.length; at += 3) {
    if (totals[at] === 0) continue;
    cells[at] += totals[at];
    addTo(cells, at, totals[at + 2] * 2 ** 32 + (totals[at + 1] >>> 0));
  }
}
