// The lower triangle of Σ rowᵀ × row over each block, into its own place among `partials`. `start` and `stop` count blocks.

struct Arguments { start: u32, stop: u32, matrix: u32, width: u32, groups: u32, blockSize: u32, partials: u32 }

const ROWS = 1u;

@compute @workgroup_size(16, 16)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_id) lane: vec3u,
) {
  let block = args.start + group.x;
  let width = args.width;
  let rows = args.matrix + 4u * block * args.blockSize * width;
  let height = 4u * min(args.blockSize, args.groups - block * args.blockSize);
  let side = (width + TILE - 1u) / TILE;
  for (var tile = group.y; tile < side * side; tile += groups.y) {
    let row = TILE * (tile / side);
    let column = TILE * (tile % side);
    if column <= row {
      let left = Operand(rows + row, 1u, width, width - row);
      let right = Operand(rows + column, 1u, width, width - column);
      let out = args.partials + (block * width + row) * width + column;
      storeTile(multiplyTile(left, right, height, lane.xy), out, width, left.count, right.count, lane.xy);
    }
  }
}
