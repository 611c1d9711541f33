// For each row in `batch`: its dense inputs and pooled vectors into `activations`, and its wide sum into `margins`. A lane
// owns every LANES-th activation, so the entries need no barrier between them.

struct Arguments {
  start: u32, stop: u32,
  batch: u32, offsets: u32, indices: u32, weights: u32, columns: u32, embedded: u32, size: u32, seed: u32, dropout: f32,
  activations: u32, width: u32, margins: u32, wide: u32, table: u32, dense: u32, denseWidth: u32,
}

const ROWS = 1u;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let place = args.start + group.x;
  let row = word(args.batch + place);
  let out = args.activations + place * args.width;
  for (var column = lane; column < args.width; column += LANES) {
    var value = 0.0;
    if column < args.denseWidth {
      value = float(args.dense + row * args.denseWidth + column);
    }
    setFloat(out + column, value);
  }
  var margin = 0.0;
  let end = word(args.offsets + row + 1u);
  for (var entry = word(args.offsets + row); entry < end; entry++) {
    let index = word(args.indices + entry);
    let weight = float(args.weights + entry);
    margin += weight * float(args.wide + index);
    if index < args.embedded && chance(args.seed, entry) >= args.dropout {
      let column = word(args.columns + index);
      let kept = weight / (1.0 - args.dropout);
      for (var at = (lane - column) % LANES; at < args.size; at += LANES) {
        setFloat(out + column + at, float(out + column + at) + kept * float(args.table + index * args.size + at));
      }
    }
  }
  if lane == 0u {
    setFloat(args.margins + place, margin);
  }
}
