struct Arguments {
  start: u32, stop: u32,
  out: u32, width: u32, scales: u32, outGradients: u32, base: u32, gradients: u32,
}

const ROWS = 1u;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let row = args.start + group.x;
  let first = row * args.width;
  var part = 0.0;
  for (var at = first + lane; at < first + args.width; at += LANES) {
    part += float(args.out + at) * float(args.outGradients + at);
  }
  let along = sumOfLanes(lane, part) / f32(args.width);
  for (var at = first + lane; at < first + args.width; at += LANES) {
    let across = float(args.outGradients + at) - along * float(args.out + at);
    setFloat(args.gradients + at, floatOrZero(args.base, at) + float(args.scales + row) * across);
  }
}
