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
  places: new Ints(),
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

/** For codes below `size`. `firsts` are codes. */
export function indexCodes(codes: Int32Array, size: number): Indexed | undefined {
  // By code, its index plus 1. It is all 0 between calls.
  const places = room.places.first(size);
  const indices = room.local.first(codes.length);
  const firsts = room.localFirsts.first(codes.length);
  let count = 0;
  for (let row = 0; row < codes.length; row++) {
    const code = codes[row];
    if (places[code] === 0) {
      firsts[count++] = code;
      places[code] = count;
    }
    indices[row] = places[code] - 1;
  }
  for (let index = 0; index < count; index++) places[firsts[index]] = 0;
  return count > MOST_DISTINCT * codes.length ? undefined : { indices, firsts: firsts.subarray(0, count) };
}
