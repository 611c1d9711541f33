// The gradients of a batch's sampled softmax.

import type { Random } from "../../../base/random.ts";
import type { Device } from "../../../compute/workspace.ts";
import type { Units } from "../../ranking/network/perceptron.ts";
import type { Corpus, Window } from "./corpus.ts";
import type { Noise } from "./encoder.ts";
import { Encoder } from "./encoder.ts";
import { BLOCK_TOKENS, type Layer, product, type Weights } from "./layers.ts";
import { Negatives } from "./negatives.ts";
import type { Shape } from "./transformer.ts";

export interface LossSettings extends Omit<Noise, "random"> {
  /** The tokens in a batch, a multiple of PART_TOKENS. */
  readonly batch: number;
  /** A multiple of 8. */
  readonly negatives: number;
}

export class Loss {
  readonly encoder: Encoder;
  readonly negatives: Negatives;
  readonly #device: Device;
  readonly #corpus: Corpus;
  readonly #noise: Noise;
  readonly #positives: Units;
  readonly #logits: Layer;
  /** By token: 1, or 0 after the last window. */
  readonly #weights: Float32Array;
  readonly #throughPositives: Float32Array;

  constructor(device: Device, corpus: Corpus, shape: Shape, weights: Weights, settings: LossSettings, random: Random) {
    const { batch, negatives } = settings;
    this.#device = device;
    this.#corpus = corpus;
    this.#noise = { ...settings, random };
    this.encoder = new Encoder(device, corpus, shape, weights, batch, batch + negatives);
    this.negatives = new Negatives(device, corpus, negatives, batch, random);
    this.#positives = this.encoder.vectorsAt(batch, batch);
    this.#logits = product(device, this.encoder.transformer.output, this.encoder.vectorsAt(2 * batch, negatives), true);
    this.#weights = device.allocate(Float32Array, batch);
    this.#throughPositives = device.allocate(Float32Array, batch * shape.size);
  }

  /** Writes the gradients of the transformer's weights, and gives those of the table. */
  gradientsOf(batch: readonly Window[]): ReturnType<Encoder["lookup"]["backward"]> {
    const device = this.#device;
    const { encoder, negatives } = this;
    const rows = this.#weights.length;
    const others = new Int32Array(rows + negatives.items.length).fill(-1);
    let tokens = 0;
    for (const { from, to } of batch) {
      others.set(this.#corpus.item.subarray(from + 1, to + 1), tokens);
      tokens += to - from;
    }
    device.upload(this.#weights.fill(1).fill(0, tokens));
    negatives.drawFor(batch);
    others.set(negatives.items, rows);

    const backward = encoder.forward(batch, others, this.#noise);
    const pass = { rows, dropout: 0, seed: 0 };
    const logits = this.#logits.output;
    const { values, gradients, width } = encoder.transformer.output;
    this.#logits.forward(pass);
    device.run(
      "sampledSoftmax",
      rows,
      BLOCK_TOKENS,
      logits.values,
      logits.width,
      ...negatives.arrays,
      this.#weights,
      values,
      this.#positives.values,
      width,
      logits.gradients,
      this.#throughPositives,
      this.#positives.gradients,
    );
    this.#logits.backward(pass);
    device.run("addDropped", rows, BLOCK_TOKENS, this.#throughPositives, width, 0, 0, gradients, gradients);
    backward();
    return encoder.lookup.backward();
  }
}
