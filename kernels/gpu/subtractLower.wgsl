// matrix −= left × strips, in the tiles that reach the lower triangle. Counts groups of 4 rows from the bottom.

struct Arguments { start: u32, stop: u32, matrix: u32, width: u32, size: u32, left: u32, strips: u32, scratch: u32 }

const ROWS = 16u;

@compute @workgroup_size(16, 16)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_id) lane: vec3u,
) {
  let below = args.start + ROWS * group.x;
  let bottom = args.width - 4u * below;
  let top = args.width - 4u * min(below + ROWS, args.stop);
  let left = Operand(args.left + top * args.size, args.size, 1u, bottom - top);
  for (var column = TILE * group.y; column < bottom; column += TILE * groups.y) {
    let right = Operand(args.strips + column, 1u, args.width, bottom - column);
    let corner = args.matrix + top * args.width + column;
    let before = Operand(corner, 1u, args.width, right.count);
    var sums = multiplyTile(left, right, args.size, lane.xy);
    for (var i = 0u; i < 4u; i++) {
      sums[i] = fourOf(before, 4u * lane.x, 4u * lane.y + i, left.count) - sums[i];
    }
    storeTile(sums, corner, args.width, left.count, right.count, lane.xy);
  }
}
