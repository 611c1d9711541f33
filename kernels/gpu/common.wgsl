// What every shader has. Each other file here is the twin of the AssemblyScript kernel of its name, or one of those that
// src/compute/columns/shaders.ts lists. It holds:
//
// - `struct Arguments`: the rows from `start` up to `stop`, and then the kernel's own arguments, each a u32 or an f32.
//   An array is the address of its first word.
// - `const ROWS`: how many rows one workgroup takes, from `start + ROWS * workgroup_id.x` on.
// - `fn main`. If it reads `num_workgroups`, as many as its y share those rows, and deal the columns among them.
//
// src/compute/gpu/shader.ts adds `word(at)`, `setWord(at, value)` and `addAtomically(at, value)`. Floats are never added
// atomically, since the sum would differ between runs.

@group(0) @binding(0) var<uniform> args: Arguments;

fn float(at: u32) -> f32 {
  return bitcast<f32>(word(at));
}

fn setFloat(at: u32, value: f32) {
  setWord(at, bitcast<u32>(value));
}

// Of an array that need not be given.
fn floatOrZero(values: u32, at: u32) -> f32 {
  if values == 0u {
    return 0.0;
  }
  return float(values + at);
}

fn dotProduct(one: u32, other: u32, length: u32) -> f32 {
  var sum = 0.0;
  for (var at = 0u; at < length; at++) {
    sum += float(one + at) * float(other + at);
  }
  return sum;
}

// The most tokens that attend to each other.
const LONGEST_WINDOW = 256u;

// As in kernels/chance.ts.
fn chance(seed: u32, place: u32) -> f32 {
  var bits = seed + place * 0x9e3779b9u;
  bits = (bits ^ (bits >> 16u)) * 0x85ebca6bu;
  bits = (bits ^ (bits >> 13u)) * 0xc2b2ae35u;
  return f32((bits ^ (bits >> 16u)) >> 8u) / 16777216.0;
}

const LANES = 64u;
var<workgroup> laneValues: array<f32, LANES>;

// The sum of one value from each lane of a workgroup of LANES. All of them must call it.
fn sumOfLanes(lane: u32, value: f32) -> f32 {
  laneValues[lane] = value;
  for (var half = LANES / 2u; half > 0u; half /= 2u) {
    workgroupBarrier();
    if lane < half {
      laneValues[lane] += laneValues[lane + half];
    }
  }
  return workgroupUniformLoad(&laneValues[0]);
}

// A workgroup of 16 × 16 lanes multiplies tiles of 64 × 64, and each lane keeps 4 × 4 of the sums.
const TILE = 64u;
const TILE_DEPTH = 16u;
var<workgroup> leftTile: array<array<vec4f, 16>, TILE_DEPTH>;
var<workgroup> rightTile: array<array<vec4f, 16>, TILE_DEPTH>;

// One side of a product. Its element (i, k) is at `at + i × step + k × innerStep`, and is 0 from i = `count` on.
struct Operand {
  at: u32,
  step: u32,
  innerStep: u32,
  count: u32,
}

fn fourOf(side: Operand, first: u32, k: u32, inner: u32) -> vec4f {
  var four = vec4f();
  for (var i = 0u; i < 4u; i++) {
    if k < inner && first + i < side.count {
      four[i] = float(side.at + (first + i) * side.step + k * side.innerStep);
    }
  }
  return four;
}

// Σ over k of left(i, k) × right(j, k), as `sums[i − 4 lane.y][j − 4 lane.x]`. All 16 × 16 lanes must call it.
fn multiplyTile(left: Operand, right: Operand, inner: u32, lane: vec2u) -> mat4x4f {
  var sums = mat4x4f();
  for (var first = 0u; first < inner; first += TILE_DEPTH) {
    // Neighbouring lanes read along whichever way the words lie side by side.
    let ofLeft = select(lane, lane.yx, left.innerStep == 1u);
    let ofRight = select(lane, lane.yx, right.innerStep == 1u);
    leftTile[ofLeft.y][ofLeft.x] = fourOf(left, 4u * ofLeft.x, first + ofLeft.y, inner);
    rightTile[ofRight.y][ofRight.x] = fourOf(right, 4u * ofRight.x, first + ofRight.y, inner);
    workgroupBarrier();
    for (var k = 0u; k < TILE_DEPTH; k++) {
      let a = leftTile[k][lane.y];
      let b = rightTile[k][lane.x];
      sums += mat4x4f(a.x * b, a.y * b, a.z * b, a.w * b);
    }
    workgroupBarrier();
  }
  return sums;
}

// Writes a lane's part of a tile whose corner is at `out`, as far as it lies within so many rows and columns.
fn storeTile(sums: mat4x4f, out: u32, width: u32, rows: u32, columns: u32, lane: vec2u) {
  for (var i = 0u; i < 4u; i++) {
    for (var j = 0u; j < 4u; j++) {
      if 4u * lane.y + i < rows && 4u * lane.x + j < columns {
        setFloat(out + (4u * lane.y + i) * width + 4u * lane.x + j, sums[i][j]);
      }
    }
  }
}
