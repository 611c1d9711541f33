// Between the products of a multi-layer perceptron. A layer's first unit is always 1, and so its weights are the biases.

import { chance } from "../chance";
import { LANES } from "../simd";

/** max(x, 0) in place, with each unit dropped by chance. */
export function rectify(
  from: usize,
  to: usize,
  _thread: usize,
  units: usize,
  width: usize,
  seed: u32,
  dropout: f32,
): void {
  const scale = <f32>1 / (1 - dropout);
  for (let unit = from * width; unit < to * width; unit++) {
    const value = load<f32>(units + unit * 4);
    const kept = <i32>(value > 0) & <i32>(inline.always(chance(seed, <u32>unit)) >= dropout);
    store<i32>(units + unit * 4, reinterpret<i32>(value * scale) & -kept);
  }
  for (let row = from; row < to; row++) store<f32>(units + row * width * 4, 1);
}

/** Takes the gradients of a layer's units back through `rectify`, in place. */
export function unrectify(
  from: usize,
  to: usize,
  _thread: usize,
  units: usize,
  width: usize,
  dropout: f32,
  gradients: usize,
): void {
  const scale = f32x4.splat(1 / (1 - dropout));
  for (let at = from * width * 4; at < to * width * 4; at += LANES) {
    const active = f32x4.gt(v128.load(units + at), f32x4.splat(0));
    v128.store(gradients + at, v128.and(active, f32x4.mul(scale, v128.load(gradients + at))));
  }
  for (let row = from; row < to; row++) store<f32>(gradients + row * width * 4, 0);
}
