// out += left × right, where `out` is dense. A workgroup adds one row of `right` at a time to its own row of `out`. The
// columns of such a row are distinct, so no two lanes meet, and the sums are in the CPU's order.

struct Arguments {
  start: u32, stop: u32,
  leftOffsets: u32, leftIndices: u32, leftValues: u32, offsets: u32, indices: u32, values: u32, out: u32, width: u32,
}

const ROWS = 1u;
const CHUNK = 128u;

struct Term { first: u32, end: u32, scale: f32 }

var<workgroup> entries: vec2u;
var<workgroup> terms: array<Term, CHUNK>;

@compute @workgroup_size(CHUNK)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let row = args.start + group.x;
  let out = args.out + row * args.width;
  if lane == 0u {
    entries = vec2u(word(args.leftOffsets + row), word(args.leftOffsets + row + 1u));
  }
  let range = workgroupUniformLoad(&entries);
  for (var first = range.x; first < range.y; first += CHUNK) {
    let count = min(CHUNK, range.y - first);
    if lane < count {
      let inner = args.offsets + word(args.leftIndices + first + lane);
      terms[lane] = Term(word(inner), word(inner + 1u), float(args.leftValues + first + lane));
    }
    workgroupBarrier();
    for (var place = 0u; place < count; place++) {
      let term = terms[place];
      for (var entry = term.first + lane; entry < term.end; entry += CHUNK) {
        let sum = out + word(args.indices + entry);
        setFloat(sum, float(sum) + term.scale * float(args.values + entry));
      }
      storageBarrier();
    }
    workgroupBarrier();
  }
}
