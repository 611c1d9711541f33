// The first step of a radix sort's pass: counts[digit × blocks + block] = how many of the block's words have that digit.

struct Arguments {
  start: u32, stop: u32,
  words: u32, shift: u32, blocks: u32, counts: u32,
}

const ROWS = 4096u;
const DIGITS = 256u;

var<workgroup> histogram: array<atomic<u32>, DIGITS>;

@compute @workgroup_size(DIGITS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let first = args.start + ROWS * group.x;
  for (var row = first + lane; row < min(first + ROWS, args.stop); row += DIGITS) {
    atomicAdd(&histogram[(word(args.words + row) >> args.shift) % DIGITS], 1u);
  }
  workgroupBarrier();
  setWord(args.counts + lane * args.blocks + first / ROWS, atomicLoad(&histogram[lane]));
}
