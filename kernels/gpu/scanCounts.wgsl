// Each row of `width` counts becomes its exclusive prefix sums, and its total goes to totals[row].

struct Arguments {
  start: u32, stop: u32,
  counts: u32, width: u32, totals: u32,
}

const ROWS = 1u;

var<workgroup> laneSums: array<u32, LANES>;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let row = args.start + group.x;
  let counts = args.counts + row * args.width;
  let share = (args.width + LANES - 1u) / LANES;
  let end = min(share * (lane + 1u), args.width);
  var own = 0u;
  for (var at = share * lane; at < end; at++) {
    own += word(counts + at);
  }

  // Hillis and Steele's scan of the lanes' sums.
  var sum = own;
  for (var back = 1u; back < LANES; back *= 2u) {
    laneSums[lane] = sum;
    workgroupBarrier();
    if lane >= back {
      sum += laneSums[lane - back];
    }
    workgroupBarrier();
  }
  if lane == LANES - 1u {
    setWord(args.totals + row, sum);
  }

  var before = sum - own;
  for (var at = share * lane; at < end; at++) {
    let count = word(counts + at);
    setWord(counts + at, before);
    before += count;
  }
}
