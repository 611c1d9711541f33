/** A vector's width in bytes. */
export const LANES: usize = 16;

/** sum + a × b. The product is rounded by itself, so the result is the same on every processor. */
export function madd(sum: v128, a: v128, b: v128): v128 {
  return f32x4.add(sum, f32x4.mul(a, b));
}

export function total(v: v128): f32 {
  return f32x4.extract_lane(v, 0) + f32x4.extract_lane(v, 1) + (f32x4.extract_lane(v, 2) + f32x4.extract_lane(v, 3));
}

export function largest(v: v128): f32 {
  return max(
    max(f32x4.extract_lane(v, 0), f32x4.extract_lane(v, 1)),
    max(f32x4.extract_lane(v, 2), f32x4.extract_lane(v, 3)),
  );
}

/** The totals of four vectors, as the lanes of one. */
export function totals(a: v128, b: v128, c: v128, d: v128): v128 {
  const ab = f32x4.add(v128.shuffle<f32>(a, b, 0, 4, 1, 5), v128.shuffle<f32>(a, b, 2, 6, 3, 7));
  const cd = f32x4.add(v128.shuffle<f32>(c, d, 0, 4, 1, 5), v128.shuffle<f32>(c, d, 2, 6, 3, 7));
  return f32x4.add(v128.shuffle<f32>(ab, cd, 0, 1, 4, 5), v128.shuffle<f32>(ab, cd, 2, 3, 6, 7));
}

/** The dot products of `v` with four rows of `bytes` bytes, a multiple of 32. */
export function dot4(v: usize, r0: usize, r1: usize, r2: usize, r3: usize, bytes: usize): v128 {
  let s0 = f32x4.splat(0);
  let s1 = s0;
  let s2 = s0;
  let s3 = s0;
  for (let at: usize = 0; at < bytes; at += 2 * LANES) {
    const low = v128.load(v + at);
    const high = v128.load(v + at, 16);
    s0 = f32x4.add(s0, madd(f32x4.mul(low, v128.load(r0 + at)), high, v128.load(r0 + at, 16)));
    s1 = f32x4.add(s1, madd(f32x4.mul(low, v128.load(r1 + at)), high, v128.load(r1 + at, 16)));
    s2 = f32x4.add(s2, madd(f32x4.mul(low, v128.load(r2 + at)), high, v128.load(r2 + at, 16)));
    s3 = f32x4.add(s3, madd(f32x4.mul(low, v128.load(r3 + at)), high, v128.load(r3 + at, 16)));
  }
  return totals(s0, s1, s2, s3);
}

/** out += the four rows, each times its lane of `scales`. `bytes` is a multiple of 32. */
export function addScaled4(out: usize, scales: v128, r0: usize, r1: usize, r2: usize, r3: usize, bytes: usize): void {
  const c0 = v128.shuffle<f32>(scales, scales, 0, 0, 0, 0);
  const c1 = v128.shuffle<f32>(scales, scales, 1, 1, 1, 1);
  const c2 = v128.shuffle<f32>(scales, scales, 2, 2, 2, 2);
  const c3 = v128.shuffle<f32>(scales, scales, 3, 3, 3, 3);
  for (let at: usize = 0; at < bytes; at += 2 * LANES) {
    const low = f32x4.add(
      madd(f32x4.mul(c0, v128.load(r0 + at)), c1, v128.load(r1 + at)),
      madd(f32x4.mul(c2, v128.load(r2 + at)), c3, v128.load(r3 + at)),
    );
    const high = f32x4.add(
      madd(f32x4.mul(c0, v128.load(r0 + at, 16)), c1, v128.load(r1 + at, 16)),
      madd(f32x4.mul(c2, v128.load(r2 + at, 16)), c3, v128.load(r3 + at, 16)),
    );
    v128.store(out + at, f32x4.add(v128.load(out + at), low));
    v128.store(out + at, f32x4.add(v128.load(out + at, 16), high), 16);
  }
}

/** eˣ to a relative 2e-7, as 2ⁿ eʳ with |r| ≤ ½ ln 2. x is held within ±80. */
export function exp4(given: v128): v128 {
  const x = f32x4.pmin(f32x4.pmax(given, f32x4.splat(-80)), f32x4.splat(80));
  const n = f32x4.nearest(f32x4.mul(x, f32x4.splat(Mathf.LOG2E)));
  // ln 2 in two parts, so that the first product is exact.
  const r = madd(madd(x, n, f32x4.splat(-0.693359375)), n, f32x4.splat(2.1219444e-4));
  let series = madd(f32x4.splat(1.0 / 120), r, f32x4.splat(1.0 / 720));
  series = madd(f32x4.splat(1.0 / 24), r, series);
  series = madd(f32x4.splat(1.0 / 6), r, series);
  series = madd(f32x4.splat(0.5), r, series);
  series = madd(f32x4.splat(1), r, series);
  series = madd(f32x4.splat(1), r, series);
  return f32x4.mul(series, i32x4.shl(i32x4.add(i32x4.trunc_sat_f32x4_s(n), i32x4.splat(127)), 23));
}

/** `memory.copy` is slow on a shared memory. `bytes` is a multiple of 4, and the two places do not overlap. */
export function copyWords(out: usize, from: usize, bytes: usize): void {
  let at: usize = 0;
  for (; at + LANES <= bytes; at += LANES) v128.store(out + at, v128.load(from + at));
  for (; at < bytes; at += 4) store<u32>(out + at, load<u32>(from + at));
}

/** `bytes` is a multiple of 16. */
export function clear(out: usize, bytes: usize): void {
  for (let at: usize = 0; at < bytes; at += LANES) v128.store(out + at, f32x4.splat(0));
}

/** out += scale × v. `bytes` is a multiple of 16. */
export function addScaled(out: usize, scale: f32, v: usize, bytes: usize): void {
  for (let at: usize = 0; at < bytes; at += LANES) {
    v128.store(out + at, madd(v128.load(out + at), f32x4.splat(scale), v128.load(v + at)));
  }
}
