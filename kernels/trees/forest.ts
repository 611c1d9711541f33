// Following one row down a tree mispredicts a branch or waits for a load at every step. So a tree is grown again over all
// the rows, 16 at a time: each row has the number of its leaf so far, and split k moves some of one leaf's rows to leaf k.

import { isIn, SET_BYTES } from "./bins";

/** A node is its feature, its left child (0 for a leaf; the right one is next) and its set of bins. */
const NODE_BYTES: usize = 8 + SET_BYTES;
/** A split is its node, the leaf that it divides, and the first and last bins that go left, or -1 if they are no range. */
const SPLIT_BYTES: usize = 16;

/** Whether each bin is in the set. A swizzle gives 0 for a place past its 16 bytes. */
function areIn(set: usize, bins: v128): v128 {
  const places = i8x16.shr_u(bins, 3);
  const bytes = v128.or(
    i8x16.swizzle(v128.load(set), places),
    i8x16.swizzle(v128.load(set, 16), v128.xor(places, i8x16.splat(16))),
  );
  const bits = i8x16.swizzle(
    i8x16(1, 2, 4, 8, 16, 32, 64, -128, 0, 0, 0, 0, 0, 0, 0, 0),
    v128.and(bins, i8x16.splat(7)),
  );
  return i8x16.eq(v128.and(bytes, bits), bits);
}

/** The new leaf's number is above all the others. */
function moveRight(leaves: usize, divided: v128, fresh: v128, goLeft: v128): void {
  const own = v128.load(leaves);
  v128.store(leaves, i8x16.max_u(own, v128.and(fresh, v128.andnot(i8x16.eq(own, divided), goLeft))));
}

function divide(
  rows: usize,
  split: usize,
  number: usize,
  nodes: usize,
  byFeature: usize,
  height: usize,
  leaves: usize,
): void {
  const node = nodes + load<u32>(split) * NODE_BYTES;
  const bins = byFeature + load<u32>(node) * height;
  const divided = v128.load8_splat(split, 4);
  const fresh = i8x16.splat(i8(number));
  if (load<i32>(split, 8) < 0) {
    for (let row: usize = 0; row < rows; row += 16)
      inline.always(moveRight(leaves + row, divided, fresh, inline.always(areIn(node + 8, v128.load(bins + row)))));
    return;
  }
  const first = v128.load8_splat(split, 8);
  const span = i8x16.sub(v128.load8_splat(split, 12), first);
  for (let row: usize = 0; row < rows; row += 16)
    inline.always(moveRight(leaves + row, divided, fresh, i8x16.le_u(i8x16.sub(v128.load(bins + row), first), span)));
}

function leafBelow(node: u32, nodes: usize, bins: usize, height: usize): u32 {
  for (let at = nodes + node * NODE_BYTES; load<u32>(at, 4); at = nodes + node * NODE_BYTES)
    node = load<u32>(at, 4) + 1 - inline.always(isIn(at + 8, load<u8>(bins + load<u32>(at) * height)));
  return node;
}

/**
 * Adds to the scores of the first `rows` rows the values of their leaves in the trees `from` up to `to`. Tree t has the
 * splits from ends[t − 1] up to ends[t], and `places` has the node of each of its leaves, from ends[t − 1] + t on. A
 * byte numbers 256 leaves: in a larger tree, a row goes the rest of its way alone. The values and the scores are f32, or
 * both f64.
 */
export function scoreForest(
  from: usize,
  to: usize,
  _thread: usize,
  rows: usize,
  byFeature: usize,
  height: usize,
  ends: usize,
  splits: usize,
  places: usize,
  nodes: usize,
  values: usize,
  leaves: usize,
  scores: usize,
  isDouble: bool,
): void {
  for (let tree = from; tree < to; tree++) {
    const first: usize = tree ? load<u32>(ends + tree * 4 - 4) : 0;
    const count = load<u32>(ends + tree * 4) - first;
    for (let row: usize = 0; row < rows; row += 16) v128.store(leaves + row, i8x16.splat(0));
    for (let split: usize = 0; split < count; split++)
      inline.always(divide(rows, splits + (first + split) * SPLIT_BYTES, split + 1, nodes, byFeature, height, leaves));
    const own = places + (first + tree) * 4;
    for (let row: usize = 0; row < rows; row++) {
      let node = load<u32>(own + usize(load<u8>(leaves + row)) * 4);
      if (count === 255) node = leafBelow(node, nodes, byFeature + row, height);
      if (isDouble) store<f64>(scores + row * 8, load<f64>(scores + row * 8) + load<f64>(values + node * 8));
      else store<f32>(scores + row * 4, load<f32>(scores + row * 4) + load<f32>(values + node * 4));
    }
  }
}
