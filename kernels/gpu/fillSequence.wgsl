// out[row] = step × row: zeros, or the rows' own numbers.

struct Arguments {
  start: u32, stop: u32,
  step: u32, out: u32,
}

const ROWS = 256u;

@compute @workgroup_size(ROWS)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let row = args.start + id.x;
  if row < args.stop {
    setWord(args.out + row, args.step * row);
  }
}
