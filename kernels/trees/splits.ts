// The best split of one leaf by each feature. Its gain is G²/(H + λ) of the two sides, less that of the whole.
//
// The bins that hold rows are lined up: numbers in order, and categories by G/H, since the best subset is a run at one
// end of that line (Fisher, 1958). Every cut of the line is tried from both ends, which puts missing values on each side.

import { clear, LANES } from "../simd";
import { SET_BYTES } from "./bins";
import { COUNT_BITS, FEATURE_BYTES } from "./histograms";

const SKIPPED = 0;
const CATEGORY = 2;
const RISING = 3;

/** A category's G/H is noisy, so it is smoothed and needs some rows, and a subset is short and pays more. */
const CATEGORY_SMOOTHING: f64 = 10;
const CATEGORY_ROWS: f64 = 10;
const CATEGORY_PENALTY: f64 = 10;
const MOST_CATEGORIES: usize = 32;
const LEAST_HESSIAN: f64 = 1e-3;

@unmanaged
class Cell {
  g: f64;
  h: f64;
  rows: f64;
  bin: usize;
  key: f32;
}
const CELL_BYTES: usize = 32;

/** Then one f64 unused, and the set of bins that go left. */
@unmanaged
class Split {
  gain: f64;
  leftG: f64;
  leftH: f64;
  leftRows: f64;
  g: f64;
  h: f64;
  rows: f64;
}
const SET_OFFSET: usize = 64;

/**
 * A feature's kind is 0 to skip it, 1 for a number, 2 for a category, and 3 for a number whose left side may not score above its right.
 * Each thread needs 257 × 32 bytes of `scratch`.
 */
export function findSplits(
  from: usize,
  to: usize,
  thread: usize,
  histogram: usize,
  kinds: usize,
  binCounts: usize,
  gScale: f64,
  hScale: f64,
  penalty: f64,
  leafRows: f64,
  scratch: usize,
  splits: usize,
): void {
  const line = scratch + (thread * 257 + 1) * CELL_BYTES;
  for (let feature = from; feature < to; feature++) {
    const place = splits + feature * (SET_OFFSET + SET_BYTES);
    clear(place, SET_OFFSET + SET_BYTES);
    const kind = load<i32>(kinds + feature * 4);
    if (kind === SKIPPED) continue;
    const split = changetype<Split>(place);
    const bins = load<u32>(binCounts + feature * 4);
    const end = lineUp(histogram + feature * FEATURE_BYTES, bins, 1 / gScale, 1 / hScale, line, split);
    if (kind === CATEGORY) splitCategories(line, end, penalty + CATEGORY_PENALTY, leafRows, split);
    else splitNumbers(line, end, penalty, leafRows, kind === RISING, split);
  }
}

/** Lists the bins that hold rows, and notes their totals. Gives the line's end. */
function lineUp(cells: usize, bins: usize, gUnit: f64, hUnit: f64, line: usize, split: Split): usize {
  let end = line;
  let totals = i64x2.splat(0);
  for (let bin: usize = 0; bin < bins; bin++) {
    const at = cells + bin * LANES;
    const packed = load<i64>(at, 8);
    totals = i64x2.add(totals, v128.load(at));
    const cell = changetype<Cell>(end);
    cell.g = <f64>load<i64>(at) * gUnit;
    cell.h = <f64>(packed >> COUNT_BITS) * hUnit;
    cell.rows = <f64>(packed & ((1 << COUNT_BITS) - 1));
    cell.bin = bin;
    end += <usize>(packed !== 0) * CELL_BYTES;
  }
  split.g = <f64>i64x2.extract_lane(totals, 0) * gUnit;
  split.h = <f64>(i64x2.extract_lane(totals, 1) >> COUNT_BITS) * hUnit;
  split.rows = <f64>(i64x2.extract_lane(totals, 1) & ((1 << COUNT_BITS) - 1));
  return end;
}

