struct Arguments { start: u32, stop: u32, rows: u32, width: u32, out: u32, scales: u32 }

const ROWS = 1u;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let row = args.start + group.x;
  let first = row * args.width;
  var squares = 0.0;
  for (var at = first + lane; at < first + args.width; at += LANES) {
    squares += float(args.rows + at) * float(args.rows + at);
  }
  let scale = 1.0 / sqrt(sumOfLanes(lane, squares) / f32(args.width) + 1e-6);
  for (var at = first + lane; at < first + args.width; at += LANES) {
    setFloat(args.out + at, scale * float(args.rows + at));
  }
  if lane == 0u {
    setFloat(args.scales + row, scale);
  }
}
