// A symmetric matrix with zeros on its diagonal, as 16-bit integers. Stored, it is the rows of its lower triangle, end
// to end. `width` is a multiple of 8.

import { madd } from "./simd";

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

function shortsAt(at: usize): v128 {
  return f32x4.convert_i32x4_s(v128.load16x4_s(at));
}

/** The first row from `row` on whose weight is not 0, or else `to`. */
function nextWeighed(vector: usize, row: usize, to: usize): usize {
  while (row < to && load<f32>(vector + row * 4) === 0) row++;
  return min(row, to);
}

/**
 * out += vector × matrix. All rows add to one place, so this takes one block. Four rows go in each pass, which keeps
 * four reads from memory under way. Past the last, the first is taken again with no weight.
 */
export function spreadShortRows(
  from: usize,
  to: usize,
  _thread: usize,
  matrix: usize,
  width: usize,
  vector: usize,
  out: usize,
): void {
  for (let a = nextWeighed(vector, from, to); a < to; ) {
    const b = nextWeighed(vector, a + 1, to);
    const c = nextWeighed(vector, b + 1, to);
    const d = nextWeighed(vector, c + 1, to);
    const scaleA = v128.load32_splat(vector + a * 4);
    const scaleB = f32x4.splat(b < to ? load<f32>(vector + b * 4) : 0);
    const scaleC = f32x4.splat(c < to ? load<f32>(vector + c * 4) : 0);
    const scaleD = f32x4.splat(d < to ? load<f32>(vector + d * 4) : 0);
    const rowA = matrix + a * width * 2;
    const rowB = matrix + (b < to ? b : a) * width * 2;
    const rowC = matrix + (c < to ? c : a) * width * 2;
    const rowD = matrix + (d < to ? d : a) * width * 2;
    for (let at: usize = 0; at < width * 2; at += 8) {
      let sum = madd(v128.load(out + 2 * at), scaleA, shortsAt(rowA + at));
      sum = madd(sum, scaleB, shortsAt(rowB + at));
      sum = madd(sum, scaleC, shortsAt(rowC + at));
      v128.store(out + 2 * at, madd(sum, scaleD, shortsAt(rowD + at)));
    }
    a = nextWeighed(vector, d + 1, to);
  }
}

/** vector = roots × (vector + unit × sums), for each element. */
export function scaleByRoots(
  from: usize,
  to: usize,
  _thread: usize,
  vector: usize,
  roots: usize,
  sums: usize,
  unit: f64,
): void {
  for (let at = from * 4; at < to * 4; at += 4)
    store<f32>(
      vector + at,
      f32(f64(load<f32>(roots + at)) * (f64(load<f32>(vector + at)) + unit * f64(load<f32>(sums + at)))),
    );
}

/** vector × scales, for each element. */
export function scaleEach(from: usize, to: usize, _thread: usize, vector: usize, scales: usize): void {
  for (let at = from * 4; at < to * 4; at += 4)
    store<f32>(vector + at, load<f32>(vector + at) * load<f32>(scales + at));
}
