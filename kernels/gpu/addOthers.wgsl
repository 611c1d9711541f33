// Adds to each row of `out` the other rows of its run, times the run's share. `start` and `stop` count runs.

struct Arguments { start: u32, stop: u32, offsets: u32, shares: u32, rows: u32, width: u32, out: u32 }

const ROWS = 1u;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let run = args.start + group.x;
  let share = float(args.shares + run);
  let first = word(args.offsets + run) * args.width;
  let end = word(args.offsets + run + 1u) * args.width;
  for (var column = lane; column < args.width; column += LANES) {
    var sum = 0.0;
    for (var at = first + column; at < end; at += args.width) {
      sum += float(args.rows + at);
    }
    for (var at = first + column; at < end; at += args.width) {
      setFloat(args.out + at, float(args.out + at) + share * (sum - float(args.rows + at)));
    }
  }
}
