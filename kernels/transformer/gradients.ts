// A weight's gradient is a sum over all tokens. It is taken in parts of so many tokens, which are then added in order.

import { multiplyTile } from "../dense";
import { LANES } from "../simd";

/** leftᵀ × right for each part, one result after another. Here `from` and `to` count parts. */
export function multiplyParts(
  from: usize,
  to: usize,
  _thread: usize,
  tokens: usize,
  left: usize,
  leftWidth: usize,
  right: usize,
  width: usize,
  parts: usize,
): void {
  const bytes = width * 4;
  for (let part = from; part < to; part++) {
    const lefts = left + part * tokens * leftWidth * 4;
    const rights = right + part * tokens * bytes;
    const out = parts + part * leftWidth * bytes;
    for (let at: usize = 0; at < bytes; at += 2 * LANES)
      for (let row: usize = 0; row < leftWidth; row += 4)
        multiplyTile(lefts + row * 4, 4, leftWidth * 4, tokens, rights + at, bytes, out + row * bytes + at, bytes);
  }
}

/** out = the sum of `count` parts, each of `length` numbers. Here `from` and `to` count fours of numbers. */
export function addParts(
  from: usize,
  to: usize,
  _thread: usize,
  parts: usize,
  count: usize,
  length: usize,
  out: usize,
): void {
  for (let at = from * LANES; at < to * LANES; at += LANES) {
    let sum = f32x4.splat(0);
    for (let part: usize = 0; part < count; part++) sum = f32x4.add(sum, v128.load(parts + part * length * 4 + at));
    v128.store(out + at, sum);
  }
}
