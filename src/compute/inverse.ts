// The sweep operator (Goodnight, 1979), a panel of columns at a time. With D the panel's own square, C the whole panel
// and W = C D⁻¹, one sweep is: A −= W Cᵀ, the panel becomes W, and D becomes −D⁻¹. After all panels A is −A⁻¹.
// A stays symmetric throughout, so only its lower triangle is worked on: n³ / 2 multiplications, all in one kernel.

import { checkpoint, type Run } from "../base/run.ts";
import type { Workspace } from "./workspace.ts";

const PANEL = 96;
const BLOCK_ROWS = 64;

/** Turns a positive definite matrix into the negative of its inverse. `width` is a multiple of 8. */
export async function negateInverse(
  workspace: Workspace,
  matrix: Float32Array,
  width: number,
  run: Run,
): Promise<void> {
  const [panel, strips, scaled] = [0, 1, 2].map(() => workspace.allocate(Float32Array, width * PANEL));
  const pivot = workspace.allocate(Float32Array, PANEL * PANEL);
  const scratch = workspace.allocate(Float32Array, 64 * workspace.threads);
  for (let first = 0; first < width; first += PANEL) {
    await checkpoint(run, { stage: "fitting", done: first, total: width });
    const size = Math.min(PANEL, width - first);
    workspace.run("gatherPanel", width, BLOCK_ROWS, matrix, width, first, size, panel, strips);
    const swept = sweepSquare(Float64Array.from(panel.subarray(first * size, (first + size) * size)), size);
    pivot.set(swept.map((value) => -value));
    workspace.run("multiply", width / 4, BLOCK_ROWS / 4, panel, size, 1, size, pivot, size, scaled, size);
    workspace.run("subtractLower", width / 4, BLOCK_ROWS / 4, matrix, width, size, scaled, strips, scratch);
    scaled.set(swept, first * size);
    workspace.run("scatterPanel", width, BLOCK_ROWS, matrix, width, first, size, scaled);
  }
  workspace.run("mirrorLower", width, BLOCK_ROWS, matrix, width);
}

/** The same, a column at a time and in doubles. */
function sweepSquare(square: Float64Array, size: number): Float64Array {
  for (let k = 0; k < size; k++) {
    const column = square.slice(k * size, (k + 1) * size);
    for (let row = 0; row < size; row++) {
      const scale = column[row] / column[k];
      for (let at = 0; at < size; at++) square[row * size + at] -= scale * column[at];
    }
    for (let at = 0; at < size; at++) square[k * size + at] = square[at * size + k] = column[at] / column[k];
    square[k * size + k] = -1 / column[k];
  }
  return square;
}
