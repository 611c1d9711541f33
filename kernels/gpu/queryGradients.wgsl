// Shared out as in attend.wgsl.

struct Arguments {
  start: u32, stop: u32,
  projected: u32, size: u32, heads: u32, starts: u32, length: u32, shares: u32,
  outGradients: u32, dotGradients: u32, gradients: u32,
}

const ROWS = 1u;
var<workgroup> dots: array<f32, LONGEST_WINDOW>;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let token = args.start + group.x;
  let count = token - word(args.starts + token) + 1u;
  let width = args.size / args.heads;
  let step = 3u * args.size;
  for (var head = 0u; head < args.heads; head++) {
    let query = token * step + head * width;
    let keys = args.projected + query + args.size - (count - 1u) * step;
    let output = args.outGradients + token * args.size + head * width;
    let row = (token * args.heads + head) * args.length;
    var part = 0.0;
    for (var other = lane; other < count; other += LANES) {
      dots[other] = dotProduct(output, keys + args.size + other * step, width);
      part += float(args.shares + row + other) * dots[other];
    }
    let mean = sumOfLanes(lane, part);
    for (var other = lane; other < count; other += LANES) {
      dots[other] = float(args.shares + row + other) * (dots[other] - mean) / sqrt(f32(width));
      setFloat(args.dotGradients + row + other, dots[other]);
    }
    workgroupBarrier();
    for (var column = lane; column < width; column += LANES) {
      var sum = 0.0;
      for (var other = 0u; other < count; other++) {
        sum += dots[other] * float(keys + other * step + column);
      }
      setFloat(args.gradients + query + column, sum);
    }
    workgroupBarrier();
  }
}
