// The one network. A row's margin is the sum of its wide weights, the pairwise products of its embeddings, and a
// perceptron's output. Each ranker leaves out what it does not have.

import { nextSeed, normal, type Random, seededRandom } from "../../../base/random.ts";
import type { Embedding } from "../../../compute/kernels.ts";
import type { Device } from "../../../compute/workspace.ts";
import type { Inputs } from "../examples.ts";
import {
  countEntries,
  type Encoded,
  encode,
  layOut,
  type NetworkLayout,
  type ScaledField,
  type Shape,
} from "./encoding.ts";
import { Parameters, partsOn } from "./parameters.ts";
import { makeUnits, Perceptron, type Units } from "./perceptron.ts";

export const BATCH_ROWS = 256;
const BLOCK_ROWS = 64;
/** The kernels multiply 8 columns at a time. Only the first is the output. */
const OUTPUT_WIDTH = 8;
const FIRST_SPREAD = 0.01;

export interface Rates {
  readonly wide: number;
  readonly table: number;
  readonly perceptron: number;
  readonly widePenalty: number;
  readonly tablePenalty: number;
}

/** The multiplications of one row's way through the perceptron and back, beside which the rest is little. */
export function rowWork({ deepWidth }: NetworkLayout, { hidden }: Shape): number {
  return 3 * hidden.reduce((sum, width, depth) => sum + (hidden[depth - 1] ?? deepWidth) * width, 0);
}

export class Network {
  readonly layout: NetworkLayout;
  readonly #device: Device;
  readonly #shape: Shape;
  readonly #wide: Parameters;
  readonly #table: Parameters;
  readonly #columns: Int32Array;
  readonly #units: Units;
  readonly #perceptron: Perceptron | undefined;
  /** A batch's margins and, on the way back, their gradients. */
  readonly #margins: Float32Array;
  readonly #parts: number;

  constructor(device: Device, fields: readonly ScaledField[], shape: Shape) {
    this.layout = layOut(fields, shape);
    const { indices, columns, width, deepWidth } = this.layout;
    this.#device = device;
    this.#shape = shape;
    this.#wide = new Parameters(device, indices);
    this.#table = new Parameters(device, columns.length * shape.size);
    this.#columns = device.copy(columns);
    this.#units = makeUnits(device, BATCH_ROWS, width, deepWidth);
    this.#margins = device.allocate(Float32Array, BATCH_ROWS);
    // Wide weights alone are too little work to share among threads.
    this.#parts = shape.size === 0 && device === device.host ? 1 : partsOn(device);
    if (shape.hidden.length > 0)
      this.#perceptron = new Perceptron(device, this.#units, [...shape.hidden, OUTPUT_WIDTH], BATCH_ROWS);
  }

  get parameters(): Parameters[] {
    return [this.#wide, this.#table, ...(this.#perceptron?.parameters ?? [])];
  }

  /** An index that training never meets keeps an embedding of zeros. */
  initialize(bias: number, isMet: (index: number) => boolean, random: Random): void {
    const { weights } = this.#table;
    for (let at = 0; at < weights.length; at++)
      if (isMet(Math.floor(at / this.#shape.size))) weights[at] = FIRST_SPREAD * normal(random);
    this.#wide.weights[this.layout.indices - 1] = bias;
    this.#perceptron?.initialize(random);
  }

  /** Room on the device for so many rows and entries. */
  allocate(rows: number, entries: number): Encoded {
    const device = this.#device;
    return {
      offsets: device.allocate(Int32Array, rows + 1),
      indices: device.allocate(Int32Array, entries),
      weights: device.allocate(Float32Array, entries),
      dense: device.allocate(Float32Array, rows * this.layout.denseWidth),
    };
  }

  encode(inputs: Inputs): Encoded {
    const rows = this.allocate(inputs.length, countEntries(this.layout, inputs, 0, inputs.length));
    encode(this.layout, inputs, 0, inputs.length, rows);
    return rows;
  }

  /**
   * The margins of the rows in `batch`, valid until the next call. `backward` takes the loss's gradient by each from
   * that same array, and adds to the gradients of the parameters.
   */
  forward(
    rows: Encoded,
    batch: Int32Array,
    dropout = 0,
    random: Random = seededRandom(0),
  ): { margins: Float32Array; backward(): void } {
    const device = this.#device;
    const perceptron = this.#perceptron;
    const count = batch.length;
    const { size, pairs } = this.#shape;
    const { denseWidth, width } = this.layout;
    const { values, gradients } = this.#units;
    const margins = this.#margins.subarray(0, count);
    const entries = [batch, rows.offsets, rows.indices, rows.weights] as const;
    const embedding: Embedding = [...entries, this.#columns, this.#columns.length, size, nextSeed(random), dropout];
    const vectors = [values.subarray(denseWidth), width, (width - denseWidth) / size, size, margins] as const;
    const block = size > 0 ? BLOCK_ROWS : count;

    const weights = [this.#wide.weights, this.#table.weights] as const;
    device.run("embedRows", count, block, ...embedding, values, width, margins, ...weights, rows.dense, denseWidth);
    if (pairs) device.run("addPairs", count, block, ...vectors);
    if (perceptron) {
      perceptron.forward(count, dropout, random);
      device.run("addColumn", count, count, perceptron.output.values, OUTPUT_WIDTH, margins);
    }

    const backward = () => {
      if (pairs) device.run("fillValues", count * width, count * width, gradients, 0);
      if (perceptron) {
        device.run("copyColumn", count, count, margins, 1, perceptron.output.gradients, OUTPUT_WIDTH);
        perceptron.backward(count, dropout);
      }
      if (pairs) device.run("addPairGradients", count, block, ...vectors, gradients.subarray(denseWidth));
      const sums = [this.#wide.gradients, this.#table.gradients, count, this.#parts] as const;
      device.run("spreadGradients", this.#parts, 1, ...embedding, gradients, width, margins, ...sums);
    };
    return { margins, backward };
  }

  /** Moves the parameters against the gradients of the batch. `decays` is as in kernels/network/adagrad.ts. */
  step({ offsets, indices }: Encoded, batch: Int32Array, decays: Float32Array, rates: Rates): void {
    const touched = [
      batch,
      batch.length,
      this.#parts,
      offsets,
      indices,
      this.#columns.length,
      this.#shape.size,
    ] as const;
    const wide = [...this.#wide.state, rates.wide, rates.widePenalty] as const;
    const table = [...this.#table.state, rates.table, rates.tablePenalty] as const;
    this.#device.run("stepIndices", this.#parts, 1, ...touched, decays, ...wide, ...table);
    this.#perceptron?.step(rates.perceptron);
  }
}
