// Adagrad (Duchi, Hazan and Singer, 2011): s += g², w −= rate × g / √s. Every step leaves its gradients at zero.

import { LANES, madd } from "../simd";

function step(weights: usize, gradients: usize, squares: usize, bytes: usize, rate: f32, decay: f32): void {
  for (let at: usize = 0; at < bytes; at += LANES) {
    const weight = v128.load(weights + at);
    const gradient = madd(v128.load(gradients + at), f32x4.splat(decay), weight);
    const square = madd(v128.load(squares + at), gradient, gradient);
    v128.store(weights + at, madd(weight, f32x4.splat(-rate), f32x4.div(gradient, f32x4.sqrt(square))));
    v128.store(squares + at, square);
    v128.store(gradients + at, f32x4.splat(0));
  }
}

/** Steps whole rows of a matrix. */
export function stepRows(
  from: usize,
  to: usize,
  _thread: usize,
  weights: usize,
  gradients: usize,
  squares: usize,
  width: usize,
  rate: f32,
): void {
  const start = from * width * 4;
  step(weights + start, gradients + start, squares + start, (to - from) * width * 4, rate, 0);
}

/**
 * Steps the indices that the batch touched, shared out as in `spreadGradients`. An index's `decays` is its share of
 * the penalty for each batch that it is expected in, so that an epoch applies the whole of it.
 */
export function stepIndices(
  part: u32,
  _to: usize,
  _thread: usize,
  batch: usize,
  rows: usize,
  parts: u32,
  offsets: usize,
  indices: usize,
  embedded: u32,
  size: usize,
  decays: usize,
  wide: usize,
  wideGradients: usize,
  wideSquares: usize,
  wideRate: f32,
  widePenalty: f32,
  table: usize,
  tableGradients: usize,
  tableSquares: usize,
  tableRate: f32,
  tablePenalty: f32,
): void {
  for (let place: usize = 0; place < rows; place++) {
    const row = load<u32>(batch + place * 4);
    for (let entry = load<u32>(offsets + row * 4); entry < load<u32>(offsets + row * 4, 4); entry++) {
      const index = load<u32>(indices + entry * 4);
      const at = index * 4;
      // A gradient of zero marks an index that has had its step.
      if (((index >> 4) & (parts - 1)) !== part || load<f32>(wideGradients + at) === 0) continue;
      const decay = load<f32>(decays + at);
      const gradient = load<f32>(wideGradients + at) + widePenalty * decay * load<f32>(wide + at);
      const square = load<f32>(wideSquares + at) + gradient * gradient;
      store<f32>(wide + at, load<f32>(wide + at) - (wideRate * gradient) / sqrt(square));
      store<f32>(wideSquares + at, square);
      store<f32>(wideGradients + at, 0);
      if (index >= embedded) continue;
      const start = at * size;
      step(table + start, tableGradients + start, tableSquares + start, size * 4, tableRate, tablePenalty * decay);
    }
  }
}
