// A row group's own dictionary for a column, where that saves room. All that is given is valid until the next call.

import { Ints } from "../../base/floats.ts";
import { PairCoder } from "../../base/pair-coder.ts";

export interface Indexed {
  /** The rows' codes, numbered from 0 as they are first met. */
  readonly indices: Int32Array;
  /** For each index, the code or the value that it stands for. */
  readonly firsts: Int32Array;
}

const coder = new PairCoder();
const room = {
  indices: new Ints(),
  firsts: new Ints(),
  seen: new Ints(),
  ranks: new Ints(),
  local: new Ints(),
  localFirsts: new Ints(),
};

/** A dictionary pays while no more than this share of the values are distinct. */
const MOST_DISTINCT = 0.5;
/** It is judged after each so many values. */
const TRIAL = 1 << 14;

/** `firsts` are places among the values. */
export function indexValues(values: Float64Array): Indexed | undefined {
  const indices = room.indices.first(values.length);
  const firsts = room.firsts.first(values.length);
  coder.clear();
  for (let from = 0; from < values.length; from += TRIAL) {
    const to = Math.min(from + TRIAL, values.length);
    let next = coder.size;
    coder.codeBits(values.subarray(from), indices.subarray(from, to));
    if (coder.size > MOST_DISTINCT * to) return undefined;
    for (const row of coder.firstRows) firsts[next++] = from + row;
  }
  return { indices, firsts: firsts.subarray(0, coder.size) };
}

/** For codes below `size`. `firsts` are codes. A code's index is its rank among those that occur, which takes no branch to find. */
export function indexCodes(codes: Int32Array, size: number): Indexed | undefined {
  const seen = markCodes(codes, room.seen.first((size + 31) >> 5).fill(0));
  const ranks = room.ranks.first(seen.length);
  const firsts = room.localFirsts.first(codes.length);
  const count = listCodes(seen, ranks, firsts);
  if (count > MOST_DISTINCT * codes.length) return undefined;
  return { indices: rankCodes(codes, seen, ranks, room.local.first(codes.length)), firsts: firsts.subarray(0, count) };
}

function markCodes(codes: Int32Array, seen: Int32Array): Int32Array {
  for (let row = 0; row < codes.length; row++) seen[codes[row] >> 5] |= 1 << codes[row];
  return seen;
}

/** Fills `ranks` with the number of codes before each word's. Gives their number in all. */
function listCodes(seen: Int32Array, ranks: Int32Array, codes: Int32Array): number {
  let count = 0;
  for (let word = 0; word < seen.length; word++) {
    ranks[word] = count;
    for (let bits = seen[word]; bits !== 0; bits &= bits - 1)
      codes[count++] = 32 * word + 31 - Math.clz32(bits & -bits);
  }
  return count;
}

function rankCodes(codes: Int32Array, seen: Int32Array, ranks: Int32Array, indices: Int32Array): Int32Array {
  for (let row = 0; row < codes.length; row++) {
    const word = codes[row] >> 5;
    indices[row] = ranks[word] + countBits(seen[word] & ~(-1 << codes[row]));
  }
  return indices;
}

function countBits(word: number): number {
  const pairs = (word - ((word >>> 1) & 0x55555555)) | 0;
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}
