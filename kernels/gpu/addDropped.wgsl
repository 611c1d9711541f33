struct Arguments { start: u32, stop: u32, rows: u32, width: u32, seed: u32, dropout: f32, base: u32, out: u32 }

const ROWS = 4u;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let row = args.start + ROWS * group.x;
  for (var at = row * args.width + lane; at < min(row + ROWS, args.stop) * args.width; at += 256u) {
    let scale = select(0.0, 1.0 / (1.0 - args.dropout), chance(args.seed, at) >= args.dropout);
    setFloat(args.out + at, floatOrZero(args.base, at) + scale * float(args.rows + at));
  }
}
