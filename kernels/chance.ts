/** A number in [0, 1) that depends on the seed and the place alone, so that it is the same on any thread. */
export function chance(seed: u32, place: u32): f32 {
  let bits = seed + place * 0x9e3779b9;
  bits = (bits ^ (bits >> 16)) * 0x85ebca6b;
  bits = (bits ^ (bits >> 13)) * 0xc2b2ae35;
  return <f32>(<i32>((bits ^ (bits >> 16)) >> 8)) * (1.0 / 16777216);
}

/** The same for four places in a row. */
export function chances(seed: u32, first: u32): v128 {
  const step: i32 = 0x9e3779b9;
  let bits = i32x4.add(i32x4.splat(seed + first * step), i32x4(0, step, 2 * step, 3 * step));
  bits = i32x4.mul(v128.xor(bits, i32x4.shr_u(bits, 16)), i32x4.splat(0x85ebca6b));
  bits = i32x4.mul(v128.xor(bits, i32x4.shr_u(bits, 13)), i32x4.splat(0xc2b2ae35));
  bits = i32x4.shr_u(v128.xor(bits, i32x4.shr_u(bits, 16)), 8);
  return f32x4.mul(f32x4.convert_i32x4_s(bits), f32x4.splat(1.0 / 16777216));
}
