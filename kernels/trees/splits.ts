// The best split of one leaf by each feature. Its gain is G²/(H + λ) of the two sides, less that of the whole.
//
// The bins lie in a line: numbers in order, and categories by G/H, since the best subset is a run at one end of that line
// (Fisher, 1958). Every cut of the line is tried, with missing values on each side.

import { clear, LANES } from "../simd";
import { SET_BYTES } from "./bins";
import { COUNT_BITS, FEATURE_BYTES } from "./histograms";

const CATEGORY = 1;
const RISING = 2;

/** A category's G/H is noisy, so it is smoothed and needs some rows, and a subset is short and pays more. */
const CATEGORY_SMOOTHING: f64 = 10;
const CATEGORY_ROWS: i32 = 10;
const CATEGORY_PENALTY: f64 = 10;
const MOST_CATEGORIES: usize = 32;
const LEAST_HESSIAN: f64 = 1e-3;

/** A histogram's cell, with what the line needs of it. */
@unmanaged
class Category {
  g: i64;
  h: i64;
  bin: usize;
  key: f32;
}
const CATEGORY_BYTES: usize = 32;

/** Then the set of bins that go left. */
@unmanaged
class Split {
  gain: f64;
  leftG: f64;
  leftH: f64;
  g: f64;
  h: f64;
  /** What one unit of the histogram's g and h is. */
  gUnit: f64;
  hUnit: f64;
  leftRows: i32;
  rows: i32;
}
const SET_OFFSET: usize = 64;

function gOf(cell: v128, unit: f64): f64 {
  return <f64>i64x2.extract_lane(cell, 0) * unit;
}

function hOf(cell: v128, unit: f64): f64 {
  return <f64>(i64x2.extract_lane(cell, 1) >> COUNT_BITS) * unit;
}

function rowsOf(cell: v128): i32 {
  return i32x4.extract_lane(cell, 2) & ((1 << (<i32>COUNT_BITS)) - 1);
}

/**
 * A feature's kind is 0 for a number, 1 for a category, and 2 for a number whose left side may not score above its right.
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
  leafRows: i32,
  scratch: usize,
  splits: usize,
): void {
  const line = scratch + (thread * 257 + 1) * CATEGORY_BYTES;
  // Every feature's bins hold the same rows.
  const all = sumOf(histogram + from * FEATURE_BYTES, load<u32>(binCounts + from * 4));
  for (let feature = from; feature < to; feature++) {
    const place = splits + feature * (SET_OFFSET + SET_BYTES);
    clear(place, SET_OFFSET + SET_BYTES);
    const split = changetype<Split>(place);
    split.gUnit = 1 / gScale;
    split.hUnit = 1 / hScale;
    split.g = gOf(all, split.gUnit);
    split.h = hOf(all, split.hUnit);
    split.rows = rowsOf(all);
    const cells = histogram + feature * FEATURE_BYTES;
    const bins = load<u32>(binCounts + feature * 4);
    const kind = load<i32>(kinds + feature * 4);
    if (kind === CATEGORY) splitCategories(cells, bins, line, penalty + CATEGORY_PENALTY, leafRows, split);
    else splitNumbers(cells, bins, penalty, leafRows, kind === RISING, split);
  }
}

function sumOf(cells: usize, bins: usize): v128 {
  let sum = i64x2.splat(0);
  for (let at = cells; at < cells + bins * LANES; at += LANES) sum = i64x2.add(sum, v128.load(at));
  return sum;
}

/** Tries sending left the first 1, 2, … `count` cells from `start`. Gives the last cell of a better split, or 0. */
function tryCuts(
  start: usize,
  step: isize,
  count: usize,
  penalty: f64,
  leafRows: i32,
  rising: bool,
  split: Split,
): usize {
  const allG = split.g;
  const allH = split.h;
  const gUnit = split.gUnit;
  const hUnit = split.hUnit;
  const mostRows = split.rows - leafRows;
  const whole = (allG * allG) / (allH + penalty);
  const end = start + count * step;
  let bar = whole + split.gain;
  let sum = i64x2.splat(0);
  let best: usize = 0;
  for (let at = start; at !== end; at += step) {
    sum = i64x2.add(sum, v128.load(at));
    const g = inline.always(gOf(sum, gUnit));
    const h = inline.always(hOf(sum, hUnit));
    const left = h + penalty;
    const right = allH - h + penalty;
    // Both sides times left × right, which spares two divisions.
    const scaled = g * g * right + (allG - g) * (allG - g) * left;
    if (scaled <= bar * (left * right)) continue;
    const rows = inline.always(rowsOf(sum));
    if (rows > mostRows) break;
    if (rows < leafRows || h < LEAST_HESSIAN || allH - h < LEAST_HESSIAN || load<i64>(at, 8) === 0) continue;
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
function splitNumbers(cells: usize, bins: usize, penalty: f64, leafRows: i32, rising: bool, split: Split): void {
  const hasMissing = load<i64>(cells, 8) !== 0;
  const withMissing = tryCuts(cells, LANES, bins, penalty, leafRows, rising, split);
  const without = hasMissing ? tryCuts(cells + LANES, LANES, bins - 1, penalty, leafRows, rising, split) : 0;
  const last = without ? without : withMissing;
  if (!last) return;
  const set = changetype<usize>(split) + SET_OFFSET;
  const count = (last - cells) / LANES + 1;
  for (let word: usize = 0; word * 32 < count; word++)
    store<u32>(set + word * 4, u32.MAX_VALUE >> <u32>(32 - min<usize>(count - word * 32, 32)));
  if (hasMissing ? without !== 0 : 2 * split.leftRows <= split.rows) store<u8>(set, load<u8>(set) & ~1);
}

/** Categories that are too rare here, or absent, go right. */
function splitCategories(cells: usize, bins: usize, line: usize, penalty: f64, leafRows: i32, split: Split): void {
  let end = line;
  // An insertion sort, which the least of all keys stops.
  changetype<Category>(line - CATEGORY_BYTES).key = f32.NEGATIVE_INFINITY;
  for (let bin: usize = 0; bin < bins; bin++) {
    const cell = v128.load(cells + bin * LANES);
    if (rowsOf(cell) < CATEGORY_ROWS) continue;
    const key = <f32>(gOf(cell, split.gUnit) / (hOf(cell, split.hUnit) + CATEGORY_SMOOTHING));
    let place = end;
    for (; changetype<Category>(place - CATEGORY_BYTES).key > key; place -= CATEGORY_BYTES) {
      v128.store(place, v128.load(place - CATEGORY_BYTES));
      v128.store(place, v128.load(place - CATEGORY_BYTES, 16), 16);
    }
    v128.store(place, cell);
    changetype<Category>(place).bin = bin;
    changetype<Category>(place).key = key;
    end += CATEGORY_BYTES;
  }
  const count = min(MOST_CATEGORIES, ((end - line) / CATEGORY_BYTES + 1) / 2);
  const low = tryCuts(line, CATEGORY_BYTES, count, penalty, leafRows, false, split);
  const high = tryCuts(end - CATEGORY_BYTES, -(<isize>CATEGORY_BYTES), count, penalty, leafRows, false, split);
  const stop = high ? end : low ? low + CATEGORY_BYTES : 0;
  for (let at = high ? high : line; at < stop; at += CATEGORY_BYTES) sendLeft(split, changetype<Category>(at).bin);
}
