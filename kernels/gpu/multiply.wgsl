// out = left × right. `start` and `stop` count groups of 4 rows.

struct Arguments {
  start: u32, stop: u32,
  left: u32, rowStep: u32, innerStep: u32, inner: u32, right: u32, columns: u32, out: u32, outWidth: u32,
}

const ROWS = 16u;

@compute @workgroup_size(16, 16)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_id) lane: vec3u,
) {
  let row = 4u * (args.start + ROWS * group.x);
  let left = Operand(args.left + row * args.rowStep, args.rowStep, args.innerStep, 4u * args.stop - row);
  for (var column = TILE * group.y; column < args.columns; column += TILE * groups.y) {
    let right = Operand(args.right + column, 1u, args.columns, args.columns - column);
    let sums = multiplyTile(left, right, args.inner, lane.xy);
    storeTile(sums, args.out + row * args.outWidth + column, args.outWidth, left.count, right.count, lane.xy);
  }
}
