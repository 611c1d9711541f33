// Stochastic gradient descent for r ≈ bᵤ + bᵢ + qᵢ · (pᵤ + Σ yⱼ / √n), over the n items j that u has rated (Koren, 2008).
//
// A user's ratings are taken together. Every yⱼ then gets the same steps, so their sum is worked out once and moved in
// their place, and what it moved is handed back at the end. That makes an epoch linear in the ratings, not quadratic.

import { addScaled, clear, LANES, madd, total } from "./simd";
import { endOf, startOf } from "./sparse";

/** Without `implicit`, which is then 0, this is biased matrix factorization. `scratch` needs 2 rows. Takes one block. */
export function stepRatings(
  from: usize,
  to: usize,
  _thread: usize,
  order: usize,
  offsets: usize,
  indices: usize,
  ratings: usize,
  userBiases: usize,
  itemBiases: usize,
  users: usize,
  items: usize,
  implicit: usize,
  width: usize,
  rate: f32,
  penalty: f32,
  biasPenalty: f32,
  scratch: usize,
): void {
  const bytes = width * 4;
  const sum = scratch;
  const moved = scratch + bytes;
  const keep = f32x4.splat(1 - rate * penalty);
  for (let turn = from; turn < to; turn++) {
    const user = load<u32>(order + turn * 4);
    const first = startOf(offsets, user);
    const last = endOf(offsets, user);
    const share = <f32>1 / sqrt(<f32>((last - first) / 4));
    const p = users + user * bytes;
    clear(scratch, 2 * bytes);
    if (implicit)
      for (let at = first; at < last; at += 4) addScaled(sum, share, implicit + load<u32>(indices + at) * bytes, bytes);

    let userBias = load<f32>(userBiases + user * 4);
    let kept: f32 = 1;
    for (let at = first; at < last; at += 4) {
      const item = load<u32>(indices + at);
      const q = items + item * bytes;
      let dot = f32x4.splat(0);
      for (let lane: usize = 0; lane < bytes; lane += LANES) {
        dot = madd(dot, v128.load(q + lane), f32x4.add(v128.load(p + lane), v128.load(sum + lane)));
      }
      const itemBias = load<f32>(itemBiases + item * 4);
      const error = load<f32>(ratings + at) - userBias - itemBias - total(dot);
      userBias += rate * (error - biasPenalty * userBias);
      store<f32>(itemBiases + item * 4, itemBias + rate * (error - biasPenalty * itemBias));
      const push = f32x4.splat(rate * error);
      for (let lane: usize = 0; lane < bytes; lane += LANES) {
        const own = v128.load(p + lane);
        const pull = f32x4.mul(push, v128.load(q + lane));
        v128.store(q + lane, madd(f32x4.mul(keep, v128.load(q + lane)), push, f32x4.add(own, v128.load(sum + lane))));
        v128.store(p + lane, madd(pull, keep, own));
        if (!implicit) continue;
        v128.store(sum + lane, madd(pull, keep, v128.load(sum + lane)));
        v128.store(moved + lane, madd(pull, keep, v128.load(moved + lane)));
      }
      kept *= 1 - rate * penalty;
    }
    store<f32>(userBiases + user * 4, userBias);

    if (!implicit) continue;
    for (let at = first; at < last; at += 4) {
      const y = implicit + load<u32>(indices + at) * bytes;
      for (let lane: usize = 0; lane < bytes; lane += LANES) {
        v128.store(
          y + lane,
          madd(f32x4.mul(f32x4.splat(kept), v128.load(y + lane)), f32x4.splat(share), v128.load(moved + lane)),
        );
      }
    }
  }
}
