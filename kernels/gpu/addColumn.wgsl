// out[row] += source[row × sourceStep]

struct Arguments { start: u32, stop: u32, source: u32, sourceStep: u32, out: u32 }

const ROWS = 64u;

@compute @workgroup_size(ROWS)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let row = args.start + id.x;
  if row < args.stop {
    setFloat(args.out + row, float(args.out + row) + float(args.source + row * args.sourceStep));
  }
}
