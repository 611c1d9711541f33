// A feature's value as one byte: 0 if it is missing, and otherwise 1 + the number of its edges below the value.
// A split is the set of the bins that go left, as 256 bits.

export const SET_BYTES: usize = 32;

export function isIn(set: usize, bin: usize): u32 {
  return (load<u32>(set + (bin >> 5) * 4) >> <u32>bin) & 1;
}

/** 4 × half if the edge `half` places on is below the value, and otherwise 0. */
function stride(at: usize, half: usize, value: f32): usize {
  return <usize>(load<f32>(at + (half - 1) * 4) < value) * half * 4;
}

/** How many of 16 edges are below the value. These comparisons do not wait for each other, as a binary search's do. */
function among16(at: usize, value: v128): usize {
  const low = i16x8.narrow_i32x4_s(f32x4.lt(v128.load(at), value), f32x4.lt(v128.load(at, 16), value));
  const high = i16x8.narrow_i32x4_s(f32x4.lt(v128.load(at, 32), value), f32x4.lt(v128.load(at, 48), value));
  return popcnt(i8x16.bitmask(i8x16.narrow_i16x8_s(low, high)));
}

/**
 * `values` has `chunk` numbers for each feature, and `edges` 256, padded with infinity. The bins are written twice,
 * from row `first` on: row by row, `width` bytes each, and feature by feature, `height` bytes each.
 */
export function binValues(
  from: usize,
  to: usize,
  _thread: usize,
  values: usize,
  chunk: usize,
  edges: usize,
  features: usize,
  first: usize,
  byRow: usize,
  width: usize,
  byFeature: usize,
  height: usize,
): void {
  for (let feature: usize = 0; feature < features; feature++) {
    const own = edges + feature * 1024;
    const hasMany = load<f32>(own + 63 * 4) < f32.POSITIVE_INFINITY;
    for (let row = from; row < to; row++) {
      const value = load<f32>(values + (feature * chunk + row) * 4);
      let at = own;
      if (hasMany) {
        at += inline.always(stride(at, 128, value));
        at += inline.always(stride(at, 64, value));
      }
      at += inline.always(stride(at, 32, value));
      at += inline.always(stride(at, 16, value));
      at += inline.always(among16(at, f32x4.splat(value))) * 4;
      const bin = ((at - own) >> 2) + <usize>!F32.isNaN(value);
      store<u8>(byRow + (first + row) * width + feature, bin);
      store<u8>(byFeature + feature * height + first + row, bin);
    }
  }
}

/**
 * Copies some of each row's bins into a shorter row, of a multiple of 16 bytes. Each of the `count` moves is 32 bytes: where
 * it reads 16 bins, where it writes 16, two words unused, and for each that it writes the one that it takes, or -1 to leave it.
 */
export function pickBins(
  from: usize,
  to: usize,
  _thread: usize,
  byRow: usize,
  width: usize,
  moves: usize,
  count: usize,
  picked: usize,
  stride: usize,
): void {
  for (let move = moves; move < moves + count * 32; move += 32) {
    const bins = byRow + load<u32>(move);
    const out = picked + load<u32>(move, 4);
    const takes = v128.load(move, 16);
    const keeps = i8x16.shr_s(takes, 7);
    for (let row = from; row < to; row++) {
      const taken = i8x16.swizzle(v128.load(bins + row * width), takes);
      v128.store(out + row * stride, v128.or(taken, v128.and(v128.load(out + row * stride), keeps)));
    }
  }
}
