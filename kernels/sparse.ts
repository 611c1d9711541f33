// Matrices in compressed rows, as three arrays: offsets, indices and values.

import { addScaled, addScaled4, clear, LANES } from "./simd";

/** Where a row's indices and values start, in bytes. */
export function startOf(offsets: usize, row: usize): usize {
  return load<u32>(offsets + row * 4) * 4;
}

export function endOf(offsets: usize, row: usize): usize {
  return load<u32>(offsets + row * 4, 4) * 4;
}

/** out += scale × the row */
export function addSparseRow(out: usize, scale: f32, offsets: usize, indices: usize, values: usize, row: usize): void {
  const end = endOf(offsets, row);
  let at = startOf(offsets, row);
  for (; at + LANES <= end; at += LANES) {
    const scaled = f32x4.mul(f32x4.splat(scale), v128.load(values + at));
    const a = out + load<u32>(indices + at) * 4;
    const b = out + load<u32>(indices + at, 4) * 4;
    const c = out + load<u32>(indices + at, 8) * 4;
    const d = out + load<u32>(indices + at, 12) * 4;
    store<f32>(a, load<f32>(a) + f32x4.extract_lane(scaled, 0));
    store<f32>(b, load<f32>(b) + f32x4.extract_lane(scaled, 1));
    store<f32>(c, load<f32>(c) + f32x4.extract_lane(scaled, 2));
    store<f32>(d, load<f32>(d) + f32x4.extract_lane(scaled, 3));
  }
  for (; at < end; at += 4) {
    const sum = out + load<u32>(indices + at) * 4;
    store<f32>(sum, load<f32>(sum) + scale * load<f32>(values + at));
  }
}

/** out += vector × matrix. All rows add to one place, so this takes one block. */
export function spreadRows(
  from: usize,
  to: usize,
  _thread: usize,
  offsets: usize,
  indices: usize,
  values: usize,
  vector: usize,
  out: usize,
): void {
  for (let row = from; row < to; row++) {
    const scale = load<f32>(vector + row * 4);
    if (scale !== 0) inline.always(addSparseRow(out, scale, offsets, indices, values, row));
  }
}

/** out += left × right, where `out` is dense. */
export function addSparseProduct(
  from: usize,
  to: usize,
  _thread: usize,
  leftOffsets: usize,
  leftIndices: usize,
  leftValues: usize,
  offsets: usize,
  indices: usize,
  values: usize,
  out: usize,
  width: usize,
): void {
  for (let row = from; row < to; row++) {
    for (let at = startOf(leftOffsets, row); at < endOf(leftOffsets, row); at += 4) {
      const inner = load<u32>(leftIndices + at);
      inline.always(addSparseRow(out + row * width * 4, load<f32>(leftValues + at), offsets, indices, values, inner));
    }
  }
}

/** out = sparse × dense. `width` is a multiple of 8. */
export function multiplySparse(
  from: usize,
  to: usize,
  _thread: usize,
  offsets: usize,
  indices: usize,
  values: usize,
  dense: usize,
  width: usize,
  out: usize,
): void {
  const bytes = width * 4;
  for (let row = from; row < to; row++) {
    const sum = out + row * bytes;
    const end = endOf(offsets, row);
    let at = startOf(offsets, row);
    clear(sum, bytes);
    for (; at + LANES <= end; at += LANES) {
      const r0 = dense + load<u32>(indices + at) * bytes;
      const r1 = dense + load<u32>(indices + at, 4) * bytes;
      const r2 = dense + load<u32>(indices + at, 8) * bytes;
      const r3 = dense + load<u32>(indices + at, 12) * bytes;
      inline.always(addScaled4(sum, v128.load(values + at), r0, r1, r2, r3, bytes));
    }
    for (; at < end; at += 4) addScaled(sum, load<f32>(values + at), dense + load<u32>(indices + at) * bytes, bytes);
  }
}
