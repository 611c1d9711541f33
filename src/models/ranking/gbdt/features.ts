// Trees see every field as features of at most 256 bins: kernels/trees/bins.ts has the rule.

import { range } from "../../../base/grouping.ts";
import { countAtMost } from "../../../base/sorted.ts";
import { type Field, type FieldValues, type Inputs, sortedSample } from "../examples.ts";

export interface Feature {
  readonly field: number;
  /** Of a vector, the element. Of a list, the index whose occurrences are counted. */
  readonly part?: number;
  /** Of a category, the index in each bin from 1. All others share bin 0. */
  readonly categories?: readonly number[];
  /** Of a number that stands for a category, the codes in each bin from 2. All others share bin 1. */
  readonly codes?: readonly (readonly number[])[];
  /** Of a field of doubles, the edges themselves. The feature is then the number of those below the value. */
  readonly thresholds?: readonly number[];
  readonly rising?: boolean;
  /** Bin b + 1 holds the values above edge b − 1, up to and including edge b. */
  readonly edges: readonly number[];
}

/** How many of a list's commonest indices become features. */
export const LIST_FEATURES = 64;

export function chooseFeatures(fields: readonly Field[], { length, columns }: Inputs, bins: number): Feature[] {
  return fields.flatMap(({ type, size, rising }, field): Feature[] => {
    const column = columns[field];
    if (type === "number") return [{ field, rising, edges: chooseEdges(column.values, bins) }];
    if (type === "category") {
      const categories = commonest(column.values, size, bins);
      return [{ field, categories, edges: categories.slice(1).map((_, place) => place) }];
    }
    const parts = type === "list" ? commonest(column.values, size, LIST_FEATURES) : Array.from(range(size));
    const values = new Float32Array(length);
    return parts.map((part) => {
      featureReader({ field, part, edges: [] }, fields)(column, 0, values);
      return { field, part, edges: chooseEdges(values, bins) };
    });
  });
}

function commonest(indices: Float32Array, size: number, most: number): number[] {
  const counts = new Int32Array(size);
  for (let at = 0; at < indices.length; at++) counts[indices[at]]++;
  const present = range(size).filter((index) => counts[index] > 0);
  return Array.from(present.sort((a, b) => counts[b] - counts[a] || a - b).subarray(0, most));
}

/** With few values, each has a bin. Otherwise each bin takes an equal share of the rows that are left. */
function chooseEdges(values: Float32Array, bins: number): number[] {
  const sorted = sortedSample(values);
  const ends: number[] = [];
  for (let at = 0; at + 1 < sorted.length; at++) if (sorted[at] < sorted[at + 1]) ends.push(at);
  const edges: number[] = [];
  let taken = 0;
  for (let place = 0; place < ends.length && edges.length < bins - 1; place++) {
    const at = ends[place];
    const free = bins - edges.length;
    const nextRun = (place + 1 < ends.length ? ends[place + 1] : sorted.length - 1) - at;
    const isShort = Math.max(at + 1 - taken, nextRun) * free < sorted.length - taken;
    if (isShort && ends.length - place >= free) continue;
    const middle = Math.fround(sorted[at] / 2 + sorted[at + 1] / 2);
    edges.push(middle < sorted[at + 1] ? middle : sorted[at]);
    taken = at + 1;
  }
  return edges;
}

/** Fills `out` with a feature's values, from row `first` on. */
export type FeatureReader = (column: FieldValues, first: number, out: Float32Array) => void;

function codeReader(codes: Required<Feature>["codes"]): FeatureReader {
  const places = new Uint8Array(1 + codes.flat().reduce((most, code) => Math.max(most, code), 0));
  for (const [place, own] of codes.entries()) for (const code of own) places[code] = place + 1;
  return ({ values }, first, out) => {
    for (let row = 0; row < out.length; row++) {
      const code = values[first + row];
      out[row] = Number.isNaN(code) ? code : (places[Math.trunc(code)] ?? 0);
    }
  };
}

function doubleReader(thresholds: Float64Array): FeatureReader {
  return ({ values, doubles = values }, first, out) => {
    for (let row = 0; row < out.length; row++) {
      const value = doubles[first + row];
      const atMost = countAtMost(thresholds, value);
      out[row] = Number.isNaN(value) ? value : atMost - Number(atMost > 0 && thresholds[atMost - 1] === value);
    }
  };
}

export function featureReader(feature: Feature, fields: readonly Field[]): FeatureReader {
  const { field, part = 0, categories, codes, thresholds } = feature;
  const { type, size } = fields[field];
  if (codes) return codeReader(codes);
  if (thresholds) return doubleReader(Float64Array.from(thresholds));
  if (type === "number") return ({ values }, first, out) => out.set(values.subarray(first, first + out.length));
  if (categories) {
    const places = new Float32Array(size).fill(Number.NaN);
    for (const [place, index] of categories.entries()) places[index] = place;
    return ({ values }, first, out) => {
      for (let row = 0; row < out.length; row++) out[row] = places[values[first + row]];
    };
  }
  return ({ values, offsets = [] }, first, out) => {
    for (let row = 0; row < out.length; row++) {
      const from = offsets[first + row];
      const to = offsets[first + row + 1];
      if (type === "vector") out[row] = from < to ? values[from + part] : Number.NaN;
      else {
        out[row] = 0;
        for (let at = from; at < to; at++) if (values[at] === part) out[row]++;
      }
    }
  };
}
