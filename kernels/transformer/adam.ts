// AdamW (Loshchilov and Hutter, 2019), and the running mean of its weights. `width` is a multiple of 4.

import { LANES, madd } from "../simd";

/** mean += share × (value − mean) */
function toward(mean: v128, value: v128, share: f32): v128 {
  return madd(mean, f32x4.splat(share), f32x4.sub(value, mean));
}

/** Row r of `gradients` is for row places[r] of the others, or with `places` 0 for their row r. Any other row stays as it is. */
export function stepAdam(
  from: usize,
  to: usize,
  _thread: usize,
  places: usize,
  gradients: usize,
  width: usize,
  weights: usize,
  means: usize,
  squares: usize,
  meanShare: f32,
  squareShare: f32,
  rate: f32,
  decay: f32,
): void {
  const bytes = width * 4;
  // It also keeps the running means of a weight whose gradient is always 0 from becoming subnormal.
  const least = f32x4.splat(1e-12);
  for (let row = from; row < to; row++) {
    const start = (places ? <usize>load<i32>(places + row * 4) : row) * bytes;
    for (let at = start; at < start + bytes; at += LANES) {
      const gradient = f32x4.add(v128.load(gradients + row * bytes + (at - start)), least);
      const mean = toward(v128.load(means + at), gradient, meanShare);
      const square = toward(v128.load(squares + at), madd(least, gradient, gradient), squareShare);
      const kept = f32x4.mul(v128.load(weights + at), f32x4.splat(1 - rate * decay));
      v128.store(weights + at, madd(kept, f32x4.splat(-rate), f32x4.div(mean, f32x4.sqrt(square))));
      v128.store(means + at, mean);
      v128.store(squares + at, square);
    }
  }
}

/** Here `from` and `to` count fours of numbers. */
export function averageWeights(
  from: usize,
  to: usize,
  _thread: usize,
  weights: usize,
  share: f32,
  averages: usize,
): void {
  for (let at = from * LANES; at < to * LANES; at += LANES)
    v128.store(averages + at, toward(v128.load(averages + at), v128.load(weights + at), share));
}
