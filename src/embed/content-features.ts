// What models know of items or users besides their events: terms, and dense vectors.

import { buildSparse, rowsIn, type Sparse } from "../compute/sparse.ts";

/** The matrix has how often each row has each term: a word, a category, or a range of a number. */
export type ContentFeatures = Sparse & {
  /** The column that each term is from. The columns of vectors are numbered after all of these. */
  readonly termColumns: Int32Array;
  /** Each row's vectors side by side, each centred and of length 1, or zeros where it has none. */
  readonly vectors: Float32Array;
  readonly sizes: Int32Array;
};

export const widthOf = ({ sizes }: Pick<ContentFeatures, "sizes">): number =>
  sizes.reduce((sum, size) => sum + size, 0);

export function vectorsAt(features: ContentFeatures, row: number): Float32Array {
  const width = widthOf(features);
  return features.vectors.subarray(row * width, (row + 1) * width);
}

export const isBlank = (features: ContentFeatures, row: number): boolean =>
  features.offsets[row] === features.offsets[row + 1] && vectorsAt(features, row).every((value) => value === 0);

/** These rows, in this order. A row of -1 has no content features. A `replacement` is the one row of other content features. */
export function pickRows(
  features: ContentFeatures,
  rows: readonly number[],
  replacement?: (place: number) => ContentFeatures | undefined,
): ContentFeatures {
  const width = widthOf(features);
  const vectors = new Float32Array(rows.length * width);
  const others = rows.map((_, place) => replacement?.(place));
  const count = rows.reduce(
    (sum, row, place) =>
      sum + (others[place]?.indices.length ?? (row < 0 ? 0 : features.offsets[row + 1] - features.offsets[row])),
    0,
  );
  const terms = buildSparse(rows.length, count, (place, add) => {
    const from = others[place] ?? features;
    const row = others[place] ? 0 : rows[place];
    if (row < 0) return;
    for (let at = from.offsets[row]; at < from.offsets[row + 1]; at++) add(from.indices[at], from.values[at]);
    vectors.set(vectorsAt(from, row), place * width);
  });
  return { ...terms, termColumns: features.termColumns, vectors, sizes: features.sizes };
}

export function noFeatures(rows: number): ContentFeatures {
  const whole = new Int32Array();
  const real = new Float32Array();
  return {
    offsets: new Int32Array(rows + 1),
    indices: whole,
    values: real,
    termColumns: whole,
    vectors: real,
    sizes: whole,
  };
}

/** How many numbers it takes to describe all the rows. */
export const entriesIn = (features: ContentFeatures): number =>
  features.indices.length + rowsIn(features) * widthOf(features);

export const indicesIn = (features: ContentFeatures): number => features.termColumns.length + widthOf(features);

/** As one matrix: a row's terms, the numbers of its vectors, and then its own id if `idWeight` gives it one. */
export function entriesOf(features: ContentFeatures, idWeight: (row: number) => number = () => 0): Sparse {
  const { offsets, indices, values, termColumns } = features;
  return buildSparse(rowsIn(features), entriesIn(features) + rowsIn(features), (row, add) => {
    for (let at = offsets[row]; at < offsets[row + 1]; at++) add(indices[at], values[at]);
    const vector = vectorsAt(features, row);
    for (let at = 0; at < vector.length; at++) if (vector[at] !== 0) add(termColumns.length + at, vector[at]);
    if (idWeight(row) > 0) add(indicesIn(features) + row, idWeight(row));
  });
}
