// Each item's nearest others, from the product of two sparse matrices: items by users, and users by items.

import { LANES } from "../simd";
import { addSparseRow, endOf, startOf } from "../sparse";
import { barOf, drain, keyOf, offer } from "./best";

/** The k largest of each row of left × right, times `scales` by column. Each thread needs `stride` zeros in `sums`. */
export function nearestRows(
  from: usize,
  to: usize,
  thread: usize,
  leftOffsets: usize,
  leftIndices: usize,
  leftValues: usize,
  offsets: usize,
  indices: usize,
  values: usize,
  sums: usize,
  stride: usize,
  scales: usize,
  items: usize,
  k: usize,
  heaps: usize,
  outIndices: usize,
  outValues: usize,
): void {
  const own = sums + thread * stride * 4;
  const heap = heaps + thread * (k + 8) * 8;
  for (let row = from; row < to; row++) {
    let work: usize = 0;
    for (let at = startOf(leftOffsets, row); at < endOf(leftOffsets, row); at += 4) {
      const user = load<u32>(leftIndices + at);
      inline.always(addSparseRow(own, load<f32>(leftValues + at), offsets, indices, values, user));
      work += endOf(offsets, user) - startOf(offsets, user);
    }
    store<f32>(own + row * 4, 0);
    // Whichever is shorter: a pass over all items, or one more over those just met.
    if (work > items) {
      for (let item: u32 = 0; item < items; item++) inline.always(take(own, item, scales, heap, k));
    } else {
      for (let at = startOf(leftOffsets, row); at < endOf(leftOffsets, row); at += 4) {
        const user = load<u32>(leftIndices + at);
        for (let met = startOf(offsets, user); met < endOf(offsets, user); met += 4) {
          inline.always(take(own, load<u32>(indices + met), scales, heap, k));
        }
      }
    }
    drain(heap, k, row, outIndices, outValues);
  }
}

function take(sums: usize, item: u32, scales: usize, heap: usize, k: usize): void {
  const value = load<f32>(sums + item * 4) * load<f32>(scales + item * 4);
  store<f32>(sums + item * 4, 0);
  if (value >= inline.always(barOf(heap))) offer(heap, k, keyOf(value, item));
}

/**
 * Each item's k most correlated others, over the n users who rated both: Σ ab / √(Σ a² Σ b²) × (n − 1) / (n − 1 + shrinkage).
 * Each thread needs 4 × `items` zeros in `sums`.
 */
export function correlatedRows(
  from: usize,
  to: usize,
  thread: usize,
  leftOffsets: usize,
  leftIndices: usize,
  leftValues: usize,
  offsets: usize,
  indices: usize,
  values: usize,
  sums: usize,
  shrinkage: f32,
  items: usize,
  k: usize,
  heaps: usize,
  outIndices: usize,
  outValues: usize,
): void {
  const own = sums + thread * items * LANES;
  const heap = heaps + thread * (k + 8) * 8;
  for (let row = from; row < to; row++) {
    for (let at = startOf(leftOffsets, row); at < endOf(leftOffsets, row); at += 4) {
      const user = load<u32>(leftIndices + at);
      const a = load<f32>(leftValues + at);
      for (let met = startOf(offsets, user); met < endOf(offsets, user); met += 4) {
        const b = load<f32>(values + met);
        const cell = own + load<u32>(indices + met) * LANES;
        v128.store(cell, f32x4.add(v128.load(cell), f32x4(a * b, a * a, b * b, 1)));
      }
    }
    // The same way again, so that the time goes by the pairs met and not by the catalogue.
    for (let at = startOf(leftOffsets, row); at < endOf(leftOffsets, row); at += 4) {
      const user = load<u32>(leftIndices + at);
      for (let met = startOf(offsets, user); met < endOf(offsets, user); met += 4) {
        const item = load<u32>(indices + met);
        const cell = own + item * LANES;
        const others = load<f32>(cell, 12) - 1;
        if (others < 0) continue;
        const value =
          (load<f32>(cell) / sqrt(load<f32>(cell, 4) * load<f32>(cell, 8))) * (others / (others + shrinkage));
        v128.store(cell, f32x4.splat(0));
        if (value >= barOf(heap) && item !== row) offer(heap, k, keyOf(value, item));
      }
    }
    drain(heap, k, row, outIndices, outValues);
  }
}
