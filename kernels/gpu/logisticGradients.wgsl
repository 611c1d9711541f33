// Turns each margin into the logistic loss's gradient by it. With `weights` 0, every row weighs 1.

struct Arguments { start: u32, stop: u32, batch: u32, labels: u32, weights: u32, margins: u32 }

const ROWS = 64u;

@compute @workgroup_size(ROWS)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let place = args.start + id.x;
  if place < args.stop {
    let row = word(args.batch + place);
    // WGSL leaves an overflow undefined.
    var gradient = 1.0 / (1.0 + exp(min(-float(args.margins + place), 80.0))) - float(args.labels + row);
    if args.weights != 0u {
      gradient *= float(args.weights + row);
    }
    setFloat(args.margins + place, gradient);
  }
}
