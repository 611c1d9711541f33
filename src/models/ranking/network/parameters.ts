import type { Workspace } from "../../../compute/workspace.ts";

/** Adagrad's sum of squares before any step. It keeps the first steps of a rare index in proportion to its gradient. */
const FIRST_SQUARE = 1;

/** Weights, with their gradients and Adagrad's sums of squares once training asks for them. */
export class Parameters {
  readonly weights: Float32Array;
  readonly #workspace: Workspace;
  #state: [weights: Float32Array, gradients: Float32Array, squares: Float32Array] | undefined;

  constructor(workspace: Workspace, length: number) {
    this.#workspace = workspace;
    this.weights = workspace.allocate(Float32Array, length);
  }

  get state(): [weights: Float32Array, gradients: Float32Array, squares: Float32Array] {
    const more = () => this.#workspace.allocate(Float32Array, this.weights.length);
    this.#state ??= [this.weights, more(), more().fill(FIRST_SQUARE)];
    return this.#state;
  }

  get gradients(): Float32Array {
    return this.state[1];
  }
}
