import { range } from "../base/grouping.ts";
import { roundUp } from "./matrix.ts";
import type { Workspace } from "./workspace.ts";

/** The values are ascending. The vectors are valid until the next decomposition. */
export interface Eigenpairs {
  readonly values: number[];
  readonly vectors: readonly Float64Array[];
}

/** Gives the function that decomposes a positive semidefinite matrix of this size, whose numbers are all finite. */
export function eigensolver(
  workspace: Workspace,
  size: number,
): (matrix: readonly (readonly number[])[]) => Eigenpairs {
  const width = roundUp(size, 2);
  const [rows, vectors] = [0, 1].map(() => workspace.allocate(Float64Array, width * size));
  const values = workspace.allocate(Float64Array, size);
  const room = workspace.allocate(Float64Array, 2 * width);
  return (matrix) => {
    vectors.fill(0);
    for (const [row, own] of matrix.entries()) {
      rows.set(own, width * row);
      vectors[row * (width + 1)] = 1;
    }
    workspace.run("diagonalize", size, size, rows, width, vectors, values, room);
    const order = [...range(size)].sort((a, b) => values[a] - values[b]);
    return {
      values: order.map((row) => Math.max(values[row], 0)),
      vectors: order.map((row) => vectors.subarray(row * width, row * width + size)),
    };
  };
}
