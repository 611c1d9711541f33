// The sweep operator (Goodnight, 1979), a panel of columns at a time. With D the panel's own square, C the whole panel
// and W = C D⁻¹, one sweep is: A −= W Cᵀ, the panel becomes W, and D becomes −D⁻¹. After all panels A is −A⁻¹.
// A stays symmetric throughout, so only its lower triangle is worked on: n³ / 2 multiplications, all in one kernel.

import { checkpoint, type Run } from "../base/run.ts";
import type { Device } from "./workspace.ts";

const PANEL = 96;
const BLOCK_ROWS = 64;

/** Turns a positive definite matrix into the negative of its inverse. `width` is a multiple of 8. It takes and leaves the matrix as JavaScript sees it. */
export async function negateInverse(device: Device, matrix: Float32Array, width: number, run: Run): Promise<void> {
  const [panel, strips, scaled] = [0, 1, 2].map(() => device.allocate(Float32Array, width * PANEL));
  const pivot = device.allocate(Float32Array, PANEL * PANEL);
  const scratch = device.allocate(Float32Array, 64 * device.threads);
  device.upload(matrix);
  for (let first = 0; first < width; first += PANEL) {
    await checkpoint(run, { stage: "fitting", done: first, total: width });
    const size = Math.min(PANEL, width - first);
    device.run("gatherPanel", width, BLOCK_ROWS, matrix, width, first, size, panel, strips);
    const [square, scaledSquare] = [panel, scaled].map((rows) => rows.subarray(first * size, (first + size) * size));
    await device.download(square);
    const swept = sweepSquare(Float64Array.from(square), size);
    pivot.set(swept.map((value) => -value));
    device.upload(pivot);
    device.run("multiply", width / 4, BLOCK_ROWS / 4, panel, size, 1, size, pivot, size, scaled, size);
    device.run("subtractLower", width / 4, BLOCK_ROWS / 4, matrix, width, size, scaled, strips, scratch);
    scaledSquare.set(swept);
    device.upload(scaledSquare);
    device.run("scatterPanel", width, BLOCK_ROWS, matrix, width, first, size, scaled);
  }
  device.run("mirrorLower", width, BLOCK_ROWS, matrix, width);
  await device.download(matrix);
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
