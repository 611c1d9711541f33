// A histogram has 256 cells for each feature. A cell is two i64: Σ g, and Σ h above the count of rows, both in fixed
// point. Integer sums are exact, so neither the threads' share of the rows nor a subtraction changes a result.

import { clear, LANES } from "../simd";

export const FEATURE_BYTES: usize = 256 * LANES;
export const COUNT_BITS: i64 = 26;

/**
 * Adds the rows in `order` to the thread's own histogram. They are first gathered into strips of 4 features, whose cells
 * fit the first-level cache. `width` is a multiple of 4, and rows lie `stride` bytes apart. Each thread needs blockSize × (16 + width) bytes of `scratch`.
 */
export function addToHistogram(
  from: usize,
  to: usize,
  thread: usize,
  order: usize,
  byRow: usize,
  stride: usize,
  width: usize,
  gradients: usize,
  gScale: f64,
  hScale: f64,
  blockSize: usize,
  scratch: usize,
  partials: usize,
): void {
  const count = to - from;
  const amounts = scratch + thread * blockSize * (LANES + width);
  const strips = amounts + blockSize * LANES;
  // A loop this short has many rows on their way from memory at once.
  for (let place: usize = 0; place < count; place++) {
    const row = load<u32>(order + (from + place) * 4);
    store<u64>(amounts + place * LANES, load<u64>(gradients + row * 8));
    store<u32>(strips + place * 4, load<u32>(byRow + row * stride));
    store<u32>(strips + place * 4 + (width - 4) * blockSize, load<u32>(byRow + row * stride + width - 4));
  }
  for (let place: usize = 0; place < count; place++) {
    const quantity = amounts + place * LANES;
    const g = <i64>(<f64>load<f32>(quantity) * gScale);
    const h = <i64>(<f64>load<f32>(quantity, 4) * hScale + 0.5);
    v128.store(quantity, i64x2(g, (h << COUNT_BITS) | 1));
    const bins = byRow + load<u32>(order + (from + place) * 4) * stride;
    let out = strips + place * 4;
    for (let at = bins + 4; at < bins + width - 4; at += 4) {
      out += 4 * blockSize;
      store<u32>(out, load<u32>(at));
    }
  }
  for (let feature: usize = 0; feature < width; feature += 4) {
    addStrip(partials + (thread * width + feature) * FEATURE_BYTES, strips + feature * blockSize, amounts, count);
  }
}

function addStrip(cells: usize, strip: usize, amounts: usize, count: usize): void {
  let quantity = amounts;
  for (let at = strip; at < strip + count * 4; at += 4) {
    const add = v128.load(quantity);
    const bins = load<u32>(at);
    const a = cells + ((bins << 4) & 0xff0);
    const b = cells + ((bins >> 4) & 0xff0);
    const c = cells + ((bins >> 12) & 0xff0);
    const d = cells + ((bins >> 20) & 0xff0);
    v128.store(a, i64x2.add(v128.load(a), add));
    v128.store(b, i64x2.add(v128.load(b, 4096), add), 4096);
    v128.store(c, i64x2.add(v128.load(c, 8192), add), 8192);
    v128.store(d, i64x2.add(v128.load(d, 12288), add), 12288);
    quantity += LANES;
  }
}

/** For each feature, moves the first `threads` histograms into `child`, and takes that away from `parent` unless it is 0. */
export function collectHistogram(
  from: usize,
  to: usize,
  _thread: usize,
  partials: usize,
  threads: usize,
  width: usize,
  binCounts: usize,
  child: usize,
  parent: usize,
): void {
  for (let feature = from; feature < to; feature++) {
    const start = feature * FEATURE_BYTES;
    const bytes = load<u32>(binCounts + feature * 4) * LANES;
    for (let at = start; at < start + bytes; at += LANES) {
      let sum = v128.load(partials + at);
      for (let thread: usize = 1; thread < threads; thread++) {
        sum = i64x2.add(sum, v128.load(partials + thread * width * FEATURE_BYTES + at));
      }
      v128.store(child + at, sum);
      if (parent) v128.store(parent + at, i64x2.sub(v128.load(parent + at), sum));
    }
    for (let thread: usize = 0; thread < threads; thread++)
      clear(partials + thread * width * FEATURE_BYTES + start, bytes);
  }
}
