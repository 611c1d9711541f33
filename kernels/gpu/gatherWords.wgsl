// out[row] = column[order[row]], for a column whose values have `width` words each.

struct Arguments {
  start: u32, stop: u32,
  column: u32, width: u32, order: u32, out: u32,
}

const ROWS = 256u;

@compute @workgroup_size(ROWS)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let row = args.start + id.x;
  if row >= args.stop {
    return;
  }
  let first = args.column + args.width * word(args.order + row);
  for (var part = 0u; part < args.width; part++) {
    setWord(args.out + args.width * row + part, word(first + part));
  }
}
