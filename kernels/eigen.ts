// The eigenpairs of a symmetric matrix, in doubles: Householder reflections make it tridiagonal, and QL steps with Wilkinson's
// shift then make it diagonal (Golub and Van Loan, 8.3). Both are applied to the rows of an identity, which become the
// eigenvectors. Only whole rows are worked on, two numbers at a time. `bytes` is a row's length, a multiple of 16.

const MOST_STEPS = 60;

function at(vector: usize, place: usize): f64 {
  return load<f64>(vector + place * 8);
}

function put(vector: usize, place: usize, value: f64): void {
  store<f64>(vector + place * 8, value);
}

function dot(a: usize, b: usize, bytes: usize): f64 {
  let sums = f64x2.splat(0);
  for (let byte: usize = 0; byte < bytes; byte += 16)
    sums = f64x2.add(sums, f64x2.mul(v128.load(a + byte), v128.load(b + byte)));
  return f64x2.extract_lane(sums, 0) + f64x2.extract_lane(sums, 1);
}

/** out += scale × vector */
function addScaled(out: usize, scale: f64, vector: usize, bytes: usize): void {
  const scales = f64x2.splat(scale);
  for (let byte: usize = 0; byte < bytes; byte += 16)
    v128.store(out + byte, f64x2.add(v128.load(out + byte), f64x2.mul(scales, v128.load(vector + byte))));
}

function turn(a: usize, b: usize, bytes: usize, cosine: f64, sine: f64): void {
  const c = f64x2.splat(cosine);
  const s = f64x2.splat(sine);
  for (let byte: usize = 0; byte < bytes; byte += 16) {
    const x = v128.load(a + byte);
    const y = v128.load(b + byte);
    v128.store(a + byte, f64x2.sub(f64x2.mul(c, x), f64x2.mul(s, y)));
    v128.store(b + byte, f64x2.add(f64x2.mul(s, x), f64x2.mul(c, y)));
  }
}

/** With H = I − β v vᵀ, clears row k beyond its neighbour. The matrix becomes H A H, and the vectors H Z. Gives that neighbour. */
function reflect(k: usize, size: usize, matrix: usize, vectors: usize, bytes: usize, work: usize): f64 {
  // The row is needed no more, so it holds v.
  const v = matrix + k * bytes;
  memory.fill(v, 0, (k + 1) * 8);
  const length = copysign(sqrt(dot(v, v, bytes)), at(v, k + 1));
  if (abs(length) < 1e-150) return 0;
  put(v, k + 1, at(v, k + 1) + length);
  const beta = 2 / dot(v, v, bytes);
  const skipped = (k * 8) & ~15;
  const rest = bytes - skipped;

  memory.fill(work, 0, bytes);
  for (let row = k + 1; row < size; row++)
    addScaled(work + skipped, beta * at(v, row), matrix + row * bytes + skipped, rest);
  addScaled(work, (-beta / 2) * dot(work, v, bytes), v, bytes);
  for (let row = k + 1; row < size; row++) {
    addScaled(matrix + row * bytes + skipped, -at(v, row), work + skipped, rest);
    addScaled(matrix + row * bytes + skipped, -at(work, row), v + skipped, rest);
  }

  memory.fill(work, 0, bytes);
  for (let row = k + 1; row < size; row++) addScaled(work, at(v, row), vectors + row * bytes, bytes);
  for (let row = k + 1; row < size; row++) addScaled(vectors + row * bytes, -beta * at(v, row), work, bytes);
  return -length;
}

/** One shifted step on the block from `first` to `last`, by rotations from its end upwards. `beside` has the numbers next to the diagonal. */
function step(first: usize, last: usize, diagonal: usize, beside: usize, vectors: usize, bytes: usize): void {
  const half = (at(diagonal, first + 1) - at(diagonal, first)) / (2 * at(beside, first));
  const shift = at(diagonal, first) - at(beside, first) / (half + copysign(sqrt(half * half + 1), half));
  let pivot = at(diagonal, last) - shift;
  let cosine: f64 = 1;
  let sine: f64 = 1;
  let moved: f64 = 0;
  for (let row = last; row > first; row--) {
    const bulge = sine * at(beside, row - 1);
    const kept = cosine * at(beside, row - 1);
    const length = sqrt(bulge * bulge + pivot * pivot);
    put(beside, row, length);
    sine = length > 0 ? bulge / length : 0;
    cosine = length > 0 ? pivot / length : 1;
    const lower = at(diagonal, row) - moved;
    const mixed = (at(diagonal, row - 1) - lower) * sine + 2 * cosine * kept;
    moved = sine * mixed;
    put(diagonal, row, lower + moved);
    pivot = cosine * mixed - kept;
    turn(vectors + (row - 1) * bytes, vectors + row * bytes, bytes, cosine, sine);
  }
  put(diagonal, first, at(diagonal, first) - moved);
  put(beside, first, pivot);
  put(beside, last, 0);
}

/** It takes one block, and spoils the matrix. `vectors` start as the identity, and `room` is two rows long. */
export function diagonalize(
  _from: usize,
  size: usize,
  _thread: usize,
  matrix: usize,
  width: usize,
  vectors: usize,
  values: usize,
  room: usize,
): void {
  const bytes = width * 8;
  const beside = room + bytes;
  let scale: f64 = 0;
  for (let k: usize = 0; k < size; k++) {
    put(values, k, at(matrix + k * bytes, k));
    put(beside, k, k + 1 < size ? reflect(k, size, matrix, vectors, bytes, room) : 0);
    scale = max(scale, abs(at(values, k)) + abs(at(beside, k)));
  }
  for (let first: usize = 0; first < size; first++)
    for (let steps = 0; steps < MOST_STEPS; steps++) {
      let last = first;
      while (abs(at(beside, last)) > f64.EPSILON * scale) last++;
      if (last === first) break;
      step(first, last, values, beside, vectors, bytes);
    }
}
