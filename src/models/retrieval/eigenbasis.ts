import { RecsmithError } from "../../base/errors.ts";
import { eigensolver } from "../../compute/eigen.ts";
import { Matrix, roundUp } from "../../compute/matrix.ts";
import type { Workspace } from "../../compute/workspace.ts";

/** Partial sums are kept per block and added in order, so their number must not depend on the threads. */
const GRAMIAN_BLOCKS = 32;
const ROTATION_BLOCK = 256;

/** Gives the function from a matrix of so many columns to matrixᵀ × matrix. */
export function gramianOf(workspace: Workspace, columns: number): (matrix: Matrix) => number[][] {
  const width = roundUp(columns, 8);
  const partials = workspace.allocate(Float32Array, GRAMIAN_BLOCKS * width * width);
  return ({ groups, data }) => {
    const blockSize = Math.ceil(groups / GRAMIAN_BLOCKS);
    const blocks = Math.ceil(groups / blockSize);
    workspace.run("gramian", groups, blockSize, data, width, blockSize, partials);
    const gramian = Array.from({ length: columns }, () => new Array<number>(columns));
    for (let row = 0; row < columns; row++) {
      for (let column = 0; column <= row; column++) {
        let sum = 0;
        for (let block = 0; block < blocks; block++) sum += partials[(block * width + row) * width + column];
        gramian[row][column] = gramian[column][row] = sum;
      }
    }
    return gramian;
  };
}

/**
 * Gives a function that turns `fixed` and the `others` by one rotation, which leaves all their dot products as they were,
 * so that fixedᵀ × fixed becomes diagonal. The function returns that diagonal.
 */
export function eigenbasis(workspace: Workspace, columns: number): (fixed: Matrix, ...others: Matrix[]) => number[] {
  const decompose = eigensolver(workspace, columns);
  const rotation = new Matrix(workspace, roundUp(columns, 8), columns);
  const { width } = rotation;
  const multiply = gramianOf(workspace, columns);
  const scratch = workspace.allocate(Float32Array, workspace.threads * 4 * width);

  return (fixed, ...others) => {
    const gramian = multiply(fixed);

    if (!gramian.every((row) => row.every(Number.isFinite)))
      throw new RecsmithError("The factors overflowed. Lower the confidence or raise the shrinkage.");
    const { values, vectors } = decompose(gramian);
    for (let row = 0; row < columns; row++)
      for (let column = 0; column < columns; column++) rotation.data[row * width + column] = vectors[column][row];
    for (const { groups, data } of [fixed, ...others])
      workspace.run("rotateRows", groups, ROTATION_BLOCK, data, width, rotation.data, scratch);
    return values;
  };
}
