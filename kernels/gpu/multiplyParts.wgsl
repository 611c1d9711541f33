// The workgroups of one part share out the tiles of its result.

struct Arguments { start: u32, stop: u32, tokens: u32, left: u32, leftWidth: u32, right: u32, width: u32, parts: u32 }

const ROWS = 1u;

@compute @workgroup_size(16, 16)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_id) lane: vec3u,
) {
  let part = args.start + group.x;
  let across = (args.width + TILE - 1u) / TILE;
  for (var tile = group.y; TILE * (tile / across) < args.leftWidth; tile += groups.y) {
    let row = TILE * (tile / across);
    let column = TILE * (tile % across);
    let left = Operand(args.left + part * args.tokens * args.leftWidth + row, 1u, args.leftWidth, args.leftWidth - row);
    let right = Operand(args.right + part * args.tokens * args.width + column, 1u, args.width, args.width - column);
    let out = args.parts + (part * args.leftWidth + row) * args.width + column;
    storeTile(multiplyTile(left, right, args.tokens, lane.xy), out, args.width, left.count, right.count, lane.xy);
  }
}
