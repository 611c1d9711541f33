// A column's distribution, as counts in a few bins.

import { countAtMost } from "../base/sorted.ts";

export type Category = string | number;

export type Bins =
  /** Ascending. A bin includes its upper edge, but an edge that comes twice is a bin by itself. */
  | { readonly edges: readonly number[] }
  /** A bin for each, and then one for all others. */
  | { readonly values: readonly Category[] };

export interface Distribution {
  readonly bins: Bins;
  /** For each bin, and then for what is missing. */
  readonly counts: readonly number[];
}

const MOST_BINS = 10;
/** Between two quantiles, and with a value that gets a bin. So no bin describes a single row of the sample. */
const LEAST_ROWS = 10;
const LEAST_SHARE = 0.01;

/** At the sample's deciles, or fewer quantiles if it is small. NaN is missing. */
export function numberBins(sample: Float32Array | Float64Array): Bins {
  const sorted = sample.filter((value) => !Number.isNaN(value)).sort();
  const parts = Math.min(MOST_BINS, Math.floor(sorted.length / LEAST_ROWS));
  const starts = Array.from({ length: parts }, (_, part) => sorted[Math.floor((part * sorted.length) / parts)]);
  const marks = [...new Set([...starts, sorted[sorted.length - 1]])];
  const isCommon = (value: number) => countAtMost(sorted, value) - sorted.indexOf(value) >= sorted.length / parts;
  const edges = marks.flatMap((mark, place) => {
    if (isCommon(mark)) return [mark, mark];
    if (place === 0 || place === marks.length - 1) return [];
    return roundest(mark, Math.min(mark - marks[place - 1], marks[place + 1] - mark) / 4);
  });
  return { edges };
}

/** The number with the fewest digits that is no further than `reach` from the value. */
function roundest(value: number, reach: number): number {
  for (let digits = 1; ; digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (Math.abs(rounded - value) <= reach) return rounded;
  }
}

/** The sample's commonest values, in that order. */
export function commonValues<Value extends Category>(
  sample: Iterable<Value | null>,
  leastShare = LEAST_SHARE,
): Value[] {
  const counts = new Map<Value, number>();
  let rows = 0;
  for (const value of sample) {
    rows++;
    if (value !== null) counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  return [...counts]
    .filter(([, count]) => count >= Math.max(LEAST_ROWS, leastShare * rows))
    .sort((a, b) => b[1] - a[1])
    .slice(0, MOST_BINS)
    .map(([value]) => value);
}

export const noCounts = (bins: Bins): number[] =>
  new Array<number>(("edges" in bins ? bins.edges : bins.values).length + 2).fill(0);

/** The place of a value's count. Null and NaN are missing. */
export function binOf(bins: Bins, value: Category | null): number {
  const isMissing = value === null || Number.isNaN(value);
  if ("values" in bins) {
    const place = isMissing ? bins.values.length + 1 : bins.values.indexOf(value);
    return place < 0 ? bins.values.length : place;
  }
  const { edges } = bins;
  if (isMissing) return edges.length + 1;
  const reached = countAtMost(edges, value as number);
  return reached > 0 && edges[reached - 1] === value ? reached - 1 : reached;
}

export function distributionOf(bins: Bins, values: Iterable<Category | null>): Distribution {
  const counts = noCounts(bins);
  for (const value of values) counts[binOf(bins, value)]++;
  return { bins, counts };
}

/** One for each count. */
export function binLabels(bins: Bins, nameOf: (value: Category) => string = String): string[] {
  if ("values" in bins)
    return [...bins.values.map((value) => nameOf(value)), bins.values.length > 0 ? "(other)" : "(any)", "(missing)"];
  const { edges } = bins;
  const texts = edges.map((edge) => `${Number.isInteger(edge) ? edge : Number(edge.toPrecision(7))}`);
  const upTo = edges.map((edge, place) => {
    const isOpen = edges[place + 1] === edge;
    if (edges[place - 1] === edge) return texts[place];
    if (place === 0) return `${isOpen ? "<" : "≤"} ${texts[0]}`;
    return `(${texts[place - 1]}, ${texts[place]}${isOpen ? ")" : "]"}`;
  });
  return [...upTo, edges.length > 0 ? `> ${texts.at(-1)}` : "(any)", "(missing)"];
}
