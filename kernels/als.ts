// One side of alternating least squares. For each row x, with neighbours y of boost b and target t:
//
//   (D + Σ b y yᵀ) x = Σ t y
//
// For ratings, D = λI, b = 1 and t is the rating. For positives of confidence 1 + b, D = YᵀY + λI and t = 1 + b, and the
// caller has rotated the factors so that D is diagonal. That removes the dense product from every step of the
// conjugate gradient, and makes D⁻¹ a free preconditioner. The time goes into passes over the neighbours, four at once.

import { addScaled, addScaled4, dot4, LANES, madd, total } from "./simd";

/** Stop once the preconditioned squared residual has shrunk this much: what remains is rounding. */
const CONVERGED: f32 = 1e-10;

/**
 * Moves each row of `solved` `relaxation` times as far as up to `steps` steps would. Each thread needs 4 rows of `scratch`,
 * zero at first. With `targets` 0, t = 1 + b.
 */
export function solveRows(
  from: usize,
  to: usize,
  thread: usize,
  offsets: usize,
  neighbours: usize,
  boosts: usize,
  targets: usize,
  fixed: usize,
  diagonal: usize,
  solved: usize,
  width: usize,
  steps: i32,
  relaxation: f32,
  scratch: usize,
): void {
  const bytes = width * 4;
  const residual = scratch + thread * 4 * bytes;
  const direction = residual + bytes;
  const product = direction + bytes;
  const zeros = product + bytes;

  for (let row = from; row < to; row++) {
    const x = solved + row * bytes;
    const first = <usize>load<i32>(offsets + row * 4) * 4;
    const last = <usize>load<i32>(offsets + row * 4, 4) * 4;
    if (first === last) {
      memory.fill(x, 0, bytes);
      continue;
    }

    // Here the residual is A x − b, so steps are subtracted.
    multiply(
      x,
      residual,
      1,
      true,
      neighbours + first,
      neighbours + last,
      boosts + first,
      targets ? targets + first : 0,
      fixed,
      diagonal,
      zeros,
      bytes,
    );
    let size = weightedSquare(residual, diagonal, bytes);
    const enough = max<f32>(size * CONVERGED, 1e-30);
    memory.fill(direction, 0, bytes);
    let carry: f32 = 0;

    for (let step = 1; step <= steps && size > enough; step++) {
      for (let at: usize = 0; at < bytes; at += LANES) {
        const preconditioned = f32x4.div(v128.load(residual + at), v128.load(diagonal + at));
        v128.store(direction + at, madd(preconditioned, f32x4.splat(carry), v128.load(direction + at)));
      }
      // The last step needs only its length, which halves its pass.
      const more = step < steps;
      const curvature = multiply(
        direction,
        product,
        0,
        more,
        neighbours + first,
        neighbours + last,
        boosts + first,
        0,
        fixed,
        diagonal,
        zeros,
        bytes,
      );
      addScaled(x, (-relaxation * size) / curvature, direction, bytes);
      if (!more) break;
      addScaled(residual, -size / curvature, product, bytes);
      const next = weightedSquare(residual, diagonal, bytes);
      carry = next / size;
      size = next;
    }
  }
}

/** Gives vᵀAv. If `keep`, also sets out = A v − aim × Σ t y. */
function multiply(
  v: usize,
  out: usize,
  aim: f32,
  keep: bool,
  first: usize,
  last: usize,
  boosts: usize,
  targets: usize,
  fixed: usize,
  diagonal: usize,
  zeros: usize,
  bytes: usize,
): f32 {
  let curvature = f32x4.splat(0);
  for (let at: usize = 0; at < bytes; at += LANES) {
    const scaled = f32x4.mul(v128.load(diagonal + at), v128.load(v + at));
    curvature = madd(curvature, scaled, v128.load(v + at));
    v128.store(out + at, scaled);
  }
  for (let at = first; at < last; at += LANES) {
    // Past the row's end, a neighbour of zeros stands in and adds nothing.
    const y0 = fixed + <usize>load<i32>(at) * bytes;
    const y1 = at + 4 < last ? fixed + <usize>load<i32>(at, 4) * bytes : zeros;
    const y2 = at + 8 < last ? fixed + <usize>load<i32>(at, 8) * bytes : zeros;
    const y3 = at + 12 < last ? fixed + <usize>load<i32>(at, 12) * bytes : zeros;
    const boost = v128.load(boosts + (at - first));
    const dots = inline.always(dot4(v, y0, y1, y2, y3, bytes));
    curvature = madd(curvature, f32x4.mul(boost, dots), dots);
    if (!keep) continue;
    const target = targets ? v128.load(targets + (at - first)) : f32x4.add(boost, f32x4.splat(1));
    const scales = madd(f32x4.mul(boost, dots), f32x4.splat(-aim), target);
    inline.always(addScaled4(out, scales, y0, y1, y2, y3, bytes));
  }
  return total(curvature);
}

/** vᵀ D⁻¹ v */
function weightedSquare(v: usize, diagonal: usize, bytes: usize): f32 {
  let sum = f32x4.splat(0);
  for (let at: usize = 0; at < bytes; at += LANES) {
    sum = madd(sum, v128.load(v + at), f32x4.div(v128.load(v + at), v128.load(diagonal + at)));
  }
  return total(sum);
}