/** Tries sending left the first 1, 2, … `count` cells from `start`. Gives the last cell of a better split, or 0. */
function tryCuts(
  start: usize,
  step: isize,
  count: usize,
  penalty: f64,
  leafRows: f64,
  rising: bool,
  split: Split,
): usize {
  const allG = split.g;
  const allH = split.h;
  const mostRows = split.rows - leafRows;
  const whole = (allG * allG) / (allH + penalty);
  let bar = whole + split.gain;
  let g: f64 = 0;
  let h: f64 = 0;
  let rows: f64 = 0;
  let best: usize = 0;
  for (let at = start; at !== start + count * step; at += step) {
    const cell = changetype<Cell>(at);
    g += cell.g;
    h += cell.h;
    rows += cell.rows;
    if (rows > mostRows) break;
    const left = h + penalty;
    const right = allH - h + penalty;
    // Both sides times left × right, which spares two divisions.
    const scaled = g * g * right + (allG - g) * (allG - g) * left;
    if (scaled <= bar * left * right || rows < leafRows || h < LEAST_HESSIAN || allH - h < LEAST_HESSIAN) continue;
    if (rising && g * right < (allG - g) * left) continue;
    bar = scaled / (left * right);
    best = at;
    split.gain = bar - whole;
    split.leftG = g;
    split.leftH = h;
    split.leftRows = rows;
  }
  return best;
}

function sendLeft(split: Split, bin: usize): void {
  const byte = changetype<usize>(split) + SET_OFFSET + (bin >> 3);
  store<u8>(byte, load<u8>(byte) | (1 << (<u8>(bin & 7))));
}

/** Where the leaf has no missing value to learn from, one goes to the side with more rows. */
function splitNumbers(line: usize, end: usize, penalty: f64, leafRows: f64, rising: bool, split: Split): void {
  const count = (end - line) / CELL_BYTES;
  const hasMissing = changetype<Cell>(line).bin === 0;
  const withMissing = tryCuts(line, CELL_BYTES, count, penalty, leafRows, rising, split);
  const without = hasMissing ? tryCuts(line + CELL_BYTES, CELL_BYTES, count - 1, penalty, leafRows, rising, split) : 0;
  const last = without ? without : withMissing;
  if (!last) return;
  for (let bin: usize = 1; bin <= changetype<Cell>(last).bin; bin++) sendLeft(split, bin);
  if (hasMissing ? !without : 2 * split.leftRows > split.rows) sendLeft(split, 0);
}

/** Categories that are too rare here, or absent, go right. */
function splitCategories(line: usize, end: usize, penalty: f64, leafRows: f64, split: Split): void {
  const spare = line - CELL_BYTES;
  let sorted = line;
  for (let at = line; at < end; at += CELL_BYTES) {
    const cell = changetype<Cell>(at);
    if (cell.rows < CATEGORY_ROWS) continue;
    cell.key = <f32>(cell.g / (cell.h + CATEGORY_SMOOTHING));
    moveCell(spare, at);
    let place = sorted;
    for (; changetype<Cell>(place - CELL_BYTES).key > changetype<Cell>(spare).key; place -= CELL_BYTES) {
      inline.always(moveCell(place, place - CELL_BYTES));
    }
    moveCell(place, spare);
    sorted += CELL_BYTES;
  }
  const count = min(MOST_CATEGORIES, ((sorted - line) / CELL_BYTES + 1) / 2);
  const low = tryCuts(line, CELL_BYTES, count, penalty, leafRows, false, split);
  const high = tryCuts(sorted - CELL_BYTES, -(<isize>CELL_BYTES), count, penalty, leafRows, false, split);
  const stop = high ? sorted : low ? low + CELL_BYTES : 0;
  for (let at = high ? high : line; at < stop; at += CELL_BYTES) sendLeft(split, changetype<Cell>(at).bin);
}

function moveCell(to: usize, from: usize): void {
  v128.store(to, v128.load(from));
  v128.store(to, v128.load(from, 16), 16);
}
