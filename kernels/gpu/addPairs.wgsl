// A factorization machine's term: the dot products of all pairs of `count` vectors.

struct Arguments { start: u32, stop: u32, vectors: u32, width: u32, count: u32, size: u32, margins: u32 }

const ROWS = 1u;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let place = args.start + group.x;
  var pairs = 0.0;
  for (var column = lane; column < args.size; column += LANES) {
    var sum = 0.0;
    for (var vector = 0u; vector < args.count; vector++) {
      let value = float(args.vectors + place * args.width + vector * args.size + column);
      pairs += sum * value;
      sum += value;
    }
  }
  let total = sumOfLanes(lane, pairs);
  if lane == 0u {
    setFloat(args.margins + place, float(args.margins + place) + total);
  }
}
