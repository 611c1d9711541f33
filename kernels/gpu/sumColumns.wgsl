// The sum of each column's first `height` numbers. `start` and `stop` count groups of 4 columns.

struct Arguments { start: u32, stop: u32, matrix: u32, width: u32, height: u32, out: u32 }

const ROWS = 16u;

@compute @workgroup_size(4u * ROWS)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let column = 4u * args.start + id.x;
  if column < 4u * args.stop {
    var sum = 0.0;
    for (var row = 0u; row < args.height; row++) {
      sum += float(args.matrix + row * args.width + column);
    }
    setFloat(args.out + column, sum);
  }
}
