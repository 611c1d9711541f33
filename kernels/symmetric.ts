// A symmetric matrix with zeros on its diagonal, as 16-bit integers. Stored, it is the rows of its lower triangle, end
// to end. `width` is a multiple of 8.

import { LANES, madd } from "./simd";

function rowStart(triangle: usize, row: usize): usize {
  return triangle + row * (row - 1);
}

/** Each row's largest |matrix[row][column]| × scales[row] × scales[column], left of the diagonal. */
export function findLargest(
  from: usize,
  to: usize,
  _thread: usize,
  matrix: usize,
  width: usize,
  scales: usize,
  out: usize,
): void {
  for (let row = from; row < to; row++) {
    let largest: f32 = 0;
    for (let column: usize = 0; column < row; column++) {
      const size = abs(load<f32>(matrix + (row * width + column) * 4) * load<f32>(scales + column * 4));
      if (size > largest) largest = size;
    }
    store<f32>(out + row * 4, largest * load<f32>(scales + row * 4));
  }
}

/** The same products, with their signs, in steps of `unit`. */
export function packTriangle(
  from: usize,
  to: usize,
  _thread: usize,
  matrix: usize,
  width: usize,
  scales: usize,
  unit: f32,
  triangle: usize,
): void {
  for (let row = from; row < to; row++) {
    const scale = load<f32>(scales + row * 4) / unit;
    for (let column: usize = 0; column < row; column++) {
      const value = load<f32>(matrix + (row * width + column) * 4) * load<f32>(scales + column * 4) * scale;
      store<i16>(rowStart(triangle, row) + column * 2, <i32>nearest(value));
    }
  }
}

/** Both triangles. A block of rows goes column by column, so that both places are written in runs. */
export function unpackTriangle(
  from: usize,
  to: usize,
  _thread: usize,
  triangle: usize,
  width: usize,
  matrix: usize,
): void {
  for (let column: usize = 0; column < to; column++) {
    for (let row = max(from, column + 1); row < to; row++) {
      const value = load<i16>(rowStart(triangle, row) + column * 2);
      store<i16>(matrix + (row * width + column) * 2, value);
      store<i16>(matrix + (column * width + row) * 2, value);
    }
  }
}

/** out += vector × matrix. All rows add to one place, so this takes one block. */
export function spreadShortRows(
  from: usize,
  to: usize,
  _thread: usize,
  matrix: usize,
  width: usize,
  vector: usize,
  out: usize,
): void {
  for (let row = from; row < to; row++) {
    if (load<f32>(vector + row * 4) === 0) continue;
    const scale = v128.load32_splat(vector + row * 4);
    let sum = out;
    for (let at = matrix + row * width * 2; sum < out + width * 4; at += LANES) {
      v128.store(sum, madd(v128.load(sum), scale, f32x4.convert_i32x4_s(v128.load16x4_s(at))));
      v128.store(sum, madd(v128.load(sum, 16), scale, f32x4.convert_i32x4_s(v128.load16x4_s(at, 8))), 16);
      sum += 2 * LANES;
    }
  }
}
