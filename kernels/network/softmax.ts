// The in-batch softmax of a two-tower model. Row r of `logits` has one user's products with the batch's items, of which
// item r is the positive. The others that are known positives of the user are no negatives, and are left out.

import { exp4, LANES, madd, total } from "../simd";

/** Smaller odds would make subnormal gradients, which processors are slow at. */
const FARTHEST: f32 = 20;

/** Turns `scale` × logit + the column's offset into the loss's gradient by it, times the row's weight. `width` is a multiple of 4. */
export function softmaxRows(
  from: usize,
  to: usize,
  _thread: usize,
  logits: usize,
  width: usize,
  scale: f32,
  offsets: usize,
  owners: usize,
  items: usize,
  weights: usize,
): void {
  const bytes = width * 4;
  for (let row = from; row < to; row++) {
    const own = logits + row * bytes;
    const owner = v128.load32_splat(owners + row * 4);
    const item = v128.load32_splat(items + row * 4);
    const positive = scale * load<f32>(own + row * 4) + load<f32>(offsets + row * 4);
    let sum = f32x4.splat(0);
    for (let at: usize = 0; at < bytes; at += LANES) {
      const isPositive = v128.or(i32x4.eq(v128.load(owners + at), owner), i32x4.eq(v128.load(items + at), item));
      const lead = madd(
        f32x4.sub(v128.load(offsets + at), f32x4.splat(positive)),
        f32x4.splat(scale),
        v128.load(own + at),
      );
      const bounded = f32x4.pmin(f32x4.pmax(lead, f32x4.splat(-FARTHEST)), f32x4.splat(FARTHEST));
      const odds = v128.andnot(inline.always(exp4(bounded)), isPositive);
      v128.store(own + at, odds);
      sum = f32x4.add(sum, odds);
    }
    const share = load<f32>(weights + row * 4) / (1 + total(sum));
    for (let at: usize = 0; at < bytes; at += LANES)
      v128.store(own + at, f32x4.mul(v128.load(own + at), f32x4.splat(share)));
    store<f32>(own + row * 4, -share * total(sum));
  }
}
