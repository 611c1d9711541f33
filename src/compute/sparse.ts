import type { Workspace } from "./workspace.ts";

/** A matrix in compressed rows: row r has the columns and values at offsets[r] up to offsets[r + 1]. */
export interface Sparse {
  readonly offsets: Int32Array;
  readonly indices: Int32Array;
  readonly values: Float32Array;
}

/** The same matrix by columns, each column's rows in ascending order. */
export function transpose(workspace: Workspace, { offsets, indices, values }: Sparse, columns: number): Sparse {
  const turned = {
    offsets: workspace.allocate(Int32Array, columns + 1),
    indices: workspace.allocate(Int32Array, indices.length),
    values: workspace.allocate(Float32Array, indices.length),
  };
  for (let at = 0; at < indices.length; at++) turned.offsets[indices[at] + 1]++;
  for (let column = 0; column < columns; column++) turned.offsets[column + 1] += turned.offsets[column];
  const next = turned.offsets.slice();
  for (let row = 0; row + 1 < offsets.length; row++) {
    for (let at = offsets[row]; at < offsets[row + 1]; at++) {
      const place = next[indices[at]]++;
      turned.indices[place] = row;
      turned.values[place] = values[at];
    }
  }
  return turned;
}
