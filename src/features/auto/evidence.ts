// What a sample of the training examples says about a column. Every column is seen as codes: its values, or their bins.

import { numbering } from "../../base/grouping.ts";
import { countAtMost } from "../../base/sorted.ts";
import type { Column } from "../../expr/tree.ts";

export interface Coded {
  readonly codes: Int32Array;
  readonly size: number;
}

export function codeValues(values: ArrayLike<unknown>): Coded {
  const numberOf = numbering<unknown>();
  const codes = Int32Array.from(values, (value) => numberOf(Array.isArray(value) ? JSON.stringify(value) : value));
  return { codes, size: codes.reduce((most, code) => Math.max(most, code), -1) + 1 };
}

/** Bins of about equal size, and one more for missing values. */
export function codeBins(values: Float64Array, bins: number): Coded {
  const sorted = values.filter((value) => !Number.isNaN(value)).sort();
  const quantiles = Array.from(
    { length: bins - 1 },
    (_, place) => sorted[Math.floor(((place + 1) * sorted.length) / bins)],
  );
  // Negated, so that a value that fills several bins is parted from both its neighbours.
  const edges = quantiles;
  const negated = quantiles.map((edge) => -edge).reverse();
  return codeValues(
    values.map((value) => (Number.isNaN(value) ? -1e9 : countAtMost(edges, value) - countAtMost(negated, -value))),
  );
}

export const codeColumn = (values: Column, bins: number): Coded =>
  values instanceof Float64Array ? codeBins(values, bins) : codeValues(values);

export function codePairs(first: Coded, second: Coded): Coded {
  // Open addressing: a Map is too slow for the hundreds of pairs that are tried.
  const mask = 2 ** Math.ceil(Math.log2(2 * first.codes.length + 1)) - 1;
  const owners = new Int32Array(mask + 1);
  const codes = new Int32Array(first.codes.length);
  let size = 0;
  for (let row = 0; row < codes.length; row++) {
    const a = first.codes[row];
    const b = second.codes[row];
    let slot = (Math.imul(Math.imul(a, 0x9e3779b1) ^ b, 0x85ebca6b) >>> 11) & mask;
    while (owners[slot] && (first.codes[owners[slot] - 1] !== a || second.codes[owners[slot] - 1] !== b))
      slot = (slot + 1) & mask;
    codes[row] = owners[slot] ? codes[owners[slot] - 1] : size++;
    owners[slot] ||= row + 1;
  }
  return { codes, size };
}

export function totalsByCode({ codes, size }: Coded, values: Float64Array): { sums: Float64Array; counts: Int32Array } {
  const sums = new Float64Array(size);
  const counts = new Int32Array(size);
  for (let row = 0; row < codes.length; row++) {
    sums[codes[row]] += values[row];
    counts[codes[row]]++;
  }
  return { sums, counts };
}

const SMOOTHING = 5;

/** For each row, the mean of the other rows with its code, drawn towards 0. */
function meanOfOthers(coded: Coded, values: Float64Array): Float64Array {
  const { sums, counts } = totalsByCode(coded, values);
  const means = new Float64Array(values.length);
  for (let row = 0; row < means.length; row++) {
    const code = coded.codes[row];
    means[row] = (sums[code] - values[row]) / (counts[code] - 1 + SMOOTHING);
  }
  return means;
}

interface Gain {
  /** How much of the residuals' sum of squares the codes explain, in rows that they were not fitted on. */
  readonly explained: number;
  /** The gain in standard errors. */
  readonly certainty: number;
  readonly fitted: Float64Array;
}

export function gainOf(coded: Coded, residuals: Float64Array): Gain {
  const means = meanOfOthers(coded, residuals);
  let products = 0;
  let squares = 0;
  let variance = 0;
  for (let row = 0; row < means.length; row++) {
    products += means[row] * residuals[row];
    squares += means[row] ** 2;
    variance += 2 * (means[row] * residuals[row]) ** 2;
  }
  const slope = products > 0 ? Math.min(1, products / squares) : 0;
  return {
    explained: slope * (2 * products - slope * squares),
    certainty: products / Math.sqrt(variance) || 0,
    fitted: means.map((mean) => slope * mean),
  };
}

/** The mean, over both classes, of the share of rows whose label the other rows with their code give away. */
export function agreement(coded: Coded, labels: Float64Array, baseRate: number): number {
  const centred = labels.map((label) => label - baseRate);
  const { counts } = totalsByCode(coded, centred);
  // Values that occur once share a code, as order numbers do that only the positives have.
  const pooled = { codes: coded.codes.map((code) => (counts[code] > 1 ? code : coded.size)), size: coded.size + 1 };
  const eventWeight = (label: number) => 1 / (2 * labels.length * (label ? baseRate : 1 - baseRate));
  return meanOfOthers(pooled, centred).reduce(
    (sum, mean, row) => sum + (mean * centred[row] > 0 ? eventWeight(labels[row]) : 0),
    0,
  );
}
