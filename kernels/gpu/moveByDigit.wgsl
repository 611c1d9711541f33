// The last step of a radix sort's pass: moves each word, and its entry of `order`, to its digit's next place.
//
// A workgroup takes its block 256 rows at a time. Each lane sets its bit in its digit's mask, and its rank among equal
// digits is the number of bits below its own. So the sort is stable, whichever lane runs first.

struct Arguments {
  start: u32, stop: u32,
  words: u32, order: u32, shift: u32, blocks: u32, blockStarts: u32, digitStarts: u32, movedWords: u32, movedOrder: u32,
}

const ROWS = 4096u;
const DIGITS = 256u;
const MASK_WORDS = DIGITS / 32u;

// By word and then by digit, so that lanes with different digits use different banks.
var<workgroup> masks: array<array<atomic<u32>, DIGITS>, MASK_WORDS>;
var<workgroup> nextPlaces: array<u32, DIGITS>;

@compute @workgroup_size(DIGITS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let first = args.start + ROWS * group.x;
  let ownPart = lane / 32u;
  let ownBit = 1u << (lane % 32u);
  nextPlaces[lane] = word(args.digitStarts + lane) + word(args.blockStarts + lane * args.blocks + first / ROWS);

  for (var round = first; round < min(first + ROWS, args.stop); round += DIGITS) {
    let row = round + lane;
    let isRow = row < args.stop;
    let own = word(args.words + min(row, args.stop - 1u));
    let digit = (own >> args.shift) % DIGITS;
    if isRow {
      atomicOr(&masks[ownPart][digit], ownBit);
    }
    workgroupBarrier();

    if isRow {
      var place = nextPlaces[digit] + countOneBits(atomicLoad(&masks[ownPart][digit]) & (ownBit - 1u));
      for (var part = 0u; part < ownPart; part++) {
        place += countOneBits(atomicLoad(&masks[part][digit]));
      }
      setWord(args.movedWords + place, own);
      setWord(args.movedOrder + place, word(args.order + row));
    }
    workgroupBarrier();

    var taken = 0u;
    for (var part = 0u; part < MASK_WORDS; part++) {
      taken += countOneBits(atomicExchange(&masks[part][lane], 0u));
    }
    nextPlaces[lane] += taken;
    workgroupBarrier();
  }
}
