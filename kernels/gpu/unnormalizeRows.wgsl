// Takes gradients back through `normalizeRows`, in place: only what is across the vector counts.

struct Arguments { start: u32, stop: u32, values: u32, width: u32, scales: u32, gradients: u32 }

const ROWS = 1u;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let row = args.start + group.x;
  let first = row * args.width;
  var own = 0.0;
  for (var at = first + lane; at < first + args.width; at += LANES) {
    own += float(args.gradients + at) * float(args.values + at);
  }
  let along = sumOfLanes(lane, own);
  let scale = float(args.scales + row);
  for (var at = first + lane; at < first + args.width; at += LANES) {
    setFloat(args.gradients + at, scale * (float(args.gradients + at) - along * float(args.values + at)));
  }
}
