// Bayesian personalized ranking (Rendle and others, 2009): for a user x, a positive item y and another item z, a step up
// ln σ(x · (y − z)) − ½ λ (|x|² + |y|² + |z|²). The first factor of every user is held at 1, so an item's is its bias.

import { chance } from "./chance";
import { exp4, LANES, madd, total } from "./simd";
import { endOf, startOf } from "./sparse";

/** With an `itemRate` of 0, the items are only read. */
function step(x: usize, y: usize, z: usize, bytes: usize, weight: f32, rate: f32, itemRate: f32, penalty: f32): void {
  let low = f32x4.splat(0);
  let high = low;
  for (let at: usize = 0; at < bytes; at += 2 * LANES) {
    low = madd(low, v128.load(x + at), f32x4.sub(v128.load(y + at), v128.load(z + at)));
    high = madd(high, v128.load(x + at, 16), f32x4.sub(v128.load(y + at, 16), v128.load(z + at, 16)));
  }
  const wrong = weight / (1 + f32x4.extract_lane(inline.always(exp4(f32x4.splat(total(f32x4.add(low, high))))), 0));
  const push = f32x4.splat(rate * wrong);
  const keep = f32x4.splat(1 - rate * penalty);
  for (let at: usize = 0; at < bytes; at += LANES) {
    const user = v128.load(x + at);
    const positive = v128.load(y + at);
    const other = v128.load(z + at);
    v128.store(x + at, madd(f32x4.mul(keep, user), push, f32x4.sub(positive, other)));
    if (itemRate === 0) continue;
    const pull = f32x4.mul(push, user);
    v128.store(y + at, f32x4.add(f32x4.mul(keep, positive), pull));
    v128.store(z + at, f32x4.sub(f32x4.mul(keep, other), pull));
  }
  store<f32>(x, 1);
}

function holds(offsets: usize, indices: usize, row: usize, item: u32): bool {
  let low = startOf(offsets, row);
  let high = endOf(offsets, row);
  while (high - low > 32) {
    const middle = ((low + high) >> 3) << 2;
    if (load<u32>(indices + middle) > item) high = middle;
    else low = middle;
  }
  let found = false;
  for (; low < high; low += 4) found |= load<u32>(indices + low) === item;
  return found;
}

/**
 * One stage of an epoch. Items are in 2 × `tasks` parts of `partSize`, and row (user × 2 × tasks + part) of the positives has
 * that user's in that part, ascending. Task t takes parts `pairing`[2t] and [2t + 1], and every tasks-th user from
 * (t + stage) % tasks. So no two tasks share a user or an item.
 */
export function stepPairs(
  task: usize,
  _to: usize,
  _thread: usize,
  offsets: usize,
  indices: usize,
  weights: usize,
  tasks: usize,
  stage: usize,
  pairing: usize,
  partSize: u32,
  itemCount: u32,
  userCount: usize,
  users: usize,
  items: usize,
  width: usize,
  rate: f32,
  penalty: f32,
  seed: u32,
): void {
  const bytes = width * 4;
  const span = 2 * partSize;
  for (let user = (task + stage) % tasks; user < userCount; user += tasks) {
    for (let side: usize = 0; side < 2; side++) {
      const row = user * 2 * tasks + load<u32>(pairing + task * 8 + side * 4);
      for (let at = startOf(offsets, row); at < endOf(offsets, row); at += 4) {
        const luck = inline.always(chance(seed, <u32>at));
        const drawn = <u32>(luck * <f32>span);
        const part = load<u32>(pairing + task * 8 + (drawn & 1) * 4);
        const other = part * partSize + min(drawn >> 1, partSize - 1);
        if (other >= itemCount || inline.always(holds(offsets, indices, user * 2 * tasks + part, other))) continue;
        const positive = items + load<u32>(indices + at) * bytes;
        inline.always(
          step(
            users + user * bytes,
            positive,
            items + other * bytes,
            bytes,
            load<f32>(weights + at),
            rate,
            rate,
            penalty,
          ),
        );
      }
    }
  }
}

/** Learns one user's vector against fixed items, from the ascending positives in row 0, at a rate that falls to nothing. */
export function foldInPairs(
  _from: usize,
  steps: usize,
  _thread: usize,
  offsets: usize,
  indices: usize,
  weights: usize,
  itemCount: u32,
  user: usize,
  items: usize,
  width: usize,
  rate: f32,
  penalty: f32,
): void {
  const bytes = width * 4;
  for (let turn: usize = 0; turn < steps; turn++) {
    const at = (turn * 4) % endOf(offsets, 0);
    const other = min(<u32>(chance(0, <u32>turn) * <f32>itemCount), itemCount - 1);
    if (holds(offsets, indices, 0, other)) continue;
    const falling = (rate * <f32>(steps - turn)) / <f32>steps;
    step(
      user,
      items + load<u32>(indices + at) * bytes,
      items + other * bytes,
      bytes,
      load<f32>(weights + at),
      falling,
      0,
      penalty,
    );
  }
}
