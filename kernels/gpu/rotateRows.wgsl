// row = row × rotation, in place. `start` and `stop` count groups of 4 rows.

struct Arguments { start: u32, stop: u32, matrix: u32, width: u32, rotation: u32, scratch: u32 }

const ROWS = 16u;
const MOST_WIDTH = 1024u;

@compute @workgroup_size(16, 16)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) lane: vec3u) {
  let row = 4u * (args.start + ROWS * group.x);
  let width = args.width;
  let left = Operand(args.matrix + row * width, width, 1u, 4u * args.stop - row);
  // Every tile reads the whole rows, so none is written until all are known.
  var tiles: array<mat4x4f, MOST_WIDTH / TILE>;
  for (var column = 0u; column < width; column += TILE) {
    let right = Operand(args.rotation + column, 1u, width, width - column);
    tiles[column / TILE] = multiplyTile(left, right, width, lane.xy);
  }
  storageBarrier();
  for (var column = 0u; column < width; column += TILE) {
    storeTile(tiles[column / TILE], left.at + column, width, left.count, width - column, lane.xy);
  }
}
