// out = matrixᵀ. `start` and `stop` count groups of 4 rows.

struct Arguments { start: u32, stop: u32, matrix: u32, width: u32, height: u32, out: u32 }

const ROWS = 4u;

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
  let row = 4u * args.start + id.x;
  for (var column = id.y; row < 4u * args.stop && column < args.width; column += 16u * groups.y) {
    setWord(args.out + column * args.height + row, word(args.matrix + row * args.width + column));
  }
}
