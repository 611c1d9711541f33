// From a tower's sums to the vectors that meet in the softmax, and back. `width` is a multiple of 4.

import { LANES, madd, total } from "../simd";

function dot(a: usize, b: usize, bytes: usize): f32 {
  let sum = f32x4.splat(0);
  for (let at: usize = 0; at < bytes; at += LANES) sum = madd(sum, v128.load(a + at), v128.load(b + at));
  return total(sum);
}

/** Brings each row to a length of 1, and keeps what it was multiplied by. */
export function normalizeRows(
  from: usize,
  to: usize,
  _thread: usize,
  values: usize,
  width: usize,
  scales: usize,
): void {
  const bytes = width * 4;
  for (let row = from; row < to; row++) {
    const own = values + row * bytes;
    const squares = dot(own, own, bytes);
    const scale: f32 = squares > 1e-12 ? 1 / sqrt(squares) : 0;
    for (let at = own; at < own + bytes; at += LANES) v128.store(at, f32x4.mul(v128.load(at), f32x4.splat(scale)));
    store<f32>(scales + row * 4, scale);
  }
}

/** Takes gradients back through `normalizeRows`, in place: only what is across the vector counts. */
export function unnormalizeRows(
  from: usize,
  to: usize,
  _thread: usize,
  values: usize,
  width: usize,
  scales: usize,
  gradients: usize,
): void {
  const bytes = width * 4;
  for (let row = from; row < to; row++) {
    const first = row * bytes;
    const against = f32x4.splat(-dot(gradients + first, values + first, bytes));
    const scale = v128.load32_splat(scales + row * 4);
    for (let at = first; at < first + bytes; at += LANES)
      v128.store(gradients + at, f32x4.mul(scale, madd(v128.load(gradients + at), against, v128.load(values + at))));
  }
}

/** Adds to each row of `out` the other rows of its run, times the run's share. `from` and `to` count runs. */
export function addOthers(
  from: usize,
  to: usize,
  _thread: usize,
  offsets: usize,
  shares: usize,
  rows: usize,
  width: usize,
  out: usize,
): void {
  const bytes = width * 4;
  for (let run = from; run < to; run++) {
    const share = v128.load32_splat(shares + run * 4);
    const first = load<u32>(offsets + run * 4) * bytes;
    const end = load<u32>(offsets + run * 4, 4) * bytes;
    for (let lane = first; lane < first + bytes; lane += LANES) {
      let sum = f32x4.splat(0);
      for (let at = lane; at < end; at += bytes) sum = f32x4.add(sum, v128.load(rows + at));
      for (let at = lane; at < end; at += bytes)
        v128.store(out + at, madd(v128.load(out + at), share, f32x4.sub(sum, v128.load(rows + at))));
    }
  }
}
