import type { Device } from "./workspace.ts";

export const roundUp = (count: number, unit: number): number => Math.ceil(count / unit) * unit;

/** A dense matrix on a device, padded with zeros to what the kernels take: 8 columns and 4 rows at a time. */
export class Matrix {
  readonly rows: number;
  readonly columns: number;
  /** Columns, with the padding. */
  readonly width: number;
  readonly groups: number;
  readonly data: Float32Array;

  constructor(device: Device, rows: number, columns: number) {
    this.rows = rows;
    this.columns = columns;
    this.width = roundUp(columns, 8);
    this.groups = Math.ceil(rows / 4);
    this.data = device.allocate(Float32Array, this.groups * 4 * this.width);
  }

  static from(device: Device, values: Float32Array, columns: number): Matrix {
    const matrix = new Matrix(device, values.length / columns, columns);
    for (let row = 0; row < matrix.rows; row++)
      matrix.row(row).set(values.subarray(row * columns, (row + 1) * columns));
    return matrix;
  }

  /** Gives every element a value, row by row. */
  fill(value: () => number): this {
    for (let row = 0; row < this.rows; row++)
      for (let at = row * this.width; at < row * this.width + this.columns; at++) this.data[at] = value();
    return this;
  }

  row(index: number): Float32Array {
    return this.data.subarray(index * this.width, index * this.width + this.columns);
  }

  /** A copy outside the device, without the padding. */
  toArray(): Float32Array {
    const values = new Float32Array(this.rows * this.columns);
    for (let row = 0; row < this.rows; row++) values.set(this.row(row), row * this.columns);
    return values;
  }
}
