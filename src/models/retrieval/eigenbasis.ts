import { RecsmithError } from "../../base/errors.ts";
import { eigensolver } from "../../compute/eigen.ts";
import { Matrix, roundUp } from "../../compute/matrix.ts";
import type { Device } from "../../compute/workspace.ts";

/** Partial sums are kept per block and added in order, so their number must not depend on the threads. */
const GRAMIAN_BLOCKS = 32;
const ROTATION_BLOCK = 256;

/** matrixᵀ × matrix, for matrices of so many columns. */
export class Gramian {
  readonly #device: Device;
  readonly #columns: number;
  readonly #partials: Float32Array;

  constructor(device: Device, columns: number) {
    this.#device = device;
    this.#columns = columns;
    this.#partials = device.allocate(Float32Array, GRAMIAN_BLOCKS * roundUp(columns, 8) ** 2);
  }

  /** Gives the blocks' sums, which `total` takes once they are downloaded. */
  start({ groups, data, width }: Matrix): Float32Array {
    const blockSize = Math.ceil(groups / GRAMIAN_BLOCKS);
    const blocks = Math.ceil(groups / blockSize) || 0;
    this.#device.run("gramian", blocks, 1, data, width, groups, blockSize, this.#partials);
    return this.#partials.subarray(0, blocks * width * width);
  }

  total(partials: Float32Array): number[][] {
    const columns = this.#columns;
    const width = roundUp(columns, 8);
    const gramian = Array.from({ length: columns }, () => new Array<number>(columns));
    for (let row = 0; row < columns; row++) {
      for (let column = 0; column <= row; column++) {
        let sum = 0;
        for (let at = row * width + column; at < partials.length; at += width * width) sum += partials[at];
        gramian[row][column] = gramian[column][row] = sum;
      }
    }
    return gramian;
  }
}

/**
 * Gives a function that turns `fixed` and the `others` by one rotation, which leaves all their dot products as they were,
 * so that fixedᵀ × fixed becomes diagonal. The function returns that diagonal.
 */
export function eigenbasis(device: Device, columns: number): (fixed: Matrix, ...others: Matrix[]) => Promise<number[]> {
  const decompose = eigensolver(device.host, columns);
  const rotation = new Matrix(device, roundUp(columns, 8), columns);
  const { width } = rotation;
  const products = new Gramian(device, columns);
  const scratch = device.allocate(Float32Array, device.threads * 4 * width);

  return async (fixed, ...others) => {
    const partials = products.start(fixed);
    await device.download(partials);
    const gramian = products.total(partials);
    if (!gramian.every((row) => row.every(Number.isFinite)))
      throw new RecsmithError("The factors overflowed. Lower the confidence or raise the shrinkage.");
    const { values, vectors } = decompose(gramian);
    for (let row = 0; row < columns; row++)
      for (let column = 0; column < columns; column++) rotation.data[row * width + column] = vectors[column][row];
    device.upload(rotation.data);
    for (const { groups, data } of [fixed, ...others])
      device.run("rotateRows", groups, ROTATION_BLOCK, data, width, rotation.data, scratch);
    return values;
  };
}
