// Each item's few nearest others, as a sparse matrix of items by items.

import type { Run } from "../base/run.ts";
import type { Best } from "../compute/kernels.ts";
import { roundUp } from "../compute/matrix.ts";
import { buildSparse, compressed, rowsIn, type Sparse } from "../compute/sparse.ts";
import type { Workspace } from "../compute/workspace.ts";

/** Room for a kernel to write them, and the function that reads them out, each item's nearest first. */
export function bestRows(workspace: Workspace, items: number, neighbours: number): { best: Best; read(): Sparse } {
  const k = Math.max(1, Math.min(neighbours, items - 1));
  const indices = workspace.allocate(Int32Array, items * k);
  const values = workspace.allocate(Float32Array, items * k);
  return {
    best: [items, k, workspace.allocate(Float64Array, workspace.threads * (k + 8)), indices, values],
    read: () =>
      buildSparse(items, items * k, (item, add) => {
        for (let at = item * k; at < (item + 1) * k && values[at] !== 0; at++) add(indices[at], values[at]);
      }),
  };
}

export const neighbourBytes = (items: number, neighbours: number): number => 16 * items * Math.min(neighbours, items);

/** Σ (a row's length)²: how many pairs of values share a row. */
export function pairCount({ offsets }: Pick<Sparse, "offsets">): number {
  return offsets.reduce((sum, end, row) => sum + (row > 0 ? (end - offsets[row - 1]) ** 2 : 0), 0);
}

/** The largest of each row of left × right, times a scale for each column. Both matrices are the workspace's. */
export async function nearest(
  workspace: Workspace,
  [left, right]: readonly [Sparse, Sparse],
  columnScales: Float64Array,
  neighbours: number,
  run: Run,
): Promise<Sparse> {
  const items = rowsIn(left);
  const { best, read } = bestRows(workspace, items, neighbours);
  const stride = roundUp(items, 16);
  const sums = workspace.allocate(Float32Array, workspace.threads * stride);
  const scales = workspace.copy(Float32Array.from(columnScales));
  await workspace.runInSteps(
    run,
    "nearestRows",
    items,
    16,
    ...compressed(left),
    ...compressed(right),
    sums,
    stride,
    scales,
    ...best,
  );
  return read();
}
