// `start` and `stop` count fours of numbers.

struct Arguments { start: u32, stop: u32, parts: u32, count: u32, length: u32, out: u32 }

const ROWS = 16u;

@compute @workgroup_size(4u * ROWS)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let at = 4u * args.start + id.x;
  if at >= 4u * args.stop {
    return;
  }
  var sum = 0.0;
  for (var part = 0u; part < args.count; part++) {
    sum += float(args.parts + part * args.length + at);
  }
  setFloat(args.out + at, sum);
}
