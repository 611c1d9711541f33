// Steps of inverting a symmetric matrix in its lower triangle: src/compute/inverse.ts has the method. A panel is the
// `size` columns from `first`, for every row. `width` and `size` are multiples of 8.

import { multiplyTile } from "./dense";
import { LANES } from "./simd";

function lowerPlace(matrix: usize, width: usize, row: usize, column: usize): usize {
  return matrix + (max(row, column) * width + min(row, column)) * 4;
}

/** Copies the panel out twice: row by row, and transposed in strips of 8 rows, as `subtractLower` reads it. */
export function gatherPanel(
  from: usize,
  to: usize,
  _thread: usize,
  matrix: usize,
  width: usize,
  first: usize,
  size: usize,
  panel: usize,
  strips: usize,
): void {
  for (let column: usize = 0; column < size; column++) {
    for (let row = from; row < to; row++) {
      const value = load<f32>(inline.always(lowerPlace(matrix, width, row, first + column)));
      store<f32>(panel + (row * size + column) * 4, value);
      store<f32>(strips + ((row & ~7) * size + column * 8 + (row & 7)) * 4, value);
    }
  }
}

export function scatterPanel(
  from: usize,
  to: usize,
  _thread: usize,
  matrix: usize,
  width: usize,
  first: usize,
  size: usize,
  panel: usize,
): void {
  for (let column: usize = 0; column < size; column++) {
    // Within the panel's own rows, only the lower triangle is written, so that no two threads meet.
    for (let row = from; row < to; row++) {
      if (row >= first && row < first + column) continue;
      store<f32>(
        inline.always(lowerPlace(matrix, width, row, first + column)),
        load<f32>(panel + (row * size + column) * 4),
      );
    }
  }
}

/** matrix −= left × stripsᵀ, in the lower triangle. Counts groups of 4 rows from the bottom, so the longest go first. */
export function subtractLower(
  from: usize,
  to: usize,
  thread: usize,
  matrix: usize,
  width: usize,
  size: usize,
  left: usize,
  strips: usize,
  scratch: usize,
): void {
  const tile = scratch + thread * 256;
  const bottom = width - 4 * from;
  for (let column: usize = 0; column < bottom; column += 8) {
    for (let row = max(width - 4 * to, column); row < bottom; row += 4) {
      multiplyTile(left + row * size * 4, size * 4, 4, size, strips + column * size * 4, 2 * LANES, tile, 2 * LANES);
      for (let part: usize = 0; part < 8; part++) {
        const at = matrix + ((row + (part >> 1)) * width + column) * 4 + (part & 1) * LANES;
        v128.store(at, f32x4.sub(v128.load(at), v128.load(tile + part * LANES)));
      }
    }
  }
}

/** Copies the lower triangle to the upper. */
export function mirrorLower(from: usize, to: usize, _thread: usize, matrix: usize, width: usize): void {
  for (let column = from + 1; column < width; column++) {
    for (let row = from; row < min(to, column); row++) {
      store<f32>(matrix + (row * width + column) * 4, load<f32>(matrix + (column * width + row) * 4));
    }
  }
}
