// A multi-layer perceptron over a batch of rows. kernels/network/layers.ts says where the biases are.

import { nextSeed, normal, type Random } from "../../../base/random.ts";
import type { KernelArguments } from "../../../compute/kernels.ts";
import type { Device } from "../../../compute/workspace.ts";
import { Parameters } from "./parameters.ts";

/** A batch's units in one layer, and the loss's gradient by each. Only the first `used` of a row's `width` feed the next. */
export interface Units {
  readonly values: Float32Array;
  readonly gradients: Float32Array;
  readonly width: number;
  readonly used: number;
}

export function makeUnits(device: Device, rows: number, width: number, used = width): Units {
  const [values, gradients] = [0, 1].map(() => device.allocate(Float32Array, rows * width));
  return { values, gradients, width, used };
}

interface Layer {
  readonly input: Units;
  readonly output: Units;
  /** Inputs by outputs. */
  readonly matrix: Parameters;
  readonly transposed: Float32Array;
}

/** About how many multiplications make it worth sharing a block with another thread. */
const BLOCK_WORK = 150_000;

export class Perceptron {
  readonly output: Units;
  readonly #device: Device;
  readonly #layers: Layer[] = [];

  /** Every width is a multiple of 8, and `rows` of 4. The last layer is linear. */
  constructor(device: Device, input: Units, widths: readonly number[], rows: number) {
    this.#device = device;
    this.output = widths.reduce((below, width) => {
      const output = makeUnits(device, rows, width);
      const matrix = new Parameters(device, below.used * width);
      this.#layers.push({
        input: below,
        output,
        matrix,
        transposed: device.allocate(Float32Array, below.used * width),
      });
      return output;
    }, input);
  }

  get parameters(): Parameters[] {
    return this.#layers.map(({ matrix }) => matrix);
  }

  /** He's initialization, but for the last layer, which starts silent. */
  initialize(random: Random): void {
    for (const { input, output, matrix } of this.#layers.slice(0, -1)) {
      for (let at = output.width; at < matrix.weights.length; at++)
        matrix.weights[at] = normal(random) * Math.sqrt(2 / input.used);
    }
  }

  forward(rows: number, dropout: number, random: Random): void {
    for (const { input, output, matrix } of this.#layers) {
      const { values, width } = output;
      this.#multiply(rows, input.values, input.width, 1, input.used, matrix.weights, width, values, width);
      if (output !== this.output) this.#device.run("rectify", rows, 64, values, width, nextSeed(random), dropout);
    }
  }

  /** From the output's gradients to those of the weights and the input. */
  backward(rows: number, dropout: number): void {
    const device = this.#device;
    for (const { input, output, matrix, transposed } of this.#layers.toReversed()) {
      const { values, gradients, width } = output;
      if (output !== this.output) device.run("unrectify", rows, rows, values, width, dropout, gradients);
      this.#multiply(input.used, input.values, 1, input.width, rows, gradients, width, matrix.gradients, width);
      device.run("transposeRows", input.used / 4, 16, matrix.weights, width, input.used, transposed);
      this.#multiply(rows, gradients, width, 1, width, transposed, input.used, input.gradients, input.width);
    }
  }

  step(rate: number): void {
    for (const { input, output, matrix } of this.#layers)
      this.#device.run("stepRows", input.used, 64, ...matrix.state, output.width, rate);
  }

  #multiply(rows: number, ...product: KernelArguments["multiply"]): void {
    const [, , , inner, , columns] = product;
    this.#device.run("multiply", Math.ceil(rows / 4), Math.ceil(BLOCK_WORK / (4 * inner * columns)), ...product);
  }
}
