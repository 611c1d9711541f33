// Small steps between a network's layers. As kernels, they let a GPU take a whole step without JavaScript.

import { LANES } from "../simd";

export function fillValues(from: usize, to: usize, _thread: usize, out: usize, value: f32): void {
  let at = from * 4;
  for (; at + LANES <= to * 4; at += LANES) v128.store(out + at, f32x4.splat(value));
  for (; at < to * 4; at += 4) store<f32>(out + at, value);
}

/** out[row × outStep] = source[row × sourceStep] */
export function copyColumn(
  from: usize,
  to: usize,
  _thread: usize,
  source: usize,
  sourceStep: usize,
  out: usize,
  outStep: usize,
): void {
  for (let at = from * 4; at < to * 4; at += 4) store<f32>(out + at * outStep, load<f32>(source + at * sourceStep));
}

/** out[row] += source[row × sourceStep] */
export function addColumn(from: usize, to: usize, _thread: usize, source: usize, sourceStep: usize, out: usize): void {
  for (let at = from * 4; at < to * 4; at += 4)
    store<f32>(out + at, load<f32>(out + at) + load<f32>(source + at * sourceStep));
}

/** The sum of each column's first `height` numbers. `from` and `to` count groups of 4 columns. */
export function sumColumns(
  from: usize,
  to: usize,
  _thread: usize,
  matrix: usize,
  width: usize,
  height: usize,
  out: usize,
): void {
  for (let at = from * LANES; at < to * LANES; at += LANES) {
    let sum = f32x4.splat(0);
    for (let row: usize = 0; row < height; row++) sum = f32x4.add(sum, v128.load(matrix + row * width * 4 + at));
    v128.store(out + at, sum);
  }
}
