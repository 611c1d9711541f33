// A leaf's rows are a run of `order`. Dividing it takes two jobs: each block sorts its own rows into two sides, and
// then the blocks' sides are put end to end.

import { chance } from "../chance";
import { copyWords } from "../simd";
import { isIn } from "./bins";

export function separateRows(
  from: usize,
  to: usize,
  _thread: usize,
  order: usize,
  bins: usize,
  set: usize,
  lefts: usize,
  rights: usize,
  blockSize: usize,
  leftCounts: usize,
): void {
  let left = lefts + from * 4;
  let right = rights + from * 4;
  for (let at = order + from * 4; at < order + to * 4; at += 4) {
    const row = load<u32>(at);
    const step = inline.always(isIn(set, load<u8>(bins + row))) * 4;
    store<u32>(left, row);
    store<u32>(right, row);
    left += step;
    right += 4 - step;
  }
  store<u32>(leftCounts + (from / blockSize) * 4, (left - lefts) / 4 - from);
}

/** `leftsBefore` has, for each block and one more, how many rows of the earlier blocks go left. */
export function joinRows(
  from: usize,
  to: usize,
  _thread: usize,
  order: usize,
  lefts: usize,
  rights: usize,
  blockSize: usize,
  leftsBefore: usize,
  allLefts: usize,
): void {
  const before = load<u32>(leftsBefore + (from / blockSize) * 4);
  const count = load<u32>(leftsBefore + (from / blockSize) * 4, 4) - before;
  copyWords(order + before * 4, lefts + from * 4, count * 4);
  copyWords(order + (allLefts + from - before) * 4, rights + from * 4, (to - from - count) * 4);
}

/** Puts every row back in its own place, and gives it bin 0 with the chance `share`, and otherwise 1. */
export function drawRows(
  from: usize,
  to: usize,
  _thread: usize,
  order: usize,
  seed: u32,
  share: f32,
  bins: usize,
): void {
  for (let row = from; row < to; row++) store<u32>(order + row * 4, row);
  if (share >= 1) return;
  for (let row = from; row < to; row++) store<u8>(bins + row, inline.always(chance(seed, <u32>row)) >= share);
}

export function addToScores(from: usize, to: usize, _thread: usize, order: usize, value: f32, scores: usize): void {
  for (let at = order + from * 4; at < order + to * 4; at += 4) {
    const score = scores + load<u32>(at) * 4;
    store<f32>(score, load<f32>(score) + value);
  }
}
