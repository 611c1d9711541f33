// A row is a list of entries, each an index and a weight. Every index has a number in `wide`. Those below `embedded`
// also have a vector of `size` in `table`, which is added, times the weight, at the index's own column of the row's
// activations. So one sum looks up a category, pools a list, interpolates a number and projects a vector.

import { chance } from "../chance";
import { addScaled, clear, copyWords, LANES, madd, total } from "../simd";

/** The entry's weight, or 0 with the chance `dropout`. What stays is scaled up to the same mean. */
function keptWeight(weights: usize, entry: u32, seed: u32, dropout: f32): f32 {
  const weight = load<f32>(weights + entry * 4);
  return dropout > 0 ? (inline.always(chance(seed, entry)) < dropout ? 0 : weight / (1 - dropout)) : weight;
}

/** For each row in `batch`: its dense inputs and pooled vectors into `activations`, and its wide sum into `margins`. */
export function embedRows(
  from: usize,
  to: usize,
  _thread: usize,
  batch: usize,
  offsets: usize,
  indices: usize,
  weights: usize,
  columns: usize,
  embedded: u32,
  size: usize,
  seed: u32,
  dropout: f32,
  activations: usize,
  width: usize,
  margins: usize,
  wide: usize,
  table: usize,
  dense: usize,
  denseWidth: usize,
): void {
  for (let place = from; place < to; place++) {
    const row = load<u32>(batch + place * 4);
    const out = activations + place * width * 4;
    copyWords(out, dense + row * denseWidth * 4, denseWidth * 4);
    clear(out + denseWidth * 4, (width - denseWidth) * 4);
    let margin: f32 = 0;
    for (let entry = load<u32>(offsets + row * 4); entry < load<u32>(offsets + row * 4, 4); entry++) {
      const index = load<u32>(indices + entry * 4);
      margin += load<f32>(weights + entry * 4) * load<f32>(wide + index * 4);
      if (index >= embedded) continue;
      const weight = inline.always(keptWeight(weights, entry, seed, dropout));
      inline.always(addScaled(out + load<u32>(columns + index * 4) * 4, weight, table + index * size * 4, size * 4));
    }
    store<f32>(margins + place * 4, margin);
  }
}

/**
 * The reverse of `embedRows`: adds to the gradients of `wide` and `table`. Part p of `parts` owns every parts-th run
 * of 16 indices and takes the rows in order, so the sums do not depend on how many parts there are.
 */
export function spreadGradients(
  part: u32,
  _to: usize,
  _thread: usize,
  batch: usize,
  offsets: usize,
  indices: usize,
  weights: usize,
  columns: usize,
  embedded: u32,
  size: usize,
  seed: u32,
  dropout: f32,
  activations: usize,
  width: usize,
  margins: usize,
  wide: usize,
  table: usize,
  rows: usize,
  parts: u32,
): void {
  for (let place: usize = 0; place < rows; place++) {
    const row = load<u32>(batch + place * 4);
    for (let entry = load<u32>(offsets + row * 4); entry < load<u32>(offsets + row * 4, 4); entry++) {
      const index = load<u32>(indices + entry * 4);
      if (((index >> 4) & (parts - 1)) !== part) continue;
      const sum = wide + index * 4;
      store<f32>(sum, load<f32>(sum) + load<f32>(weights + entry * 4) * load<f32>(margins + place * 4));
      if (index >= embedded) continue;
      const weight = inline.always(keptWeight(weights, entry, seed, dropout));
      const gradient = activations + (place * width + load<u32>(columns + index * 4)) * 4;
      inline.always(addScaled(table + index * size * 4, weight, gradient, size * 4));
    }
  }
}

/** A factorization machine's term: the dot products of all pairs of `count` vectors, as ½ (|Σ v|² − Σ |v|²). */
export function addPairs(
  from: usize,
  to: usize,
  _thread: usize,
  vectors: usize,
  width: usize,
  count: usize,
  size: usize,
  margins: usize,
): void {
  for (let place = from; place < to; place++) {
    const first = vectors + place * width * 4;
    let pairs = f32x4.splat(0);
    for (let lane = first; lane < first + size * 4; lane += LANES) {
      let sum = f32x4.splat(0);
      for (let at = lane; at < lane + count * size * 4; at += size * 4) {
        pairs = madd(pairs, sum, v128.load(at));
        sum = f32x4.add(sum, v128.load(at));
      }
    }
    store<f32>(margins + place * 4, load<f32>(margins + place * 4) + total(pairs));
  }
}

/** Adds to each vector's gradient the margin's, times the sum of the other vectors. */
export function addPairGradients(
  from: usize,
  to: usize,
  _thread: usize,
  vectors: usize,
  width: usize,
  count: usize,
  size: usize,
  margins: usize,
  gradients: usize,
): void {
  for (let place = from; place < to; place++) {
    const first = place * width * 4;
    const scale = v128.load32_splat(margins + place * 4);
    for (let lane = first; lane < first + size * 4; lane += LANES) {
      const end = lane + count * size * 4;
      let sum = f32x4.splat(0);
      for (let at = lane; at < end; at += size * 4) sum = f32x4.add(sum, v128.load(vectors + at));
      for (let at = lane; at < end; at += size * 4) {
        v128.store(gradients + at, madd(v128.load(gradients + at), scale, f32x4.sub(sum, v128.load(vectors + at))));
      }
    }
  }
}
