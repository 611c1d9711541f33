// Copies the lower triangle to the upper.

struct Arguments { start: u32, stop: u32, matrix: u32, width: u32 }

const ROWS = 16u;

@compute @workgroup_size(16, 16)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_id) lane: vec3u,
) {
  let top = args.start + ROWS * group.x;
  let row = top + lane.y;
  for (var column = top + 16u * group.y + lane.x; row < args.stop && column < args.width; column += 16u * groups.y) {
    if column > row {
      setWord(args.matrix + row * args.width + column, word(args.matrix + column * args.width + row));
    }
  }
}
