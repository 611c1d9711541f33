// What a transformer does to each token's row between its products. `width` is a multiple of 4.

import { chances } from "../chance";
import { LANES, madd, total } from "../simd";

/** out = scale × row, where scale = 1 / the row's root mean square. */
export function standardizeRows(
  from: usize,
  to: usize,
  _thread: usize,
  rows: usize,
  width: usize,
  out: usize,
  scales: usize,
): void {
  for (let row = from; row < to; row++) {
    const start = row * width * 4;
    let squares = f32x4.splat(0);
    for (let at = start; at < start + width * 4; at += LANES)
      squares = madd(squares, v128.load(rows + at), v128.load(rows + at));
    const scale = <f32>1 / sqrt<f32>(total(squares) / <f32>width + 1e-6);
    store<f32>(scales + row * 4, scale);
    for (let at = start; at < start + width * 4; at += LANES)
      v128.store(out + at, f32x4.mul(v128.load(rows + at), f32x4.splat(scale)));
  }
}

/** The way back: gradients = base + scale × (g − out × the mean of g × out). With a `base` of 0, nothing is added. */
export function unstandardizeRows(
  from: usize,
  to: usize,
  _thread: usize,
  out: usize,
  width: usize,
  scales: usize,
  outGradients: usize,
  base: usize,
  gradients: usize,
): void {
  for (let row = from; row < to; row++) {
    const start = row * width * 4;
    let along = f32x4.splat(0);
    for (let at = start; at < start + width * 4; at += LANES)
      along = madd(along, v128.load(out + at), v128.load(outGradients + at));
    along = f32x4.splat(-total(along) / <f32>width);
    const scale = v128.load32_splat(scales + row * 4);
    for (let at = start; at < start + width * 4; at += LANES) {
      const across = madd(v128.load(outGradients + at), along, v128.load(out + at));
      v128.store(gradients + at, madd(base ? v128.load(base + at) : f32x4.splat(0), scale, across));
    }
  }
}

/** out = base + rows, of whose numbers each is dropped by chance. What stays is scaled up to the same mean. */
export function addDropped(
  from: usize,
  to: usize,
  _thread: usize,
  rows: usize,
  width: usize,
  seed: u32,
  dropout: f32,
  base: usize,
  out: usize,
): void {
  const scale = f32x4.splat(1 / (1 - dropout));
  for (let at = from * width * 4; at < to * width * 4; at += LANES) {
    const isKept = f32x4.ge(inline.always(chances(seed, <u32>(at >> 2))), f32x4.splat(dropout));
    v128.store(
      out + at,
      madd(base ? v128.load(base + at) : f32x4.splat(0), v128.and(scale, isKept), v128.load(rows + at)),
    );
  }
}
