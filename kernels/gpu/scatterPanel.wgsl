// Copies the panel into the lower triangle.

struct Arguments { start: u32, stop: u32, matrix: u32, width: u32, first: u32, size: u32, panel: u32 }

const ROWS = 16u;

@compute @workgroup_size(16, 16)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) lane: vec3u) {
  let row = args.start + ROWS * group.x + lane.y;
  for (var column = lane.x; row < args.stop && column < args.size; column += 16u) {
    let other = args.first + column;
    // Within the panel's own rows, only the lower triangle is written, so that no two lanes meet.
    if row < args.first || row >= other {
      setWord(args.matrix + max(row, other) * args.width + min(row, other), word(args.panel + row * args.size + column));
    }
  }
}
