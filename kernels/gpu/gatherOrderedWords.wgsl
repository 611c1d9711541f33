// The low (`half` = 0) or the high word of each double values[order[row]]. With the sign flipped, and all bits of a
// negative number, the words sort as the doubles do.

struct Arguments {
  start: u32, stop: u32,
  values: u32, half: u32, order: u32, out: u32,
}

const ROWS = 256u;

@compute @workgroup_size(ROWS)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let row = args.start + id.x;
  if row >= args.stop {
    return;
  }
  let low = args.values + 2u * word(args.order + row);
  let flips = select(args.half << 31u, 0xffffffffu, word(low + 1u) >= 0x80000000u);
  setWord(args.out + row, word(low + args.half) ^ flips);
}
