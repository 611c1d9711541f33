// The in-batch softmax of kernels/network/softmax.ts: each logit becomes the loss's gradient by it.

struct Arguments { start: u32, stop: u32, logits: u32, width: u32, scale: f32, offsets: u32, owners: u32, items: u32, weights: u32 }

const ROWS = 1u;
const FARTHEST = 20.0;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let row = args.start + group.x;
  let own = args.logits + row * args.width;
  let owner = word(args.owners + row);
  let item = word(args.items + row);
  let positive = args.scale * float(own + row) + float(args.offsets + row);
  storageBarrier();
  var sum = 0.0;
  for (var column = lane; column < args.width; column += LANES) {
    let isPositive = word(args.owners + column) == owner || word(args.items + column) == item;
    let lead = float(args.offsets + column) - positive + args.scale * float(own + column);
    let odds = select(exp(clamp(lead, -FARTHEST, FARTHEST)), 0.0, isPositive);
    setFloat(own + column, odds);
    sum += odds;
  }
  let total = sumOfLanes(lane, sum);
  let share = float(args.weights + row) / (1.0 + total);
  for (var column = lane; column < args.width; column += LANES) {
    setFloat(own + column, share * select(float(own + column), -total, column == row));
  }
}
