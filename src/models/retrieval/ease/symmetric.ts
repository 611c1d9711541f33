// A positive definite matrix in a quarter of its room: Aᵢⱼ = rootᵢ rootⱼ Cᵢⱼ, where the roots are those of its diagonal,
// and C's lower triangle is kept to 16 bits.

import { roundUp } from "../../../compute/matrix.ts";
import type { Workspace } from "../../../compute/workspace.ts";

export type Packed = { roots: Float32Array; triangle: Int16Array; unit: Float32Array };

const BLOCK_ROWS = 32;
const LARGEST_SHORT = 32_767;

/** Packs the negative of the first `side` rows and columns. */
export function packNegated(workspace: Workspace, matrix: Float32Array, width: number, side: number): Packed {
  const roots = new Float32Array(side).map((_, at) => Math.sqrt(-matrix[at * (width + 1)]));
  const scales = workspace.copy(roots.map((root) => 1 / root));
  const largest = workspace.allocate(Float32Array, side);
  workspace.run("findLargest", side, BLOCK_ROWS, matrix, width, scales, largest);
  const unit = Float32Array.of(largest.reduce((most, size) => Math.max(most, size), 0) / LARGEST_SHORT || 1);
  const triangle = workspace.allocate(Int16Array, (side * (side - 1)) / 2);
  workspace.run("packTriangle", side, BLOCK_ROWS, matrix, width, scales, -unit[0], triangle);
  return { roots, triangle: triangle.slice(), unit };
}

/** Gives a function that multiplies the vector, in place, by the matrix. Its time goes by the vector's non-zeros. */
export function multiplier(workspace: Workspace, { roots, triangle, unit }: Packed, vector: Float32Array): () => void {
  const [side, width] = [roots.length, roundUp(roots.length, 8)];
  const matrix = workspace.allocate(Int16Array, side * width);
  // A row is laid out when it is first needed. All of them would take most of the time of a single request's process.
  const isLaidOut = new Uint8Array(side);
  function layOut(row: number): void {
    const start = (row * (row - 1)) / 2;
    matrix.set(triangle.subarray(start, start + row), row * width);
    for (let other = row + 1, at = start + 2 * row; other < side; at += other++)
      matrix[row * width + other] = triangle[at];
    isLaidOut[row] = 1;
  }
  const [sums, ownRoots] = [workspace.allocate(Float32Array, width), workspace.copy(roots)];
  return () => {
    for (let row = 0; row < side; row++) if (vector[row] !== 0 && !isLaidOut[row]) layOut(row);
    workspace.run("scaleByRoots", side, side, vector, ownRoots, sums.fill(0), 0);
    workspace.run("spreadShortRows", side, side, matrix, width, vector, sums);
    workspace.run("scaleByRoots", side, side, vector, ownRoots, sums, unit[0]);
  };
}
