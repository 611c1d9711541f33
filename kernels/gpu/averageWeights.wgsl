// `start` and `stop` count fours of numbers.

struct Arguments { start: u32, stop: u32, weights: u32, share: f32, averages: u32 }

const ROWS = 64u;

@compute @workgroup_size(4u * ROWS)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let at = 4u * args.start + id.x;
  if at < 4u * args.stop {
    setFloat(args.averages + at, mix(float(args.averages + at), float(args.weights + at), args.share));
  }
}
