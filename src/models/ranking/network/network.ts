// The one network. A row's margin is the sum of its wide weights, the pairwise products of its embeddings, and a
// perceptron's output. Each ranker leaves out what it does not have.

import { nextSeed, normal, type Random, seededRandom } from "../../../base/random.ts";
import type { Embedding } from "../../../compute/kernels.ts";
import type { Workspace } from "../../../compute/workspace.ts";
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
import { Parameters } from "./parameters.ts";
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

export class Network {
  readonly layout: NetworkLayout;
  readonly #workspace: Workspace;
  readonly #shape: Shape;
  readonly #wide: Parameters;
  readonly #table: Parameters;
  readonly #columns: Int32Array;
  readonly #units: Units;
  readonly #perceptron: Perceptron | undefined;
  /** A batch's margins and, on the way back, their gradients. */
  readonly #margins: Float32Array;
  /** Into how many parts the indices are shared out: a power of two. */
  readonly #parts: number;

  constructor(workspace: Workspace, fields: readonly ScaledField[], shape: Shape) {
    this.layout = layOut(fields, shape);
    const { indices, columns, width, deepWidth } = this.layout;
    this.#workspace = workspace;
    this.#shape = shape;
    this.#wide = new Parameters(workspace, indices);
    this.#table = new Parameters(workspace, columns.length * shape.size);
    this.#columns = workspace.copy(columns);
    this.#units = makeUnits(workspace, BATCH_ROWS, width, deepWidth);
    this.#margins = workspace.allocate(Float32Array, BATCH_ROWS);
    this.#parts = shape.size > 0 ? 2 ** Math.floor(Math.log2(Math.min(workspace.threads, 8))) : 1;
    if (shape.hidden.length > 0)
      this.#perceptron = new Perceptron(workspace, this.#units, [...shape.hidden, OUTPUT_WIDTH], BATCH_ROWS);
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

  /** Room in the workspace for so many rows and entries. */
  allocate(rows: number, entries: number): Encoded {
    const workspace = this.#workspace;
    return {
      offsets: workspace.allocate(Int32Array, rows + 1),
      indices: workspace.allocate(Int32Array, entries),
      weights: workspace.allocate(Float32Array, entries),
      dense: workspace.allocate(Float32Array, rows * this.layout.denseWidth),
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
    const workspace = this.#workspace;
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
    workspace.run("embedRows", count, block, ...embedding, values, width, margins, ...weights, rows.dense, denseWidth);
    if (pairs) workspace.run("addPairs", count, block, ...vectors);
    if (perceptron) {
      perceptron.forward(count, dropout, random);
      for (let row = 0; row < count; row++) margins[row] += perceptron.output.values[row * OUTPUT_WIDTH];
    }

    const backward = () => {
      if (pairs) gradients.fill(0);
      if (perceptron) {
        for (let row = 0; row < count; row++) perceptron.output.gradients[row * OUTPUT_WIDTH] = margins[row];
        perceptron.backward(count, dropout);
      }
      if (pairs) workspace.run("addPairGradients", count, block, ...vectors, gradients.subarray(denseWidth));
      const sums = [this.#wide.gradients, this.#table.gradients, count, this.#parts] as const;
      workspace.run("spreadGradients", this.#parts, 1, ...embedding, gradients, width, margins, ...sums);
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
    this.#workspace.run("stepIndices", this.#parts, 1, ...touched, decays, ...wide, ...table);
    this.#perceptron?.step(rates.perceptron);
  }
}
