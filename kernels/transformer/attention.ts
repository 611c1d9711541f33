// Causal attention over windows of tokens that lie end to end. A token's row of `projected` has its query, key and value,
// each of `size` numbers that the heads share out. It attends to the tokens from its `starts` up to itself:
//
//   logit = query · key / √(a head's size) − the head's slope × the steps between them      (ALiBi; Press and others, 2022)
//
// `shares` has a row of `length` for each token and head: the softmax of those logits, counted from the window's start.
// Tokens are taken four at a time. Past the last, the last stands in with a share of 0.

import { addScaled4, clear, dot4, exp4, LANES, largest, madd, total } from "../simd";

/** Smaller shares would make subnormal gradients, which processors are slow at. */
const FARTHEST: f32 = 30;

/** The dot products of `vector` with the rows from `first` up to `last`, both included. */
function dotEach(vector: usize, first: usize, last: usize, step: usize, bytes: usize, out: usize): void {
  for (let row = first, at = out; row <= last; row += 4 * step, at += LANES)
    v128.store(
      at,
      inline.always(
        dot4(vector, row, min(row + step, last), min(row + 2 * step, last), min(row + 3 * step, last), bytes),
      ),
    );
}

/** out = Σ scale × row, over those rows. */
function mixRows(scales: usize, first: usize, last: usize, step: usize, bytes: usize, out: usize): void {
  clear(out, bytes);
  for (let row = first, at = scales; row <= last; row += 4 * step, at += LANES)
    inline.always(
      addScaled4(
        out,
        v128.load(at),
        row,
        min(row + step, last),
        min(row + 2 * step, last),
        min(row + 3 * step, last),
        bytes,
      ),
    );
}

/** Turns `count` dot products into shares, in place. */
function soften(row: usize, count: usize, scale: f32, slope: f32): void {
  const end = row + count * 4;
  const firstSteps = f32x4.sub(f32x4.splat(<f32>(count - 1)), f32x4(0, 1, 2, 3));
  let top = f32x4.splat(-Infinity);
  for (let at = row, steps = firstSteps; at < end; at += LANES, steps = f32x4.sub(steps, f32x4.splat(4))) {
    const logit = madd(f32x4.mul(v128.load(at), f32x4.splat(scale)), steps, f32x4.splat(-slope));
    const known = v128.bitselect(f32x4.splat(-Infinity), logit, f32x4.lt(steps, f32x4.splat(0)));
    v128.store(at, known);
    top = f32x4.pmax(top, known);
  }
  top = f32x4.splat(largest(top));
  let sum = f32x4.splat(0);
  for (let at = row; at < end; at += LANES) {
    const lead = f32x4.sub(v128.load(at), top);
    const odds = v128.and(inline.always(exp4(lead)), f32x4.gt(lead, f32x4.splat(-FARTHEST)));
    v128.store(at, odds);
    sum = f32x4.add(sum, odds);
  }
  const share = f32x4.splat(1 / total(sum));
  for (let at = row; at < end; at += LANES) v128.store(at, f32x4.mul(v128.load(at), share));
}

/** out = Σ share × value */
export function attend(
  from: usize,
  to: usize,
  _thread: usize,
  projected: usize,
  size: usize,
  heads: usize,
  starts: usize,
  length: usize,
  shares: usize,
  slopes: usize,
  out: usize,
): void {
  const bytes = (size / heads) * 4;
  const step = size * 12;
  const scale = <f32>1 / sqrt(<f32>(size / heads));
  for (let head: usize = 0; head < heads; head++) {
    for (let token = from; token < to; token++) {
      const start = <usize>load<i32>(starts + token * 4);
      const first = projected + start * step + head * bytes;
      const own = projected + token * step + head * bytes;
      const row = shares + (token * heads + head) * length * 4;
      dotEach(own, first + size * 4, own + size * 4, step, bytes, row);
      soften(row, token - start + 1, scale, load<f32>(slopes + head * 4));
      mixRows(row, first + size * 8, own + size * 8, step, bytes, out + token * size * 4 + head * bytes);
    }
  }
}

/** From the gradients of `attend`'s output to those of the dot products, laid out as `shares`, and of the queries. */
export function queryGradients(
  from: usize,
  to: usize,
  _thread: usize,
  projected: usize,
  size: usize,
  heads: usize,
  starts: usize,
  length: usize,
  shares: usize,
  outGradients: usize,
  dotGradients: usize,
  gradients: usize,
): void {
  const bytes = (size / heads) * 4;
  const step = size * 12;
  const scale = f32x4.splat(<f32>1 / sqrt(<f32>(size / heads)));
  for (let head: usize = 0; head < heads; head++) {
    for (let token = from; token < to; token++) {
      const start = <usize>load<i32>(starts + token * 4);
      const first = projected + start * step + head * bytes;
      const own = projected + token * step + head * bytes;
      const row = shares + (token * heads + head) * length * 4;
      const dots = dotGradients + (row - shares);
      const end = (token - start + 1) * 4;
      dotEach(outGradients + token * size * 4 + head * bytes, first + size * 8, own + size * 8, step, bytes, dots);
      let mean = f32x4.splat(0);
      for (let at: usize = 0; at < end; at += LANES) mean = madd(mean, v128.load(row + at), v128.load(dots + at));
      mean = f32x4.splat(total(mean));
      for (let at: usize = 0; at < end; at += LANES)
        v128.store(dots + at, f32x4.mul(f32x4.mul(scale, v128.load(row + at)), f32x4.sub(v128.load(dots + at), mean)));
      mixRows(dots, first + size * 4, own + size * 4, step, bytes, gradients + (own - projected));
    }
  }
}

/** As `mixRows`, for scales that lie `scaleStep` apart. */
function mixByColumn(
  scales: usize,
  scaleStep: usize,
  first: usize,
  last: usize,
  step: usize,
  bytes: usize,
  out: usize,
): void {
  clear(out, bytes);
  for (let row = first, at = scales; row <= last; row += 4 * step, at += 4 * scaleStep) {
    const four = f32x4(
      load<f32>(at),
      row + step <= last ? load<f32>(at + scaleStep) : 0,
      row + 2 * step <= last ? load<f32>(at + 2 * scaleStep) : 0,
      row + 3 * step <= last ? load<f32>(at + 3 * scaleStep) : 0,
    );
    inline.always(
      addScaled4(out, four, row, min(row + step, last), min(row + 2 * step, last), min(row + 3 * step, last), bytes),
    );
  }
}

/** Then those of the keys and values, each a sum over the tokens from its own up to its `ends`. */
export function keyGradients(
  from: usize,
  to: usize,
  _thread: usize,
  projected: usize,
  size: usize,
  heads: usize,
  starts: usize,
  length: usize,
  shares: usize,
  outGradients: usize,
  dotGradients: usize,
  gradients: usize,
  ends: usize,
): void {
  const bytes = (size / heads) * 4;
  const step = size * 12;
  const rowStep = heads * length * 4;
  for (let head: usize = 0; head < heads; head++) {
    for (let token = from; token < to; token++) {
      const later = <usize>load<i32>(ends + token * 4) - token - 1;
      const column = token * rowStep + (head * length + token - <usize>load<i32>(starts + token * 4)) * 4;
      const query = projected + token * step + head * bytes;
      const output = outGradients + token * size * 4 + head * bytes;
      const own = gradients + (query - projected);
      mixByColumn(dotGradients + column, rowStep, query, query + later * step, step, bytes, own + size * 4);
      mixByColumn(shares + column, rowStep, output, output + later * size * 4, size * 4, bytes, own + size * 8);
    }
  }
}
