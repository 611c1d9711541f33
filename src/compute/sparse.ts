import type { Run } from "../base/run.ts";
import type { Compressed } from "./kernels.ts";
import { roundUp } from "./matrix.ts";
import type { Device, InputsOf } from "./workspace.ts";

/** A matrix in compressed rows: row r has the columns and values at offsets[r] up to offsets[r + 1]. */
export type Sparse = {
  readonly offsets: Int32Array;
  readonly indices: Int32Array;
  readonly values: Float32Array;
};

export const rowsIn = ({ offsets }: Pick<Sparse, "offsets">): number => offsets.length - 1;

/** As kernels take it. */
export const compressed = ({ offsets, indices, values }: Sparse): Compressed => [offsets, indices, values];

/** For a kernel that goes through the matrix in tiles. */
export const entriesOfRows =
  ({ offsets, indices, values }: Sparse): InputsOf =>
  (from, to) =>
    [indices, values].map((all) => all.subarray(offsets[from], offsets[to]));

export const copySparse = (device: Device, { offsets, indices, values }: Sparse): Sparse => ({
  offsets: device.copy(offsets),
  indices: device.copy(indices),
  values: device.copy(values),
});

/** Changes the values in place. */
export function rescale(matrix: Sparse, change: (value: number, row: number, column: number) => number): Sparse {
  const { offsets, indices, values } = matrix;
  for (let row = 0; row + 1 < offsets.length; row++)
    for (let at = offsets[row]; at < offsets[row + 1]; at++) values[at] = change(values[at], row, indices[at]);
  return matrix;
}

/** Σ value^power for each column. With a power of 0, how many values it has. */
export function columnSums({ indices, values }: Sparse, columns: number, power: 0 | 1 | 2 = 1): Float64Array {
  const sums = new Float64Array(columns);
  for (let at = 0; at < indices.length; at++)
    sums[indices[at]] += power === 0 ? 1 : power === 1 ? values[at] : values[at] * values[at];
  return sums;
}

/** A matrix of `rows` rows, from a function that is called for each in turn and adds its values, `most` at most in all. */
export function buildSparse(
  rows: number,
  most: number,
  fill: (row: number, add: (column: number, value: number) => void) => void,
): Sparse {
  const offsets = new Int32Array(rows + 1);
  const indices = new Int32Array(most);
  const values = new Float32Array(most);
  let count = 0;
  const add = (column: number, value: number) => {
    indices[count] = column;
    values[count++] = value;
  };
  for (let row = 0; row < rows; row++) {
    fill(row, add);
    offsets[row + 1] = count;
  }
  return { offsets, indices: indices.subarray(0, count), values: values.subarray(0, count) };
}

/** The same matrix by columns, each column's rows in ascending order. */
export function transpose(device: Device, { offsets, indices, values }: Sparse, columns: number): Sparse {
  const turned = {
    offsets: device.allocate(Int32Array, columns + 1),
    indices: device.allocate(Int32Array, indices.length),
    values: device.allocate(Float32Array, indices.length),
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

/** left × right as a dense square, padded to a `width` that kernels take. Both matrices are the device's. */
export async function squareProduct(
  device: Device,
  left: Sparse,
  right: Sparse,
  run: Run,
): Promise<{ square: Float32Array; width: number }> {
  const width = roundUp(rowsIn(left), 8);
  const square = device.allocate(Float32Array, width * width);
  await device.runInSteps(
    run,
    "addSparseProduct",
    rowsIn(left),
    16,
    ...compressed(left),
    ...compressed(right),
    square,
    width,
  );
  await device.download(square);
  return { square, width };
}
