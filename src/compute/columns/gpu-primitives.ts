import type { Run } from "../../base/run.ts";
import { sortOnGpu } from "./gpu-sort.ts";
import { totalOnGpu } from "./gpu-totals.ts";
import { type SortRows, sliceRows } from "./merge.ts";
import { type ColumnPrimitives, cpuPrimitives } from "./primitives.ts";
import type { SharedGpu } from "./shared-gpu.ts";

/** Every call brings back a total for each key, so it should have many more rows than there are keys. */
const BATCH_VALUES = 2 ** 25;

export function gpuPrimitives(shared: SharedGpu, run: Run): Required<ColumnPrimitives> {
  async function total(keys: Int32Array, values: Float64Array | undefined, cells: Float64Array): Promise<void> {
    if (keys.length > 0) await shared.use(run, (scratch) => totalOnGpu(scratch, run.signal, keys, values, cells));
  }

  async function sort(rows: SortRows): Promise<void> {
    if (rows.values.length > 1) await shared.use(run, (scratch) => sortOnGpu(scratch, run.signal, rows));
  }

  return {
    batchValues: BATCH_VALUES,
    countByKey: (keys, counts) => total(keys, undefined, counts),
    // Sums of integers are exact, so it does not show which device took which rows.
    sumByKey: (keys, values, cells) => (fitInWords(values) ? total : cpuPrimitives.sumByKey)(keys, values, cells),
    sort: (values, order) => sort({ values, order }),
    sortSegments: (values, starts) => sort({ values, keys: starts.length > 2 ? segmentOfEach(starts) : undefined }),
    async orderByKeyAndTime(keys, times) {
      const rows = timedRows(keys, times);
      await sort(rows);
      return rows.order;
    },
  };
}

function fitInWords(values: Float64Array): boolean {
  for (let row = 0; row < values.length; row++)
    if ((values[row] | 0) !== values[row] && !Number.isNaN(values[row])) return false;
  return true;
}

function segmentOfEach(starts: Float64Array): Int32Array {
  const segments = new Int32Array(starts[starts.length - 1]);
  for (let key = 0; key + 1 < starts.length; key++) segments.fill(key, starts[key], starts[key + 1]);
  return segments;
}

function timedRows(keys: Int32Array, times: Float64Array): Required<SortRows> {
  const { length } = keys;
  const rows = { keys: new Int32Array(length), values: new Float64Array(length), order: new Int32Array(length) };
  let count = 0;
  for (let row = 0; row < length; row++) {
    if (Number.isNaN(times[row])) continue;
    rows.keys[count] = keys[row];
    rows.values[count] = times[row] + 0;
    rows.order[count++] = row;
  }
  return sliceRows(rows, 0, count) as Required<SortRows>;
}
