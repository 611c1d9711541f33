// What a ranker learns from and scores: columns of numbers, and a description of each.

import { RadixSorter } from "../../base/radix-sort.ts";
export interface Field {
  /**
   * A `number` may be NaN, for missing. A `category` is an index below `size`, and a `list` any number of them.
   * A `vector` is `size` numbers, or none.
   */
  readonly type: "number" | "category" | "list" | "vector";
  readonly size: number;
  /** Whether a category is a combination of columns, which is worth memorizing but not embedding. */
  readonly crossed?: boolean;
  /** Whether a higher number can only speak for the label. Trees make no split on it that says otherwise. */
  readonly rising?: boolean;
  /** Whether a number comes with its `doubles`, for trees that split finer than 32 bits can tell. */
  readonly isDouble?: boolean;
}

export interface FieldValues {
  readonly values: Float32Array;
  /** The same values, before they were rounded. */
  readonly doubles?: Float32Array | Float64Array;
  /** For lists and vectors: row r has the values at offsets[r] up to offsets[r + 1]. */
  readonly offsets?: Int32Array;
}

export interface Inputs {
  readonly length: number;
  /** One for each field. */
  readonly columns: readonly FieldValues[];
}

export interface Examples extends Inputs {
  readonly labels: Float32Array;
  /** What each row counts for in the loss. Default 1. */
  readonly weights?: Float32Array;
  /** Scores that `gbdt` starts from. What it fits is to be added to them. */
  readonly starts?: Float32Array;
  /** Codes from 0 for the lists that rows are ranked in, such as sessions, or -1 for none. */
  readonly groups?: Int32Array;
}

export interface RankerData {
  readonly fields: readonly Field[];
  readonly training: Examples;
  /** If given, training stops when these rows no longer gain. */
  readonly validation?: Examples;
}

const SAMPLE_ROWS = 50_000;
/** An irrational stride spreads a sample evenly, and cannot fall in step with a period of the rows. */
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

const sorter = new RadixSorter();

/** The values that are not missing, or a sample of them, in ascending order. */
export function sortedSample(values: Float32Array): Float64Array {
  const { length } = values;
  const sample = new Float64Array(Math.min(length, SAMPLE_ROWS));
  let count = 0;
  for (let draw = 0; draw < sample.length; draw++) {
    const turns = draw * GOLDEN_RATIO;
    sample[count] = values[length <= SAMPLE_ROWS ? draw : Math.floor((turns - Math.floor(turns)) * length)];
    count += Number(!Number.isNaN(sample[count]));
  }
  sorter.sort(sample.subarray(0, count));
  return sample.subarray(0, count);
}

const LARGEST = 3e38;

/** A double that is too large for 32 bits would become infinity. */
export const toFloat32 = (value: number): number => (Math.abs(value) > LARGEST ? Math.sign(value) * LARGEST : value);

export function joinInputs(parts: readonly Inputs[]): Inputs {
  const length = parts.reduce((sum, part) => sum + part.length, 0);
  const columns = parts[0].columns.map((first, field): FieldValues => {
    const pieces = parts.map((part) => part.columns[field]);
    const values = new Float32Array(pieces.reduce((sum, piece) => sum + piece.values.length, 0));
    const offsets = first.offsets && new Int32Array(length + 1);
    const doubles = first.doubles && new Float64Array(length);
    let rows = 0;
    let filled = 0;
    for (const [place, piece] of pieces.entries()) {
      values.set(piece.values, filled);
      doubles?.set(piece.doubles ?? [], filled);
      offsets?.set(piece.offsets?.map((offset) => offset + filled) ?? [], rows);
      rows += parts[place].length;
      filled += piece.values.length;
    }
    return { values, offsets, ...(doubles && { doubles }) };
  });
  return { length, columns };
}

/** The rows from `first` on. */
export function examplesFrom({ length, columns, labels, weights, groups }: Examples, first: number): Examples {
  const rest = ({ values, offsets }: FieldValues): FieldValues =>
    offsets ? { values, offsets: offsets.subarray(first) } : { values: values.subarray(first) };
  return {
    length: length - first,
    columns: columns.map(rest),
    labels: labels.subarray(first),
    weights: weights?.subarray(first),
    groups: groups?.subarray(first),
  };
}

/** A column's values in these rows, in this order. */
export function gatherValues({ values, offsets, doubles }: FieldValues, rows: Int32Array): FieldValues {
  if (!offsets) {
    const gathered = new Float32Array(rows.length).map((_, place) => values[rows[place]]);
    return {
      values: gathered,
      doubles: doubles && new Float64Array(rows.length).map((_, place) => doubles[rows[place]]),
    };
  }
  const ends = new Int32Array(rows.length + 1);
  for (const [place, row] of rows.entries()) ends[place + 1] = ends[place] + offsets[row + 1] - offsets[row];
  const gathered = new Float32Array(ends[rows.length]);
  for (const [place, row] of rows.entries()) gathered.set(values.subarray(offsets[row], offsets[row + 1]), ends[place]);
  return { values: gathered, offsets: ends };
}
