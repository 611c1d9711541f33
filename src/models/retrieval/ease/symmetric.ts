// A positive definite matrix in a quarter of its room: Aᵢⱼ = rootᵢ rootⱼ Cᵢⱼ, where the roots are those of its diagonal,
// and C's lower triangle is kept to 16 bits.

import { roundUp } from "../../../compute/matrix.ts";
import type { Workspace } from "../../../compute/workspace.ts";

export type Packed = { roots: Float32Array; triangle: Int16Array; unit: Float32Array };

const BLOCK_ROWS = 32;
const LARGEST_SHORT = 32_767;
const MANY_ROWS = 300;

const startOf = (row: number): number => (row * (row - 1)) / 2;

/** Packs the negative of the first `side` rows and columns. */
export function packNegated(workspace: Workspace, matrix: Float32Array, width: number, side: number): Packed {
  const roots = new Float32Array(side).map((_, at) => Math.sqrt(-matrix[at * (width + 1)]));
  const scales = workspace.copy(roots.map((root) => 1 / root));
  const largest = workspace.allocate(Float32Array, side);
  workspace.run("findLargest", side, BLOCK_ROWS, matrix, width, scales, largest);
  const unit = Float32Array.of(largest.reduce((most, size) => Math.max(most, size), 0) / LARGEST_SHORT || 1);
  const triangle = workspace.allocate(Int16Array, startOf(side));
  workspace.run("packTriangle", side, BLOCK_ROWS, matrix, width, scales, -unit[0], triangle);
  return { roots, triangle: triangle.slice(), unit };
}

/** Gives a function that multiplies the vector, in place, by the matrix. Its time goes by the vector's non-zeros. */
export function multiplier(workspace: Workspace, { roots, triangle, unit }: Packed, vector: Float32Array): () => void {
  const side = roots.length;
  const width = roundUp(roots.length, 8);
  const matrix = workspace.allocate(Int16Array, side * width);
  // A row is laid out when it is first needed. All of them would take most of the time of a single request's process.
  const isLaidOut = new Uint8Array(side);
  let needed = 0;
  function layOut(wanted: number): void {
    // Half of a row is a column of the triangle. Once many are needed, its neighbours in the cache line come along.
    const count = ++needed < MANY_ROWS ? 1 : BLOCK_ROWS;
    const first = wanted - (wanted % count);
    const end = Math.min(first + count, side);
    for (let other = first + 1, start = startOf(other); other < side; start += other++)
      for (let row = first; row < end && row < other; row++) matrix[row * width + other] = triangle[start + row];
    for (let row = first; row < end; row++) matrix.set(triangle.subarray(startOf(row), startOf(row + 1)), row * width);
    isLaidOut.fill(1, first, end);
  }
  const sums = workspace.allocate(Float32Array, width);
  const ownRoots = workspace.copy(roots);
  return () => {
    for (let row = 0; row < side; row++) if (vector[row] !== 0 && !isLaidOut[row]) layOut(row);
    workspace.run("scaleByRoots", side, side, vector, ownRoots, sums.fill(0), 0);
    workspace.run("spreadShortRows", side, side, matrix, width, vector, sums);
    workspace.run("scaleByRoots", side, side, vector, ownRoots, sums, unit[0]);
  };
}
