// One side of a two-tower model: a vector and a bias for each row, as the sum of its entries' embeddings and weights.
// These are the rankers' own kernels, in kernels/network.

import { nextSeed, normal, type Random } from "../../../base/random.ts";
import type { Embedding } from "../../../compute/kernels.ts";
import { columnSums, copySparse, type Sparse } from "../../../compute/sparse.ts";
import type { Device } from "../../../compute/workspace.ts";
import { Parameters, partsOn } from "../../ranking/network/parameters.ts";
import { makeUnits, type Units } from "../../ranking/network/perceptron.ts";

export const BATCH_ROWS = 256;
const BLOCK_ROWS = 32;

export class Tower {
  readonly table: Parameters;
  /** A batch's vectors, and the loss's gradient by each. */
  readonly units: Units;
  /** A batch's biases. On the way back, their gradients: where one is 0, the row's entries take no step. */
  readonly biases: Float32Array;
  readonly #device: Device;
  readonly #rows: Sparse;
  readonly #wide: Parameters;
  readonly #size: number;
  readonly #columns: Int32Array;
  readonly #decays: Float32Array;

  /** `size` is a multiple of 8. */
  constructor(device: Device, rows: Sparse, indices: number, size: number) {
    this.#device = device;
    this.#rows = copySparse(device, rows);
    this.#size = size;
    this.#wide = new Parameters(device, indices);
    this.table = new Parameters(device, indices * size);
    this.#columns = device.allocate(Int32Array, indices);
    this.#decays = device.allocate(Float32Array, indices).fill(1);
    this.units = makeUnits(device, BATCH_ROWS, size);
    this.biases = device.allocate(Float32Array, BATCH_ROWS);
  }

  /** Random vectors of about this length, which keep the rows' cosines. An index that no row has stays at zero. */
  initialize(length: number, random: Random): void {
    const { weights } = this.table;
    const size = this.#size;
    for (const [index, count] of columnSums(this.#rows, this.#columns.length, 0).entries())
      for (let at = index * size; count > 0 && at < (index + 1) * size; at++)
        weights[at] = (length * normal(random)) / Math.sqrt(size);
  }

  /** Fills `units` and `biases` for the rows in `batch`. Gives the function that takes their gradients back, and steps. */
  forward(batch: Int32Array, dropout: number, random: Random): (rate: number, penalty: number) => void {
    const device = this.#device;
    const size = this.#size;
    const wide = this.#wide;
    const { table, units, biases } = this;
    const { offsets, indices, values } = this.#rows;
    const count = this.#columns.length;
    const embedding: Embedding = [
      batch,
      offsets,
      indices,
      values,
      this.#columns,
      count,
      size,
      nextSeed(random),
      dropout,
    ];
    const weights = [wide.weights, table.weights] as const;
    device.run("embedRows", batch.length, BLOCK_ROWS, ...embedding, units.values, size, biases, ...weights, biases, 0);
    return (rate, penalty) => {
      const parts = partsOn(device);
      const sums = [wide.gradients, table.gradients, batch.length, parts] as const;
      device.run("spreadGradients", parts, 1, ...embedding, units.gradients, size, biases, ...sums);
      const touched = [batch, batch.length, parts, offsets, indices, count, size, this.#decays] as const;
      device.run("stepIndices", parts, 1, ...touched, ...wide.state, rate, penalty, ...table.state, rate, penalty);
    };
  }
}
