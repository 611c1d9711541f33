// The sampled softmax of a token's next item against negatives that the whole batch shares:
//
//   loss = weight × ln(1 + Σ exp(the negative's logit + its offset − the positive's logit))

import { exp4, LANES, madd, total } from "../simd";

/** Smaller odds would make subnormal gradients, which processors are slow at. */
const FARTHEST: f32 = 25;

/**
 * Gives the loss's gradients by a token's logits, and those by its vector and its positive's as far as they come through the
 * positive's logit. The token's row of the sparse `barred` has the columns that are no negatives for it, whose logits are spoilt.
 */
export function sampledSoftmax(
  from: usize,
  to: usize,
  _thread: usize,
  logits: usize,
  width: usize,
  offsets: usize,
  barredOffsets: usize,
  barred: usize,
  weights: usize,
  vectors: usize,
  positives: usize,
  size: usize,
  logitGradients: usize,
  vectorGradients: usize,
  positiveGradients: usize,
): void {
  for (let token = from; token < to; token++) {
    const row = logits + token * width * 4;
    const out = logitGradients + token * width * 4;
    const start = token * size * 4;
    let positive = f32x4.splat(0);
    for (let at = start; at < start + size * 4; at += LANES)
      positive = madd(positive, v128.load(vectors + at), v128.load(positives + at));
    positive = f32x4.splat(total(positive));
    for (let entry = load<u32>(barredOffsets + token * 4); entry < load<u32>(barredOffsets + token * 4, 4); entry++)
      store<f32>(row + load<u32>(barred + entry * 4) * 4, -1e9);

    let sum = f32x4.splat(0);
    for (let at: usize = 0; at < width * 4; at += LANES) {
      const lead = f32x4.sub(f32x4.add(v128.load(row + at), v128.load(offsets + at)), positive);
      const odds = inline.always(exp4(f32x4.pmin(lead, f32x4.splat(FARTHEST))));
      const counted = v128.and(odds, f32x4.gt(lead, f32x4.splat(-FARTHEST)));
      v128.store(out + at, counted);
      sum = f32x4.add(sum, counted);
    }
    const share = load<f32>(weights + token * 4) / (1 + total(sum));
    for (let at = out; at < out + width * 4; at += LANES) v128.store(at, f32x4.mul(v128.load(at), f32x4.splat(share)));
    const pull = f32x4.splat(-share * total(sum));
    for (let at = start; at < start + size * 4; at += LANES) {
      v128.store(vectorGradients + at, f32x4.mul(pull, v128.load(positives + at)));
      v128.store(positiveGradients + at, f32x4.mul(pull, v128.load(vectors + at)));
    }
  }
}
