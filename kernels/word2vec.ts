// Skip-gram with negative sampling (Mikolov and others, 2013). A token's vector is drawn towards the context vectors of
// the tokens near it, and pushed from those of random ones. Every step changes shared vectors, so this takes one block.

import { chance } from "./chance";
import { addScaled, clear, exp4, LANES, madd, total } from "./simd";

/** One logistic step on a context vector. The token's own change is gathered in `change`. */
function pull(own: usize, context: usize, bytes: usize, label: f32, rate: f32, change: usize): void {
  let sum = f32x4.splat(0);
  for (let at: usize = 0; at < bytes; at += LANES) sum = madd(sum, v128.load(own + at), v128.load(context + at));
  const step = rate * (label - 1 / (1 + f32x4.extract_lane(exp4(f32x4.splat(-total(sum))), 0)));
  inline.always(addScaled(change, step, context, bytes));
  inline.always(addScaled(context, step, own, bytes));
}

/** `sequences` has the number of each token's sequence. `noise` has 2¹⁸ tokens to draw negatives from. */
export function stepTokens(
  from: usize,
  to: usize,
  _thread: usize,
  tokens: usize,
  sequences: usize,
  length: usize,
  noise: usize,
  vectors: usize,
  contexts: usize,
  width: usize,
  window: usize,
  negatives: usize,
  rate: f32,
  seed: u32,
  change: usize,
): void {
  const bytes = width * 4;
  for (let place = from; place < to; place++) {
    const own = vectors + load<u32>(tokens + place * 4) * bytes;
    const stream = seed ^ (<u32>place * 0x2545f491);
    let draws: u32 = 0;
    // A random reach makes near tokens count more than far ones.
    const reach: usize = 1 + <usize>(chance(stream, draws++) * <f32>window);
    for (let other = place - min(place, reach); other < min(length, place + reach + 1); other++) {
      if (other === place || load<u32>(sequences + other * 4) !== load<u32>(sequences + place * 4)) continue;
      const near = load<u32>(tokens + other * 4);
      clear(change, bytes);
      pull(own, contexts + near * bytes, bytes, 1, rate, change);
      for (let turn: usize = 0; turn < negatives; turn++) {
        const share = chance(stream, draws++) * 262144;
        const random = load<u32>(noise + <usize>share * 4);
        if (random !== near) pull(own, contexts + random * bytes, bytes, 0, rate, change);
      }
      addScaled(own, 1, change, bytes);
    }
  }
}
