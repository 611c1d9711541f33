// One side of alternating least squares, by the conjugate gradient of kernels/als.ts. A workgroup solves one row.
//
// A vector of up to 1024 numbers lies in registers: lane l has its columns l, l + 256, l + 512 and l + 768. Neighbours
// come 32 at a time. First 8 lanes share the dot product of each, and then the lanes add them up by column.

struct Arguments {
  start: u32, stop: u32,
  offsets: u32, neighbours: u32, boosts: u32, targets: u32, fixed: u32, diagonal: u32, solved: u32,
  width: u32, steps: u32, relaxation: f32, scratch: u32,
}

const ROWS = 1u;
const ALL_LANES = 256u;
const DOT_LANES = 8u;
const CHUNK = ALL_LANES / DOT_LANES;
const CONVERGED = 1e-10;

var<workgroup> entries: vec2u;
var<workgroup> operand: array<f32, 4u * ALL_LANES>;
var<workgroup> parts: array<f32, ALL_LANES>;
var<workgroup> neighbourRows: array<u32, CHUNK>;
var<workgroup> scales: array<f32, CHUNK>;

fn total(lane: u32, value: f32) -> f32 {
  parts[lane] = value;
  for (var count = ALL_LANES / 4u; count > 0u; count /= 4u) {
    workgroupBarrier();
    if lane < count {
      parts[lane] += parts[lane + count] + parts[lane + 2u * count] + parts[lane + 3u * count];
    }
  }
  return workgroupUniformLoad(&parts[0]);
}

// The lane's columns of the vector at this address, with `padding` past its end.
fn columnsAt(at: u32, lane: u32, padding: f32) -> vec4f {
  var four = vec4f(padding);
  for (var i = 0u; i < 4u; i++) {
    if lane + i * ALL_LANES < args.width {
      four[i] = float(at + lane + i * ALL_LANES);
    }
  }
  return four;
}

// Σ (b y · v − aim × t) y, over the neighbours in `range`.
fn sumOfNeighbours(v: vec4f, aim: f32, range: vec2u, lane: u32) -> vec4f {
  for (var i = 0u; i < 4u; i++) {
    operand[lane + i * ALL_LANES] = v[i];
  }
  workgroupBarrier();
  // Where there are more lanes than columns, teams of `span` lanes take turns at the neighbours.
  let span = min(2u << firstLeadingBit(args.width - 1u), ALL_LANES);
  var sum = vec4f();
  for (var first = range.x; first < range.y; first += CHUNK) {
    let count = min(CHUNK, range.y - first);
    let own = lane / DOT_LANES;
    var part = 0.0;
    var row = 0u;
    if own < count {
      row = args.fixed + word(args.neighbours + first + own) * args.width;
      for (var column = lane % DOT_LANES; column < args.width; column += DOT_LANES) {
        part += operand[column] * float(row + column);
      }
    }
    parts[lane] = part;
    workgroupBarrier();
    if own < count && lane % DOT_LANES == 0u {
      for (var other = 1u; other < DOT_LANES; other++) {
        part += parts[lane + other];
      }
      let boost = float(args.boosts + first + own);
      var wanted = 1.0 + boost;
      if args.targets != 0u {
        wanted = float(args.targets + first + own);
      }
      scales[own] = boost * part - aim * wanted;
      neighbourRows[own] = row;
    }
    workgroupBarrier();
    for (var neighbour = lane / span; neighbour < count; neighbour += ALL_LANES / span) {
      sum += scales[neighbour] * columnsAt(neighbourRows[neighbour], lane % span, 0.0);
    }
  }
  parts[lane] = sum.x;
  workgroupBarrier();
  sum.x = 0.0;
  for (var other = lane; lane < span && other < ALL_LANES; other += span) {
    sum.x += parts[other];
  }
  workgroupBarrier();
  return sum;
}

@compute @workgroup_size(ALL_LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let row = args.start + group.x;
  let solved = args.solved + row * args.width;
  if lane == 0u {
    entries = vec2u(word(args.offsets + row), word(args.offsets + row + 1u));
  }
  let range = workgroupUniformLoad(&entries);
  var x = vec4f();
  if range.x < range.y {
    let diagonal = columnsAt(args.diagonal, lane, 1.0);
    x = columnsAt(solved, lane, 0.0);
    // Here the residual is A x − b, so steps are subtracted.
    var residual = diagonal * x + sumOfNeighbours(x, 1.0, range, lane);
    var size = total(lane, dot(residual, residual / diagonal));
    let enough = max(size * CONVERGED, 1e-30);
    var direction = residual / diagonal;
    for (var done = 0u; done < args.steps && size > enough; done++) {
      let product = diagonal * direction + sumOfNeighbours(direction, 0.0, range, lane);
      let stride = size / total(lane, dot(direction, product));
      x -= args.relaxation * stride * direction;
      residual -= stride * product;
      let next = total(lane, dot(residual, residual / diagonal));
      direction = residual / diagonal + next / size * direction;
      size = next;
    }
  }
  for (var i = 0u; i < 4u; i++) {
    if lane + i * ALL_LANES < args.width {
      setFloat(solved + lane + i * ALL_LANES, x[i]);
    }
  }
}
