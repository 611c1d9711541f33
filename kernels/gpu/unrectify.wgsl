// Takes the gradients of a layer's units back through `rectify`, in place.

struct Arguments { start: u32, stop: u32, units: u32, width: u32, dropout: f32, gradients: u32 }

const ROWS = 1u;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let first = (args.start + group.x) * args.width;
  for (var unit = first + lane; unit < first + args.width; unit += LANES) {
    let isActive = unit > first && float(args.units + unit) > 0.0;
    setFloat(args.gradients + unit, select(0.0, float(args.gradients + unit) / (1.0 - args.dropout), isActive));
  }
}
