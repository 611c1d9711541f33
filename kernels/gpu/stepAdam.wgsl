struct Arguments {
  start: u32, stop: u32,
  places: u32, gradients: u32, width: u32, weights: u32, means: u32, squares: u32,
  meanShare: f32, squareShare: f32, rate: f32, decay: f32,
}

const LEAST = 1e-12;
const ROWS = 1u;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let row = args.start + group.x;
  var place = row;
  if args.places != 0u {
    place = word(args.places + row);
  }
  for (var column = lane; column < args.width; column += LANES) {
    let at = place * args.width + column;
    let gradient = float(args.gradients + row * args.width + column) + LEAST;
    let mean = mix(float(args.means + at), gradient, args.meanShare);
    let square = mix(float(args.squares + at), LEAST + gradient * gradient, args.squareShare);
    let kept = float(args.weights + at) * (1.0 - args.rate * args.decay);
    setFloat(args.weights + at, kept - args.rate * mean / sqrt(square));
    setFloat(args.means + at, mean);
    setFloat(args.squares + at, square);
  }
}
