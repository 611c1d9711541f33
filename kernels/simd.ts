/** A vector's width in bytes. */
export const LANES: usize = 16;

/** sum + a × b. The product is rounded by itself, so the result is the same on every processor. */
export function madd(sum: v128, a: v128, b: v128): v128 {
  return f32x4.add(sum, f32x4.mul(a, b));
}

export function total(v: v128): f32 {
  return f32x4.extract_lane(v, 0) + f32x4.extract_lane(v, 1) + (f32x4.extract_lane(v, 2) + f32x4.extract_lane(v, 3));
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
