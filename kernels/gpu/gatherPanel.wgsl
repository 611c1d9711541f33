// Copies the panel out of the lower triangle twice. The shader of `subtractLower` reads `strips` as the plain transpose.

struct Arguments { start: u32, stop: u32, matrix: u32, width: u32, first: u32, size: u32, panel: u32, strips: u32 }

const ROWS = 16u;

@compute @workgroup_size(16, 16)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) lane: vec3u) {
  let row = args.start + ROWS * group.x + lane.y;
  for (var column = lane.x; row < args.stop && column < args.size; column += 16u) {
    let other = args.first + column;
    let value = word(args.matrix + max(row, other) * args.width + min(row, other));
    setWord(args.panel + row * args.size + column, value);
    setWord(args.strips + column * args.width + row, value);
  }
}
