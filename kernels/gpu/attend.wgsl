// A workgroup takes one token. For each head its lanes first share out the earlier tokens, and then the output's columns.

struct Arguments {
  start: u32, stop: u32,
  projected: u32, size: u32, heads: u32, starts: u32, length: u32, shares: u32, slopes: u32, out: u32,
}

const ROWS = 1u;
const FARTHEST = 30.0;
var<workgroup> logits: array<f32, LONGEST_WINDOW>;
var<workgroup> odds: array<f32, LONGEST_WINDOW>;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let token = args.start + group.x;
  let count = token - word(args.starts + token) + 1u;
  let width = args.size / args.heads;
  let step = 3u * args.size;
  for (var head = 0u; head < args.heads; head++) {
    let query = args.projected + token * step + head * width;
    let keys = query + args.size - (count - 1u) * step;
    for (var other = lane; other < count; other += LANES) {
      let likeness = dotProduct(query, keys + other * step, width) / sqrt(f32(width));
      logits[other] = likeness - float(args.slopes + head) * f32(count - 1u - other);
    }
    workgroupBarrier();
    var top = logits[0];
    for (var other = 1u; other < count; other++) {
      top = max(top, logits[other]);
    }
    var part = 0.0;
    for (var other = lane; other < count; other += LANES) {
      odds[other] = select(0.0, exp(logits[other] - top), logits[other] - top > -FARTHEST);
      part += odds[other];
    }
    let share = 1.0 / sumOfLanes(lane, part);
    for (var other = lane; other < count; other += LANES) {
      setFloat(args.shares + (token * args.heads + head) * args.length + other, share * odds[other]);
    }
    for (var column = lane; column < width; column += LANES) {
      var sum = 0.0;
      for (var other = 0u; other < count; other++) {
        sum += odds[other] * float(keys + args.size + other * step + column);
      }
      setFloat(args.out + token * args.size + head * width + column, share * sum);
    }
    workgroupBarrier();
  }
}
