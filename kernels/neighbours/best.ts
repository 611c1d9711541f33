// The k largest positive values of a row, as a heap of 64-bit keys with the least on top. A key is the value's bits, and
// then the index inverted, so that of equals the lower index wins.

export function keyOf(value: f32, index: u32): u64 {
  return ((<u64>reinterpret<u32>(value)) << 32) | <u64>~index;
}

/** What a value must reach to be worth offering. Keys of 0 stand for empty places. */
export function barOf(heap: usize): f32 {
  return max<f32>(load<f32>(heap, 4), f32.MIN_NORMAL_VALUE);
}

/** Puts the key in place of the heap's least, if it is greater. */
export function offer(heap: usize, size: usize, key: u64): void {
  if (key > load<u64>(heap)) sink(heap, size, key);
}

function sink(heap: usize, size: usize, key: u64): void {
  let at: usize = 0;
  for (let child: usize = 1; child < size; child = 2 * at + 1) {
    child += <usize>(child + 1 < size) & <usize>(load<u64>(heap + child * 8, 8) < load<u64>(heap + child * 8));
    if (load<u64>(heap + child * 8) >= key) break;
    store<u64>(heap + at * 8, load<u64>(heap + child * 8));
    at = child;
  }
  store<u64>(heap + at * 8, key);
}

/** Writes the heap to row `row` of `indices` and `values`, largest first and padded with zeros, and empties it. */
export function drain(heap: usize, size: usize, row: usize, indices: usize, values: usize): void {
  for (let left = size; left > 0; left--) {
    const key = load<u64>(heap);
    const place = (row * size + left - 1) * 4;
    store<u32>(indices + place, ~(<u32>key));
    store<u32>(values + place, <u32>(key >> 32));
    sink(heap, left - 1, load<u64>(heap + (left - 1) * 8));
    store<u64>(heap + (left - 1) * 8, 0);
  }
}
