// Exact search for the rows with the highest dot products, without working most of them out.
//
// Each row v is also kept in bytes c, with v = step × c + e, and the vector u in 16 bits. Their product in integers is
// within |u| × (|e| + ROUNDING × |v|) of u·v, and only a row that could then reach the bar gets its true product.
// Bytes lie in tiles of 16 rows, two columns at a time, so that each row adds up in a lane of its own.

import { dot4, LANES, madd } from "./simd";

const TILE: usize = 16;
/** The most that 1,024 products with a byte can be added up for in 32 bits. */
const SHORT: f32 = 16000;
/** Covers the vector's own rounding, √1024 / (2 × SHORT), and that of floats. */
const ROUNDING: f32 = 0.002;

export function measureRows(from: usize, to: usize, _thread: usize, matrix: usize, width: usize, norms: usize): void {
  for (let row = from; row < to; row++) {
    const v = matrix + row * width * 4;
    store<f32>(norms + row * 4, sqrt(product(v, v, width)));
  }
}

/** Fills each place of `codes`, `steps` and `slacks` from the row that `order` names. */
export function encodeRows(
  from: usize,
  to: usize,
  _thread: usize,
  matrix: usize,
  width: usize,
  order: usize,
  codes: usize,
  steps: usize,
  slacks: usize,
): void {
  for (let place = from; place < to; place++) {
    const v = matrix + <usize>load<u32>(order + place * 4) * width * 4;
    const step = max<f32>(largest(v, width) / 127, f32.MIN_NORMAL_VALUE);
    const out = codes + (place / TILE) * TILE * width + (place % TILE) * 2;
    let error: f64 = 0;
    for (let column: usize = 0; column < width; column++) {
      const value = load<f32>(v + column * 4);
      const code = nearest(value / step);
      store<i8>(out + (column / 2) * 2 * TILE + (column % 2), <i8>code);
      error += <f64>(value - code * step) * <f64>(value - code * step);
    }
    store<f32>(steps + place * 4, step);
    store<f32>(slacks + place * 4, <f32>sqrt(error) + ROUNDING * sqrt(product(v, v, width)));
  }
}

/** Writes the vector in 16 bits, and its step and its length to `sizes`. */
export function encodeVector(
  _from: usize,
  _to: usize,
  _thread: usize,
  vector: usize,
  width: usize,
  shorts: usize,
  sizes: usize,
): void {
  const step = max<f32>(largest(vector, width) / SHORT, f32.MIN_NORMAL_VALUE);
  for (let column: usize = 0; column < width; column++)
    store<i16>(shorts + column * 2, <i16>nearest(load<f32>(vector + column * 4) / step));
  store<f32>(sizes, step);
  store<f32>(sizes, sqrt(product(vector, vector, width)), 4);
}

/** Of `to` tiles from `first` on, lists the rows whose product reaches the bar in `found`, after their number, and notes it in `scores`. */
export function searchTiles(
  _from: usize,
  to: usize,
  _thread: usize,
  first: usize,
  bar: f32,
  matrix: usize,
  width: usize,
  order: usize,
  codes: usize,
  steps: usize,
  slacks: usize,
  vector: usize,
  shorts: usize,
  sizes: usize,
  scores: usize,
  found: usize,
): void {
  let count: usize = 0;
  for (let tile = first; tile < first + to; tile++) {
    let a = i32x4.splat(0);
    let b = a;
    let c = a;
    let d = a;
    let at = codes + tile * TILE * width;
    for (let pair = shorts; pair < shorts + width * 2; pair += 8, at += 4 * TILE) {
      const one = v128.load32_splat(pair);
      const next = v128.load32_splat(pair, 4);
      a = i32x4.add(a, twoPairs(one, v128.load8x8_s(at), next, v128.load8x8_s(at, 32)));
      b = i32x4.add(b, twoPairs(one, v128.load8x8_s(at, 8), next, v128.load8x8_s(at, 40)));
      c = i32x4.add(c, twoPairs(one, v128.load8x8_s(at, 16), next, v128.load8x8_s(at, 48)));
      d = i32x4.add(d, twoPairs(one, v128.load8x8_s(at, 24), next, v128.load8x8_s(at, 56)));
    }
    const own = tile * TILE * 4;
    let hopeful =
      inline.always(mayReach(a, bar, steps + own, slacks + own, sizes)) |
      (inline.always(mayReach(b, bar, steps + own + LANES, slacks + own + LANES, sizes)) << 4) |
      (inline.always(mayReach(c, bar, steps + own + 2 * LANES, slacks + own + 2 * LANES, sizes)) << 8) |
      (inline.always(mayReach(d, bar, steps + own + 3 * LANES, slacks + own + 3 * LANES, sizes)) << 12);
    for (; hopeful !== 0; hopeful &= hopeful - 1) {
      const row = <usize>load<u32>(order + own + <usize>ctz(hopeful) * 4);
      const score = product(vector, matrix + row * width * 4, width);
      if (score < bar) continue;
      store<f32>(scores + row * 4, score);
      count++;
      store<u32>(found + count * 4, <u32>row);
    }
  }
  store<u32>(found, <u32>count);
}

/** scores[row] = matrix[row] · vector, to the last bit as `dotRows` has it. */
export function dotRow(
  _from: usize,
  _to: usize,
  _thread: usize,
  row: usize,
  matrix: usize,
  width: usize,
  vector: usize,
  scores: usize,
): void {
  store<f32>(scores + row * 4, product(vector, matrix + row * width * 4, width));
}

function twoPairs(one: v128, codes: v128, next: v128, nextCodes: v128): v128 {
  return i32x4.add(i32x4.dot_i16x8_s(one, codes), i32x4.dot_i16x8_s(next, nextCodes));
}

/** A bit for each of four rows. A row that only pads a tile has a slack of NaN, and so never may. */
function mayReach(sums: v128, bar: f32, steps: usize, slacks: usize, sizes: usize): i32 {
  const estimate = f32x4.mul(f32x4.mul(f32x4.convert_i32x4_s(sums), v128.load32_splat(sizes)), v128.load(steps));
  return i32x4.bitmask(f32x4.ge(madd(estimate, v128.load(slacks), v128.load32_splat(sizes, 4)), f32x4.splat(bar)));
}

function product(u: usize, v: usize, width: usize): f32 {
  return f32x4.extract_lane(inline.always(dot4(u, v, v, v, v, width * 4)), 0);
}

function largest(v: usize, width: usize): f32 {
  let most = f32x4.splat(0);
  for (let at: usize = 0; at < width * 4; at += LANES) most = f32x4.pmax(most, f32x4.abs(v128.load(v + at)));
  most = f32x4.pmax(most, v128.shuffle<f32>(most, most, 2, 3, 0, 1));
  return max(f32x4.extract_lane(most, 0), f32x4.extract_lane(most, 1));
}
