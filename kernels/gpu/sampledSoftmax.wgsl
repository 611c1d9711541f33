struct Arguments {
  start: u32, stop: u32,
  logits: u32, width: u32, offsets: u32, barredOffsets: u32, barred: u32, weights: u32,
  vectors: u32, positives: u32, size: u32, logitGradients: u32, vectorGradients: u32, positiveGradients: u32,
}

const FARTHEST = 25.0;
const ROWS = 1u;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let token = args.start + group.x;
  let row = token * args.width;
  let first = token * args.size;
  for (var entry = word(args.barredOffsets + token) + lane; entry < word(args.barredOffsets + token + 1u); entry += LANES) {
    setFloat(args.logits + row + word(args.barred + entry), -1e9);
  }
  storageBarrier();
  var part = 0.0;
  for (var at = first + lane; at < first + args.size; at += LANES) {
    part += float(args.vectors + at) * float(args.positives + at);
  }
  let positive = sumOfLanes(lane, part);

  part = 0.0;
  for (var column = lane; column < args.width; column += LANES) {
    let lead = float(args.logits + row + column) + float(args.offsets + column) - positive;
    let odds = select(0.0, exp(clamp(lead, -FARTHEST, FARTHEST)), lead > -FARTHEST);
    setFloat(args.logitGradients + row + column, odds);
    part += odds;
  }
  let sum = sumOfLanes(lane, part);
  let share = float(args.weights + token) / (1.0 + sum);
  for (var at = row + lane; at < row + args.width; at += LANES) {
    setFloat(args.logitGradients + at, share * float(args.logitGradients + at));
  }
  for (var at = first + lane; at < first + args.size; at += LANES) {
    setFloat(args.vectorGradients + at, -share * sum * float(args.positives + at));
    setFloat(args.positiveGradients + at, -share * sum * float(args.vectors + at));
  }
}
