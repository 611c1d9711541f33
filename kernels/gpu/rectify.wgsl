// max(x, 0) in place, with each unit dropped by chance. A row's first unit is always 1.

struct Arguments { start: u32, stop: u32, units: u32, width: u32, seed: u32, dropout: f32 }

const ROWS = 1u;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let first = (args.start + group.x) * args.width;
  for (var unit = first + lane; unit < first + args.width; unit += LANES) {
    let scale = select(0.0, 1.0 / (1.0 - args.dropout), chance(args.seed, unit) >= args.dropout);
    setFloat(args.units + unit, select(scale * max(float(args.units + unit), 0.0), 1.0, unit == first));
  }
}
