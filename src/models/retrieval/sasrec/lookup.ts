// A batch's vectors as sums of rows of the table: a sparse matrix × the table. The table's gradient is that matrix transposed
// × the vectors' gradients, and is worked out only for the rows that the batch has touched.

import { compressed, type Sparse } from "../../../compute/sparse.ts";
import type { Device } from "../../../compute/workspace.ts";
import { makeUnits, type Units } from "../../ranking/network/perceptron.ts";
import { BLOCK_TOKENS } from "./layers.ts";

const roomFor = (device: Device, rows: number, entries: number): Sparse => ({
  offsets: device.allocate(Int32Array, rows + 1),
  indices: device.allocate(Int32Array, entries),
  values: device.allocate(Float32Array, entries),
});

function uploadRows(device: Device, { offsets, indices, values }: Sparse, rows: number): void {
  device.upload(offsets.subarray(0, rows + 1), indices.subarray(0, offsets[rows]), values.subarray(0, offsets[rows]));
}

export class Lookup {
  readonly vectors: Units;
  readonly #device: Device;
  readonly #byVector: Sparse;
  readonly #byTouched: Sparse;
  readonly #touched: Int32Array;
  readonly #gradients: Float32Array;
  /** For each row of the table, its place among the touched, or -1. */
  readonly #places: Int32Array;
  #rows = 0;
  #entries = 0;

  constructor(device: Device, sizes: Readonly<Record<"vectors" | "entries" | "tableRows" | "size", number>>) {
    const mostTouched = Math.min(sizes.entries, sizes.tableRows);
    this.#device = device;
    this.vectors = makeUnits(device, sizes.vectors, sizes.size);
    this.#byVector = roomFor(device, sizes.vectors, sizes.entries);
    this.#byTouched = roomFor(device, mostTouched + 1, sizes.entries);
    this.#touched = device.allocate(Int32Array, mostTouched);
    this.#gradients = device.allocate(Float32Array, mostTouched * sizes.size);
    this.#places = new Int32Array(sizes.tableRows).fill(-1);
  }

  clear(): void {
    this.#rows = 0;
    this.#entries = 0;
  }

  /** To the vector that is being described. */
  add(tableRow: number, weight = 1): void {
    this.#byVector.indices[this.#entries] = tableRow;
    this.#byVector.values[this.#entries++] = weight;
  }

  addAll({ offsets, indices, values }: Sparse, row: number, scale = 1): void {
    for (let at = offsets[row]; at < offsets[row + 1]; at++) this.add(indices[at], scale * values[at]);
  }

  endVector(): void {
    this.#byVector.offsets[++this.#rows] = this.#entries;
  }

  forward(table: Float32Array): void {
    const { values, width } = this.vectors;
    uploadRows(this.#device, this.#byVector, this.#rows);
    this.#device.run("multiplySparse", this.#rows, BLOCK_TOKENS, ...compressed(this.#byVector), table, width, values);
  }

  /** The rows of the table that were touched, and their gradients. */
  backward(): { touched: Int32Array; gradients: Float32Array } {
    const { gradients, width } = this.vectors;
    const touched = this.#transpose();
    uploadRows(this.#device, this.#byTouched, touched.length);
    this.#device.upload(touched);
    this.#device.run(
      "multiplySparse",
      touched.length,
      BLOCK_TOKENS,
      ...compressed(this.#byTouched),
      gradients,
      width,
      this.#gradients,
    );
    return { touched, gradients: this.#gradients };
  }

  #transpose(): Int32Array {
    const { offsets, indices, values } = this.#byVector;
    const turned = this.#byTouched;
    const places = this.#places;
    // The counts start two places on. Summed and then filled, each has become its row's end.
    const ends = turned.offsets;
    let count = 0;
    ends[1] = 0;
    for (let at = 0; at < this.#entries; at++) {
      if (places[indices[at]] < 0) {
        this.#touched[count] = indices[at];
        ends[count + 2] = 0;
        places[indices[at]] = count++;
      }
      ends[places[indices[at]] + 2]++;
    }
    for (let place = 2; place <= count; place++) ends[place] += ends[place - 1];
    for (let row = 0; row < this.#rows; row++)
      for (let at = offsets[row]; at < offsets[row + 1]; at++) {
        const entry = ends[places[indices[at]] + 1]++;
        turned.indices[entry] = row;
        turned.values[entry] = values[at];
      }
    const touched = this.#touched.subarray(0, count);
    for (const row of touched) places[row] = -1;
    return touched;
  }
}
