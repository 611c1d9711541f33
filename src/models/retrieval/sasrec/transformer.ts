// A causal transformer. Each block adds two things to a token's stream, both worked out from its normalized value: what it
// gathers by attention, and the output of a small perceptron.

import { nextSeed, normal, type Random, seededRandom } from "../../../base/random.ts";
import { roundUp } from "../../../compute/matrix.ts";
import type { Device } from "../../../compute/workspace.ts";
import { makeUnits, type Units } from "../../ranking/network/perceptron.ts";
import {
  attention,
  dropout,
  type Layer,
  normalization,
  type Pass,
  product,
  rectifier,
  type Weights,
  type Windows,
} from "./layers.ts";

export interface Shape {
  /** A multiple of 8 × heads. */
  readonly size: number;
  readonly layers: number;
  readonly heads: number;
  /** The most tokens in a window. */
  readonly length: number;
}

/** The perceptron's width, in sizes. */
const EXPANSION = 2;
/** What a step back takes off a logit, from the head that looks nearest to the one that looks farthest. */
const STEEPEST = 1 / 4;
const FLATTEST = 1 / 64;

/** Those of a block's four matrices, in order. */
const matrixLengths = (size: number): number[] => [3, 1, EXPANSION, EXPANSION].map((sizes) => sizes * size * size);

export const weightCount = ({ size, layers }: Shape): number =>
  layers * matrixLengths(size).reduce((sum, length) => sum + length);

/** The matrices that write to the stream start small, so that at first it holds little but its input. */
export function initialize(weights: Float32Array, { size, layers }: Shape, random: Random): void {
  let at = 0;
  for (let layer = 0; layer < layers; layer++)
    for (const [place, length] of matrixLengths(size).entries())
      for (const end = at + length; at < end; at++)
        weights[at] = ((place % 2 === 0 ? 0.5 : 0.05) * normal(random)) / Math.sqrt(size);
}

export class Transformer {
  /** The caller fills them, and uploads them. */
  readonly windows: Windows;
  readonly output: Units;
  readonly #layers: Layer[] = [];

  constructor(device: Device, { size, layers, heads, length }: Shape, input: Units, weights: Weights) {
    const rows = input.values.length / size;
    this.windows = { starts: device.allocate(Int32Array, rows), ends: device.allocate(Int32Array, rows) };
    const slopes = device.copy(
      new Float32Array(heads).map((_, head) => FLATTEST * (STEEPEST / FLATTEST) ** (head / Math.max(1, heads - 1))),
    );
    const add = (layer: Layer) => {
      this.#layers.push(layer);
      return layer.output;
    };
    let taken = 0;
    const nextMatrix = (count: number): Weights => {
      taken += count;
      return {
        values: weights.values.subarray(taken - count, taken),
        gradients: weights.gradients.subarray(taken - count, taken),
      };
    };

    const stream = add(dropout(device, input, makeUnits(device, rows, size), false));
    function addBranch(first: Weights, middle: (units: Units) => Layer, last: Weights): void {
      const widened = add(product(device, add(normalization(device, stream, true)), first));
      add(dropout(device, add(product(device, add(middle(widened)), last)), stream, true));
    }
    for (let layer = 0; layer < layers; layer++) {
      const [project, merge, expand, contract] = matrixLengths(size).map(nextMatrix);
      addBranch(project, (units) => attention(device, units, this.windows, slopes, roundUp(length, 4)), merge);
      addBranch(expand, (units) => rectifier(device, units), contract);
    }
    this.output = add(normalization(device, stream, false));
  }

  /** Gives the function that takes the output's gradients back to the input and the weights. */
  forward(rows: number, dropout = 0, random: Random = seededRandom(0)): () => void {
    const passes = this.#layers.map((): Pass => ({ rows, dropout, seed: nextSeed(random) }));
    for (const [place, layer] of this.#layers.entries()) layer.forward(passes[place]);
    return () => {
      for (let place = passes.length - 1; place >= 0; place--) this.#layers[place].backward(passes[place]);
    };
  }
}
