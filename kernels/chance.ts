/** A number in [0, 1) that depends on the seed and the place alone, so that it is the same on any thread. */
export function chance(seed: u32, place: u32): f32 {
  let bits = seed + place * 0x9e3779b9;
  bits = (bits ^ (bits >> 16)) * 0x85ebca6b;
  bits = (bits ^ (bits >> 13)) * 0xc2b2ae35;
  return <f32>(<i32>((bits ^ (bits >> 16)) >> 8)) * (1.0 / 16777216);
}
