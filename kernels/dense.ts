// Dense matrices of f32, row by row. `width` is a multiple of 8, and rows come in groups of 4: `from` and `to` count groups.

import { addScaled, addScaled4, dot4, LANES, madd } from "./simd";

/** out[row] = matrix[row] · vector */
export function dotRows(
  from: usize,
  to: usize,
  _thread: usize,
  matrix: usize,
  width: usize,
  vector: usize,
  out: usize,
): void {
  const bytes = width * 4;
  for (let group = from; group < to; group++) {
    const row = matrix + group * 4 * bytes;
    v128.store(
      out + group * LANES,
      inline.always(dot4(vector, row, row + bytes, row + 2 * bytes, row + 3 * bytes, bytes)),
    );
  }
}

/** out += Σ weights[row] × matrix[row]. Here `from` and `to` count rows. All add to one place, so this takes one block. */
export function addRows(
  from: usize,
  to: usize,
  _thread: usize,
  matrix: usize,
  width: usize,
  weights: usize,
  out: usize,
): void {
  for (let row = from; row < to; row++) {
    const weight = load<f32>(weights + row * 4);
    if (weight !== 0) inline.always(addScaled(out, weight, matrix + row * width * 4, width * 4));
  }
}

/** The lower triangle of Σ rowᵀ × row over one block of `blockSize` groups, into its own place among `partials`. */
export function gramian(
  block: usize,
  _to: usize,
  _thread: usize,
  matrix: usize,
  width: usize,
  groups: usize,
  blockSize: usize,
  partials: usize,
): void {
  const bytes = width * 4;
  const out = partials + block * width * bytes;
  const end = min(groups, (block + 1) * blockSize);
  memory.fill(out, 0, width * bytes);
  for (let group = block * blockSize; group < end; group++) {
    const r0 = matrix + group * 4 * bytes;
    const r1 = r0 + bytes;
    const r2 = r1 + bytes;
    const r3 = r2 + bytes;
    for (let at: usize = 0; at < bytes; at += 4) {
      const column = f32x4(load<f32>(r0 + at), load<f32>(r1 + at), load<f32>(r2 + at), load<f32>(r3 + at));
      inline.always(addScaled4(out + at * width, column, r0, r1, r2, r3, (at + 32) & ~31));
    }
  }
}

/** row = row × rotation, in place. Each thread needs 4 rows of `scratch`. */
export function rotateRows(
  from: usize,
  to: usize,
  thread: usize,
  matrix: usize,
  width: usize,
  rotation: usize,
  scratch: usize,
): void {
  const bytes = width * 4;
  const copy = scratch + thread * 4 * bytes;
  for (let group = from; group < to; group++) {
    const rows = matrix + group * 4 * bytes;
    memory.copy(copy, rows, 4 * bytes);
    for (let at: usize = 0; at < bytes; at += 2 * LANES) {
      multiplyTile(copy, bytes, 4, width, rotation + at, bytes, rows + at, bytes);
    }
  }
}

/**
 * out = left × right, over `columns` columns. Left's element (r, k) is at r × rowStep + k × innerStep, so swapping the
 * steps transposes it. Each row of `right` has `columns` numbers, and each row of `out` has `outWidth`.
 */
export function multiply(
  from: usize,
  to: usize,
  _thread: usize,
  left: usize,
  rowStep: usize,
  innerStep: usize,
  inner: usize,
  right: usize,
  columns: usize,
  out: usize,
  outWidth: usize,
): void {
  for (let at: usize = 0; at < columns * 4; at += 2 * LANES) {
    for (let group = from; group < to; group++) {
      const rows = left + group * 16 * rowStep;
      const tile = out + group * 16 * outWidth + at;
      multiplyTile(rows, rowStep * 4, innerStep * 4, inner, right + at, columns * 4, tile, outWidth * 4);
    }
  }
}

/** out = matrixᵀ, where `matrix` has `height` rows. */
export function transposeRows(
  from: usize,
  to: usize,
  _thread: usize,
  matrix: usize,
  width: usize,
  height: usize,
  out: usize,
): void {
  for (let column: usize = 0; column < width; column++) {
    for (let row = from * 4; row < to * 4; row++) {
      store<u32>(out + (column * height + row) * 4, load<u32>(matrix + (row * width + column) * 4));
    }
  }
}

/** 4 rows by 8 columns of a product, summed in registers. Steps are in bytes. */
export function multiplyTile(
  left: usize,
  rowStep: usize,
  innerStep: usize,
  inner: usize,
  right: usize,
  rightStep: usize,
  out: usize,
  outStep: usize,
): void {
  let low0 = f32x4.splat(0);
  let low1 = low0;
  let low2 = low0;
  let low3 = low0;
  let high0 = low0;
  let high1 = low0;
  let high2 = low0;
  let high3 = low0;
  let row = right;
  for (let at = left; at < left + inner * innerStep; at += innerStep) {
    const low = v128.load(row);
    const high = v128.load(row, 16);
    const a0 = v128.load32_splat(at);
    low0 = madd(low0, a0, low);
    high0 = madd(high0, a0, high);
    const a1 = v128.load32_splat(at + rowStep);
    low1 = madd(low1, a1, low);
    high1 = madd(high1, a1, high);
    const a2 = v128.load32_splat(at + 2 * rowStep);
    low2 = madd(low2, a2, low);
    high2 = madd(high2, a2, high);
    const a3 = v128.load32_splat(at + 3 * rowStep);
    low3 = madd(low3, a3, low);
    high3 = madd(high3, a3, high);
    row += rightStep;
  }
  storePair(out, low0, high0);
  storePair(out + outStep, low1, high1);
  storePair(out + 2 * outStep, low2, high2);
  storePair(out + 3 * outStep, low3, high3);
}

function storePair(out: usize, low: v128, high: v128): void {
  v128.store(out, low);
  v128.store(out, high, 16);
}
