// Adagrad for the indices that the batch touched, shared out as in `spreadGradients`. The lanes look at one entry of a
// row each. One lane then steps the wide weights of those found, which tells it which are new, and all step their vectors.

struct Arguments {
  start: u32, stop: u32,
  batch: u32, rows: u32, parts: u32, offsets: u32, indices: u32, embedded: u32, size: u32, decays: u32,
  wide: u32, wideGradients: u32, wideSquares: u32, wideRate: f32, widePenalty: f32,
  table: u32, tableGradients: u32, tableSquares: u32, tableRate: f32, tablePenalty: f32,
}

const ROWS = 1u;

var<workgroup> found: array<u32, LANES>;
var<workgroup> foundCount: atomic<u32>;
// How many were found, and how many of them are new and have a vector. Those are moved to the front.
var<workgroup> counts: vec2u;

fn adagrad(weight: u32, gradient: u32, square: u32, rate: f32, decay: f32) {
  let slope = float(gradient) + decay * float(weight);
  let sum = float(square) + slope * slope;
  setFloat(weight, float(weight) - rate * slope / sqrt(sum));
  setFloat(square, sum);
  setFloat(gradient, 0.0);
}

// A gradient of zero marks an index that has had its step.
fn isDue(index: u32) -> bool {
  return float(args.wideGradients + index) != 0.0;
}

fn stepWideWeights() -> vec2u {
  let count = atomicExchange(&foundCount, 0u);
  var vectors = 0u;
  for (var place = 0u; place < count; place++) {
    let index = found[place];
    if isDue(index) {
      let decay = args.widePenalty * float(args.decays + index);
      adagrad(args.wide + index, args.wideGradients + index, args.wideSquares + index, args.wideRate, decay);
      found[vectors] = index;
      vectors += u32(index < args.embedded);
    }
  }
  return vec2u(count, vectors);
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let part = args.start + group.x;
  for (var first = 0u; first < args.rows; first += LANES) {
    var entry = 0u;
    var end = 0u;
    if first + lane < args.rows {
      let row = args.offsets + word(args.batch + first + lane);
      entry = word(row);
      end = word(row + 1u);
    }
    loop {
      for (; entry < end; entry++) {
        let index = word(args.indices + entry);
        if (index & (args.parts - 1u)) == part && isDue(index) {
          found[atomicAdd(&foundCount, 1u)] = index;
          break;
        }
      }
      entry++;
      storageBarrier();
      workgroupBarrier();
      if lane == 0u {
        counts = stepWideWeights();
      }
      let count = workgroupUniformLoad(&counts);
      if count.x == 0u {
        break;
      }
      for (var cell = lane; cell < count.y * args.size; cell += LANES) {
        let index = found[cell / args.size];
        let at = index * args.size + cell % args.size;
        let decay = args.tablePenalty * float(args.decays + index);
        adagrad(args.table + at, args.tableGradients + at, args.tableSquares + at, args.tableRate, decay);
      }
      storageBarrier();
      workgroupBarrier();
    }
  }
}
