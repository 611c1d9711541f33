// Counts the rows of the keys from `firstKey` on. With `values`, which are i32, it also sums them in 64 bits, and each
// key's total is then three words: the count, and the sum's low and high word. A row whose key is −1 is left out.
//
// Lanes that add to one word wait for each other. So a workgroup keeps totals of its own for the keys that first claim
// a slot, as a hot key soon does, and adds those once at the end.

struct Arguments {
  start: u32, stop: u32,
  keys: u32, values: u32, firstKey: u32, keyCount: u32, totals: u32,
}

const ROWS = 4096u;
const THREADS = 256u;
const SLOTS = 512u;

// A slot's key plus 1, or 0 while it is free.
var<workgroup> owners: array<atomic<u32>, SLOTS>;
var<workgroup> counts: array<atomic<u32>, SLOTS>;
var<workgroup> lows: array<atomic<u32>, SLOTS>;
var<workgroup> highs: array<atomic<u32>, SLOTS>;

fn carry(before: u32, added: u32) -> u32 {
  return u32(before + added < before);
}

fn addToTotal(key: u32, count: u32, low: u32, high: u32) {
  let at = args.totals + key * select(3u, 1u, args.values == 0u);
  addAtomically(at, count);
  var above = high;
  if low != 0u {
    above += carry(addAtomically(at + 1u, low), low);
  }
  if above != 0u {
    addAtomically(at + 2u, above);
  }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let first = args.start + ROWS * group.x;
  for (var row = first + lane; row < min(first + ROWS, args.stop); row += THREADS) {
    let key = word(args.keys + row) - args.firstKey;
    if key >= args.keyCount {
      continue;
    }
    var low = 0u;
    if args.values != 0u {
      low = word(args.values + row);
    }
    let high = bitcast<u32>(bitcast<i32>(low) >> 31u);
    let slot = key % SLOTS;
    let claim = atomicCompareExchangeWeak(&owners[slot], 0u, key + 1u);
    if claim.exchanged || claim.old_value == key + 1u {
      atomicAdd(&counts[slot], 1u);
      if low != 0u {
        atomicAdd(&highs[slot], high + carry(atomicAdd(&lows[slot], low), low));
      }
    } else {
      addToTotal(key, 1u, low, high);
    }
  }
  workgroupBarrier();

  for (var slot = lane; slot < SLOTS; slot += THREADS) {
    let owner = atomicLoad(&owners[slot]);
    if owner != 0u {
      addToTotal(owner - 1u, atomicLoad(&counts[slot]), atomicLoad(&lows[slot]), atomicLoad(&highs[slot]));
    }
  }
}
