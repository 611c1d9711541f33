// The columns of each row's highest scores, in no order, and without those that are hidden for the row.
//
// Each lane finds the highest of its own columns. At least `depth` scores reach the depth-th highest of those, which is
// the bar, and seldom many more. A row of `out` is the bar, how many positive scores reach it, and the first `room` of them.

struct Arguments {
  start: u32, stop: u32,
  scores: u32, width: u32, offsets: u32, hidden: u32, depth: u32, room: u32, out: u32,
}

const ROWS = 1u;
const ALL_LANES = 256u;

var<workgroup> highest: array<f32, ALL_LANES>;
var<workgroup> bar: f32;
var<workgroup> found: atomic<u32>;

@compute @workgroup_size(ALL_LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let row = args.start + group.x;
  let scores = args.scores + row * args.width;
  let out = args.out + row * (2u + args.room);
  let end = word(args.offsets + row + 1u);
  for (var entry = word(args.offsets + row) + lane; entry < end; entry += ALL_LANES) {
    setFloat(scores + word(args.hidden + entry), 0.0);
  }
  storageBarrier();

  var own = 0.0;
  for (var column = lane; column < args.width; column += ALL_LANES) {
    own = max(own, float(scores + column));
  }
  highest[lane] = own;
  workgroupBarrier();
  var rank = 1u;
  for (var other = 0u; other < ALL_LANES; other++) {
    rank += u32(highest[other] > own || (highest[other] == own && other < lane));
  }
  if rank == args.depth {
    bar = own;
  }
  workgroupBarrier();

  for (var column = lane; own >= bar && column < args.width; column += ALL_LANES) {
    let score = float(scores + column);
    if score >= bar && score > 0.0 {
      let place = atomicAdd(&found, 1u);
      if place < args.room {
        setWord(out + 2u + place, column);
      }
    }
  }
  workgroupBarrier();
  if lane == 0u {
    setFloat(out, bar);
    setWord(out + 1u, atomicLoad(&found));
  }
}
