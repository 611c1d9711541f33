// Adagrad for whole rows of a matrix. It leaves their gradients at zero.

struct Arguments { start: u32, stop: u32, weights: u32, gradients: u32, squares: u32, width: u32, rate: f32 }

const ROWS = 1u;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let first = (args.start + group.x) * args.width;
  for (var at = first + lane; at < first + args.width; at += LANES) {
    let gradient = float(args.gradients + at);
    let square = float(args.squares + at) + gradient * gradient;
    setFloat(args.weights + at, float(args.weights + at) - args.rate * gradient / sqrt(square));
    setFloat(args.squares + at, square);
    setFloat(args.gradients + at, 0.0);
  }
}
