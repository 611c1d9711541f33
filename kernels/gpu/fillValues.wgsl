// Sets every number to one value.

struct Arguments { start: u32, stop: u32, out: u32, value: f32 }

const ROWS = 64u;

@compute @workgroup_size(ROWS)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let at = args.start + id.x;
  if at < args.stop {
    setFloat(args.out + at, args.value);
  }
}
