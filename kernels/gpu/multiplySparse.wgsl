// out = the sparse matrix × dense

struct Arguments { start: u32, stop: u32, offsets: u32, indices: u32, values: u32, dense: u32, width: u32, out: u32 }

const ROWS = 1u;

@compute @workgroup_size(LANES)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let row = args.start + group.x;
  let first = word(args.offsets + row);
  let end = word(args.offsets + row + 1u);
  for (var column = LANES * group.y + lane; column < args.width; column += LANES * groups.y) {
    var sum = 0.0;
    for (var entry = first; entry < end; entry++) {
      sum += float(args.values + entry) * float(args.dense + word(args.indices + entry) * args.width + column);
    }
    setFloat(args.out + row * args.width + column, sum);
  }
}
