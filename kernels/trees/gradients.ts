// For each row, the loss's first and second derivative by the row's score, side by side as two f32.

import { exp4, LANES } from "../simd";

/** g = p − y and h = p (1 − p) for the logistic loss, or g = score − y and h = 1 for the squared. Counts groups of 4 rows. */
export function pointGradients(
  from: usize,
  to: usize,
  _thread: usize,
  scores: usize,
  labels: usize,
  logistic: bool,
  gradients: usize,
): void {
  const one = f32x4.splat(1);
  for (let at = from * LANES; at < to * LANES; at += LANES) {
    let predicted = v128.load(scores + at);
    let h = one;
    if (logistic) {
      const odds = inline.always(exp4(f32x4.neg(predicted)));
      predicted = f32x4.div(one, f32x4.add(one, odds));
      h = f32x4.mul(f32x4.mul(predicted, odds), predicted);
    }
    const g = f32x4.sub(predicted, v128.load(labels + at));
    v128.store(gradients + 2 * at, v128.shuffle<f32>(g, h, 0, 4, 1, 5));
    v128.store(gradients + 2 * at, v128.shuffle<f32>(g, h, 2, 6, 3, 7), 16);
  }
}

/**
 * LambdaRank (Burges, 2010): a logistic loss on each pair of a group's rows, weighted by how far swapping them would
 * move NDCG at `depth`. `gains` are in proportion to the label over the group's ideal DCG. Each group's `members` are reordered in place.
 */
export function pairGradients(
  from: usize,
  to: usize,
  _thread: usize,
  offsets: usize,
  members: usize,
  scores: usize,
  gains: usize,
  depth: usize,
  discounts: usize,
  gradients: usize,
): void {
  for (let group = from; group < to; group++) {
    const first = members + <usize>load<i32>(offsets + group * 4) * 4;
    const last = members + <usize>load<i32>(offsets + group * 4, 4) * 4;
    const top = min(last, first + depth * 4);
    for (let at = first; at < last; at += 4) store<u64>(gradients + load<u32>(at) * 8, 0);
    bringBestForward(first, top, last, scores);

    for (let upper = first; upper < top; upper += 4) {
      const a = load<u32>(upper);
      for (let lower = upper + 4; lower < last; lower += 4) {
        const b = load<u32>(lower);
        const gain = load<f32>(gains + a * 4) - load<f32>(gains + b * 4);
        if (gain === 0) continue;
        const discount =
          load<f32>(discounts + upper - first) - (lower < top ? load<f32>(discounts + lower - first) : 0);
        const lead = load<f32>(scores + a * 4) - load<f32>(scores + b * 4);
        const wrong = <f32>1 / (1 + Mathf.exp(gain > 0 ? lead : -lead));
        const push = gain * discount * wrong;
        addGradient(gradients + a * 8, -push, abs(push) * (1 - wrong));
        addGradient(gradients + b * 8, push, abs(push) * (1 - wrong));
      }
    }
  }
}

/** A selection sort of the places up to `top`. Of equal scores, the earlier row comes first. */
function bringBestForward(first: usize, top: usize, last: usize, scores: usize): void {
  for (let place = first; place < top; place += 4) {
    let best = place;
    for (let at = place + 4; at < last; at += 4) {
      const lead = load<f32>(scores + load<u32>(at) * 4) - load<f32>(scores + load<u32>(best) * 4);
      if (lead > 0 || (lead === 0 && load<u32>(at) < load<u32>(best))) best = at;
    }
    const row = load<u32>(best);
    store<u32>(best, load<u32>(place));
    store<u32>(place, row);
  }
}

function addGradient(pair: usize, g: f32, h: f32): void {
  store<f32>(pair, load<f32>(pair) + g);
  store<f32>(pair, load<f32>(pair, 4) + h, 4);
}

/** This block's Σ |g| and Σ h, as two f64 in its own place among `sums`. */
export function sumGradients(
  from: usize,
  to: usize,
  _thread: usize,
  gradients: usize,
  blockSize: usize,
  sums: usize,
): void {
  let sum = f64x2.splat(0);
  for (let row = from; row < to; row++) {
    sum = f64x2.add(sum, f64x2.promote_low_f32x4(f32x4.abs(v128.load64_zero(gradients + row * 8))));
  }
  v128.store(sums + (from / blockSize) * LANES, sum);
}
