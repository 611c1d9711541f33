// The reverse of `embedRows`. A workgroup is one part, which owns every parts-th index and takes the rows in order. Its
// lanes first look through a row each for its entries, and then take those together, each lane with its own columns.

struct Arguments {
  start: u32, stop: u32,
  batch: u32, offsets: u32, indices: u32, weights: u32, columns: u32, embedded: u32, size: u32, seed: u32, dropout: f32,
  activations: u32, width: u32, margins: u32, wide: u32, table: u32, rows: u32, parts: u32,
}

const ROWS = 1u;

// For each lane's row, from the first of the part's entries to just past the last.
var<workgroup> spans: array<vec2u, LANES>;

fn isOwned(entry: u32, part: u32) -> bool {
  return (word(args.indices + entry) & (args.parts - 1u)) == part;
}

fn spread(place: u32, entry: u32, lane: u32) {
  let index = word(args.indices + entry);
  let weight = float(args.weights + entry);
  if lane == 0u {
    setFloat(args.wide + index, float(args.wide + index) + weight * float(args.margins + place));
  }
  if index < args.embedded && chance(args.seed, entry) >= args.dropout {
    let gradient = args.activations + place * args.width + word(args.columns + index);
    let sum = args.table + index * args.size;
    for (var at = lane; at < args.size; at += LANES) {
      setFloat(sum + at, float(sum + at) + weight / (1.0 - args.dropout) * float(gradient + at));
    }
  }
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let part = args.start + group.x;
  for (var first = 0u; first < args.rows; first += LANES) {
    var span = vec2u(0xffffffffu, 0u);
    if first + lane < args.rows {
      let row = args.offsets + word(args.batch + first + lane);
      let end = word(row + 1u);
      for (var entry = word(row); entry < end; entry++) {
        span = select(span, vec2u(min(span.x, entry), entry + 1u), isOwned(entry, part));
      }
    }
    spans[lane] = span;
    workgroupBarrier();
    for (var place = 0u; place < LANES; place++) {
      for (var entry = spans[place].x; entry < spans[place].y; entry++) {
        if isOwned(entry, part) {
          spread(first + place, entry, lane);
        }
      }
    }
    workgroupBarrier();
  }
}
