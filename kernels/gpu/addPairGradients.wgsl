// Adds to each vector's gradient the margin's, times the sum of the other vectors.

struct Arguments { start: u32, stop: u32, vectors: u32, width: u32, count: u32, size: u32, margins: u32, gradients: u32 }

const ROWS = 1u;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let place = args.start + group.x;
  let scale = float(args.margins + place);
  for (var column = lane; column < args.size; column += LANES) {
    let first = place * args.width + column;
    let end = first + args.count * args.size;
    var sum = 0.0;
    for (var at = first; at < end; at += args.size) {
      sum += float(args.vectors + at);
    }
    for (var at = first; at < end; at += args.size) {
      setFloat(args.gradients + at, float(args.gradients + at) + scale * (sum - float(args.vectors + at)));
    }
  }
}
