import { isIn, SET_BYTES } from "./bins";

/** A node is its feature, its left child (0 for a leaf; the right one is next) and its set of bins. */
const NODE_BYTES: usize = 8 + SET_BYTES;

/** Adds to each row's score the value of the leaf that it reaches in each tree. */
export function scoreForest(
  from: usize,
  to: usize,
  _thread: usize,
  byRow: usize,
  width: usize,
  roots: usize,
  trees: usize,
  nodes: usize,
  values: usize,
  scores: usize,
): void {
  for (let tree: usize = 0; tree < trees; tree++) {
    for (let row = from; row < to; row++) {
      let node = load<u32>(roots + tree * 4);
      for (let at = nodes + node * NODE_BYTES; load<u32>(at, 4); at = nodes + node * NODE_BYTES) {
        node = load<u32>(at, 4) + 1 - inline.always(isIn(at + 8, load<u8>(byRow + row * width + load<u32>(at))));
      }
      store<f32>(scores + row * 4, load<f32>(scores + row * 4) + load<f32>(values + node * 4));
    }
  }
}
