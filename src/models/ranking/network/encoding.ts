// A network sees every field as entries, each an index and a weight (kernels/network/embeddings.ts), and numbers and
// vectors also as dense inputs. A row of activations is: the dense inputs, then one pooled vector for each embedded field.

import { countAtMost } from "../../../base/sorted.ts";
import { roundUp } from "../../../compute/matrix.ts";
import { type Field, type FieldValues, type Inputs, sortedSample } from "../examples.ts";

export interface Shape {
  /** The length of an embedding, a multiple of 8, or 0 for none. */
  readonly size: number;
  /** Whether the embeddings meet in pairs. Numbers and vectors then have embeddings too. */
  readonly pairs: boolean;
  /** The widths of the perceptron's hidden layers, multiples of 8. */
  readonly hidden: readonly number[];
  readonly pooling: "sum" | "mean";
}

export interface ScaledField extends Field {
  /** A number's quantiles. Its value is shared between the two nearest, so no scale or outlier matters. */
  readonly knots?: readonly number[];
  /** What brings a vector's mean length to 1. */
  readonly scale?: number;
}

interface PlacedField extends ScaledField {
  /** Its first index. */
  readonly base: number;
  readonly indices: number;
  /** Where its dense inputs start. */
  readonly dense: number;
}

export interface NetworkLayout {
  readonly fields: readonly PlacedField[];
  readonly pooling: Shape["pooling"];
  /** How many indices there are. The last is in every row: its weight is the bias. */
  readonly indices: number;
  /** For each index that has an embedding, the activation at which it is pooled. They are the first indices. */
  readonly columns: Int32Array;
  /** How many activations are dense inputs, how many the perceptron reads, and how many there are. */
  readonly denseWidth: number;
  readonly deepWidth: number;
  readonly width: number;
}

export interface Encoded {
  readonly offsets: Int32Array;
  readonly indices: Int32Array;
  readonly weights: Float32Array;
  readonly dense: Float32Array;
}

export function scaleFields(fields: readonly Field[], { length, columns }: Inputs): ScaledField[] {
  const pieces = Math.max(2, Math.min(32, Math.round(Math.cbrt(length) / 3)));
  return fields.map((field, place) => {
    const { values } = columns[place];
    if (field.type === "vector") {
      const squares = values.reduce((sum, value) => sum + (value * value || 0), 0);
      return { ...field, scale: squares > 0 ? Math.sqrt(values.length / field.size / squares) : 1 };
    }
    if (field.type !== "number") return field;
    const sorted = sortedSample(values);
    const at = (_: unknown, knot: number) => sorted[Math.round((knot / pieces) * (sorted.length - 1))] ?? 0;
    return { ...field, knots: [...new Set(Array.from({ length: pieces + 1 }, at))] };
  });
}

export function layOut(fields: readonly ScaledField[], { size, pairs, hidden, pooling }: Shape): NetworkLayout {
  const isIndexed = ({ type }: Field) => type === "category" || type === "list";
  const deep = fields.filter((field) => size > 0 && isIndexed(field) && !field.crossed);
  const embedded = [...deep, ...fields.filter((field) => pairs && !isIndexed(field))];
  const placed = new Map<ScaledField, PlacedField>();
  // The first dense input is always 1.
  let base = 0;
  let dense = 1;
  for (const field of new Set([...embedded, ...fields])) {
    const indices = field.knots ? field.knots.length + 1 : field.size;
    placed.set(field, { ...field, base, indices, dense });
    base += indices;
    if (!isIndexed(field)) dense += field.knots ? 2 : field.size;
  }
  const denseWidth = hidden.length > 0 ? roundUp(dense, 8) : 0;
  const placeOf = (field: ScaledField) => placed.get(field) as PlacedField;
  const columns = new Int32Array(embedded.reduce((sum, field) => sum + placeOf(field).indices, 0));
  for (const [slot, field] of embedded.entries()) columns.fill(denseWidth + slot * size, placeOf(field).base);
  return {
    fields: fields.map(placeOf),
    pooling,
    indices: base + 1,
    columns,
    denseWidth,
    deepWidth: denseWidth + deep.length * size,
    width: denseWidth + embedded.length * size,
  };
}

/** The most entries that the rows `from` up to `to` can have. */
export function countEntries({ fields }: NetworkLayout, { columns }: Inputs, from: number, to: number): number {
  const of = ({ offsets }: FieldValues, field: number) =>
    offsets ? offsets[to] - offsets[from] : (to - from) * (fields[field].knots ? 2 : 1);
  return columns.reduce((sum, column, field) => sum + of(column, field), to - from);
}

/** Writes the rows `from` up to `to` at the start of `out`. */
export function encode(layout: NetworkLayout, { columns }: Inputs, from: number, to: number, out: Encoded): void {
  const { fields, denseWidth } = layout;
  let entry = 0;
  let rowStart = 0;
  const add = (index: number, weight: number) => {
    out.indices[entry] = index;
    out.weights[entry++] = weight;
  };
  const setDense = (column: number, value: number) => {
    if (column < denseWidth) out.dense[rowStart + column] = value;
  };

  function addNumber({ base, dense }: PlacedField, knots: readonly number[], value: number): void {
    const missing = Number.isNaN(value);
    const knot = missing ? knots.length : Math.max(countAtMost(knots, value) - 1, 0);
    const past = knot + 1 < knots.length ? Math.max(0, (value - knots[knot]) / (knots[knot + 1] - knots[knot])) : 0;
    add(base + knot, 1 - past);
    if (past > 0) add(base + knot + 1, past);
    setDense(dense, missing || knots.length === 1 ? 0 : (2 * (knot + past)) / (knots.length - 1) - 1);
    setDense(dense + 1, Number(missing));
  }

  function addList({ base, dense, scale }: PlacedField, values: Float32Array, first: number, last: number): void {
    for (let at = first; at < last; at++) {
      if (scale === undefined) add(base + values[at], layout.pooling === "mean" ? 1 / (last - first) : 1);
      else {
        add(base + at - first, scale * values[at] || 0);
        setDense(dense + at - first, scale * values[at] || 0);
      }
    }
  }

  out.dense.fill(0, 0, (to - from) * denseWidth);
  for (let row = from; row < to; row++, rowStart += denseWidth) {
    add(layout.indices - 1, 1);
    setDense(0, 1);
    for (let place = 0; place < fields.length; place++) {
      const field = fields[place];
      const { values, offsets } = columns[place];
      if (offsets) addList(field, values, offsets[row], offsets[row + 1]);
      else if (field.knots) addNumber(field, field.knots, values[row]);
      else add(field.base + values[row], 1);
    }
    out.offsets[row - from + 1] = entry;
  }
}
