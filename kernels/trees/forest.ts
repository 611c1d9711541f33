// Following one row down a tree mispredicts a branch or waits for a load at every step. So 64 rows go down together, as
// the bits of one word, and a node divides them all at once.

import { SET_BYTES } from "./bins";

/** A node is its feature, its left child (0 for a leaf; the right one is next) and its set of bins. */
const NODE_BYTES: usize = 8 + SET_BYTES;

/** A bit for each of 16 bins, which says whether it is in the set. A swizzle gives 0 for a place past its 16 bytes. */
function membersOf(low: v128, high: v128, bins: v128): u64 {
  const places = i8x16.shr_u(bins, 3);
  const bytes = v128.or(i8x16.swizzle(low, places), i8x16.swizzle(high, v128.xor(places, i8x16.splat(16))));
  const bits = i8x16.swizzle(i64x2.splat(0x8040201008040201), v128.and(bins, i8x16.splat(7)));
  return u64(i8x16.bitmask(i8x16.eq(v128.and(bytes, bits), bits)));
}

function descend(node: usize, rows: u64, bins: usize, height: usize, nodes: usize, values: usize, scores: usize): void {
  for (let at = nodes + node * NODE_BYTES; load<u32>(at, 4); at = nodes + node * NODE_BYTES) {
    const low = v128.load(at, 8);
    const high = v128.load(at, 24);
    const own = bins + load<u32>(at) * height;
    let left = inline.always(membersOf(low, high, v128.load(own)));
    if (rows >> 16) {
      left |= inline.always(membersOf(low, high, v128.load(own, 16))) << 16;
      left |= inline.always(membersOf(low, high, v128.load(own, 32))) << 32;
      left |= inline.always(membersOf(low, high, v128.load(own, 48))) << 48;
    }
    left &= rows;
    node = load<u32>(at, 4);
    if (left === rows) continue;
    if (left) descend(node, left, bins, height, nodes, values, scores);
    rows ^= left;
    node++;
  }
  const value = load<f32>(values + node * 4);
  for (; rows; rows &= rows - 1) {
    const score = scores + usize(ctz(rows)) * 4;
    store<f32>(score, load<f32>(score) + value);
  }
}

/** Adds to each row's score the value of the leaf that it reaches in each tree. `height` is a multiple of 64. */
export function scoreForest(
  from: usize,
  to: usize,
  _thread: usize,
  byFeature: usize,
  height: usize,
  roots: usize,
  trees: usize,
  nodes: usize,
  values: usize,
  scores: usize,
): void {
  for (let tree: usize = 0; tree < trees; tree++) {
    for (let row = from; row < to; row += 64) {
      const rows = u64.MAX_VALUE >> u64(64 - min(to - row, 64));
      descend(load<u32>(roots + tree * 4), rows, byFeature + row, height, nodes, values, scores + row * 4);
    }
  }
}
