// The steps of the column executor that a GPU can take over. Both devices give the very same results.

import { RadixSorter } from "../../base/radix-sort.ts";
import { addToEach } from "./sums.ts";

export interface ColumnPrimitives {
  /** There if a call has a cost of its own: about how many values, in all the columns of a pass, to collect for one. */
  readonly batchValues?: number;
  /** Adds 1 to each row's key's count. */
  countByKey(keys: Int32Array, counts: Float64Array): Promise<void>;
  /** Adds each row's integer, unless it is NaN, to its key's sum. The cells are as in sums.ts. */
  sumByKey(keys: Int32Array, values: Float64Array, cells: Float64Array): Promise<void>;
  /** Stable and in place. No value may be NaN or −0. `order` is moved along with them. */
  sort(values: Float64Array, order: Int32Array): Promise<void>;
  /** Sorts each segment, from starts[k] up to starts[k + 1], by itself. */
  sortSegments(values: Float64Array, starts: Float64Array): Promise<void>;
  /** The rows that have a time, by key, time and place. Absent where a sweep's own threads do that sooner, in their caches. */
  orderByKeyAndTime?(keys: Int32Array, times: Float64Array): Promise<Int32Array>;
}

export const cpuPrimitives: ColumnPrimitives = {
  async countByKey(keys, counts) {
    for (let row = 0; row < keys.length; row++) counts[keys[row]]++;
  },
  async sumByKey(keys, values, cells) {
    addToEach(cells, keys, values);
  },
  async sort(values, order) {
    new RadixSorter().sort(values, order);
  },
  async sortSegments(values, starts) {
    const sorter = new RadixSorter();
    for (let key = 0; key + 1 < starts.length; key++)
      if (starts[key + 1] - starts[key] > 1) sorter.sort(values.subarray(starts[key], starts[key + 1]));
  },
};
