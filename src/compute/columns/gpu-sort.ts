// A stable radix sort on a GPU, by key and then by a double.
//
// It sorts the rows' numbers by one word at a time, from the double's low word to the key, and gathers the columns at
// the end. Each pass takes 8 bits: it counts each block's digits, scans the counts, and moves the rows. Bits that all
// rows share get no pass. Rows that do not fit are sorted in runs, which the CPU merges.

import { GpuError } from "../gpu/adapter.ts";
import { mergeRuns, type SortRows, sliceRows } from "./merge.ts";
import type { Scratch } from "./scratch.ts";
import { runShader } from "./shaders.ts";

// As in countDigits.wgsl and moveByDigit.wgsl.
const BITS = 8;
const DIGITS = 1 << BITS;
const BLOCK_ROWS = 4096;

/** A row has up to four words of its own and four for sorting. The ninth covers the blocks' counts. */
const WORDS_PER_ROW = 9;
/** The digits' starts, their total, and the counts of a last block that is not full. */
const OTHER_WORDS = 2 * DIGITS + 1;

const wordsOf = ({ buffer, byteOffset, byteLength }: Int32Array | Float64Array) =>
  new Int32Array(buffer, byteOffset, byteLength / Int32Array.BYTES_PER_ELEMENT);

export async function sortOnGpu(scratch: Scratch, signal: AbortSignal, rows: SortRows): Promise<void> {
  const runRows = Math.floor((scratch.capacity - OTHER_WORDS) / WORDS_PER_ROW);
  if (runRows < 1) throw new GpuError("The GPU has too little memory for one row of the data.");
  for (let from = 0; from < rows.values.length; from += runRows) {
    await sortRun(scratch, sliceRows(rows, from, from + runRows));
    signal.throwIfAborted();
  }
  await mergeRuns(rows, runRows, signal);
}

async function sortRun(scratch: Scratch, given: SortRows): Promise<void> {
  const { gpu } = scratch;
  const rows = given.values.length;
  const blocks = Math.ceil(rows / BLOCK_ROWS);
  const columns = [given.values, given.keys, given.order].map((column) => wordsOf(column ?? new Int32Array()));
  const [bothWords, bothOrders, counts, digitStarts, total, ...copies] = scratch.divide(
    ...[2 * rows, 2 * rows, DIGITS * blocks, DIGITS, 1],
    ...columns.map(({ length }) => length),
  );
  for (const [place, copy] of copies.entries()) copy.set(columns[place]);
  gpu.upload(...copies);
  const [values, keys] = copies;
  let from = { words: bothWords.subarray(0, rows), order: bothOrders.subarray(0, rows) };
  let to = { words: bothWords.subarray(rows), order: bothOrders.subarray(rows) };

  function sortByBits(bits: number): void {
    for (const shift of shiftsFor(bits)) {
      runShader(gpu, "countDigits", rows, from.words, shift, blocks, counts);
      runShader(gpu, "scanCounts", DIGITS, counts, blocks, digitStarts);
      runShader(gpu, "scanCounts", 1, digitStarts, DIGITS, total);
      runShader(
        gpu,
        "moveByDigit",
        rows,
        from.words,
        from.order,
        shift,
        blocks,
        counts,
        digitStarts,
        to.words,
        to.order,
      );
      [from, to] = [to, from];
    }
  }

  runShader(gpu, "fillSequence", rows, 1, from.order);
  for (const [half, bits] of bitsToSort(given.values).entries()) {
    runShader(gpu, "gatherOrderedWords", rows, values, half, from.order, from.words);
    sortByBits(bits);
  }
  if (given.keys) {
    runShader(gpu, "gatherWords", rows, keys, 1, from.order, from.words);
    sortByBits(varyingBits(given.keys, 0, 1));
  }
  for (const [place, copy] of copies.entries()) {
    if (copy.length === 0) continue;
    const sorted = bothWords.subarray(0, copy.length);
    runShader(gpu, "gatherWords", rows, copy, copy.length / rows, from.order, sorted);
    await gpu.download(sorted);
    columns[place].set(sorted);
  }
}

/** Of the low and the high word. There are none if the values are in order, as a log's times often are. */
function bitsToSort(values: Float64Array): number[] {
  let end = 1;
  while (end < values.length && values[end - 1] <= values[end]) end++;
  if (end === values.length) return [];
  const [low, high] = [0, 1].map((half) => varyingBits(wordsOf(values), half, 2));
  // With both signs, a bit that all values share is flipped in only some.
  return high < 0 ? [-1, -1] : [low, high];
}

function varyingBits(words: Int32Array, first: number, step: number): number {
  let bits = 0;
  for (let at = first; at < words.length; at += step) bits |= words[at] ^ words[first];
  return bits;
}

/** Where the fewest digits that cover these bits start. */
function* shiftsFor(bits: number): Generator<number> {
  for (let shift = 0; shift < 32; shift++) {
    if (((bits >>> shift) & 1) === 0) continue;
    yield shift;
    shift += BITS - 1;
  }
}
