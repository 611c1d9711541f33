import type { Device } from "../../../compute/workspace.ts";

/** Adagrad's sum of squares before any step. It keeps the first steps of a rare index in proportion to its gradient. */
const FIRST_SQUARE = 1;

/** A GPU takes each part in a workgroup, and every one of those reads all of a batch's indices. */
const GPU_PARTS = 128;

/** Into how many parts the indices of embeddings are shared out: a power of two. */
export const partsOn = (device: Device): number =>
  device === device.host ? 2 ** Math.floor(Math.log2(Math.min(device.threads, 8))) : GPU_PARTS;

/** Weights, with their gradients and Adagrad's sums of squares once training asks for them. */
export class Parameters {
  readonly weights: Float32Array;
  readonly #device: Device;
  #state: [weights: Float32Array, gradients: Float32Array, squares: Float32Array] | undefined;

  constructor(device: Device, length: number) {
    this.#device = device;
    this.weights = device.allocate(Float32Array, length);
  }

  get state(): [weights: Float32Array, gradients: Float32Array, squares: Float32Array] {
    const more = () => this.#device.allocate(Float32Array, this.weights.length);
    this.#state ??= [this.weights, more(), more().fill(FIRST_SQUARE)];
    return this.#state;
  }

  get gradients(): Float32Array {
    return this.state[1];
  }
}
