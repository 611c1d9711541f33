// Brings each row to a length of 1, and keeps what it was multiplied by.

struct Arguments { start: u32, stop: u32, values: u32, width: u32, scales: u32 }

const ROWS = 1u;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let row = args.start + group.x;
  let first = args.values + row * args.width;
  var own = 0.0;
  for (var at = first + lane; at < first + args.width; at += LANES) {
    own += float(at) * float(at);
  }
  let squares = sumOfLanes(lane, own);
  let scale = select(0.0, inverseSqrt(squares), squares > 1e-12);
  for (var at = first + lane; at < first + args.width; at += LANES) {
    setFloat(at, scale * float(at));
  }
  if lane == 0u {
    setFloat(args.scales + row, scale);
  }
}
