// From windows of a corpus's events to a vector for each token, which should point at the next item.

import type { Random } from "../../../base/random.ts";
import type { Device } from "../../../compute/workspace.ts";
import type { Units } from "../../ranking/network/perceptron.ts";
import { ITEM_SCALE, UNKNOWN_GAP } from "./contexts.ts";
import type { Corpus, Window } from "./corpus.ts";
import type { Weights } from "./layers.ts";
import { Lookup } from "./lookup.ts";
import { type Shape, Transformer, weightCount } from "./transformer.ts";

export interface Noise {
  readonly dropout: number;
  /** The chance that an event's gap is taken as unknown. */
  readonly hiddenGaps: number;
  readonly random: Random;
}

export class Encoder {
  /** Its vectors are the tokens', and then those of any other items that were asked for. */
  readonly lookup: Lookup;
  readonly transformer: Transformer;
  readonly #device: Device;
  readonly #corpus: Corpus;
  readonly #table: Float32Array;
  readonly #tokens: number;

  /** The weights are the transformer's and then the table, which needs no room for gradients. */
  constructor(device: Device, corpus: Corpus, shape: Shape, weights: Weights, tokens: number, otherItems = 0) {
    const { items, counts, tableRows } = corpus;
    const longest = counts.reduce((most, _, item) => Math.max(most, items.offsets[item + 1] - items.offsets[item]), 0);
    const vectors = tokens + otherItems;
    this.#device = device;
    this.#corpus = corpus;
    this.#tokens = tokens;
    this.#table = weights.values.subarray(weightCount(shape));
    this.lookup = new Lookup(device, { vectors, entries: vectors * (longest + 2), tableRows, size: shape.size });
    this.transformer = new Transformer(device, shape, this.vectorsAt(0, tokens), weights);
  }

  vectorsAt(first: number, count: number): Units {
    const { values, gradients, width } = this.lookup.vectors;
    const part = (all: Float32Array) => all.subarray(first * width, (first + count) * width);
    return { values: part(values), gradients: part(gradients), width, used: width };
  }

  /** `others` are items, or -1 for a vector of zeros. Gives the transformer's way back. */
  forward(batch: readonly Window[], others: Iterable<number> = [], noise?: Noise): () => void {
    const { lookup, transformer } = this;
    const { item, items, gaps, typeRows } = this.#corpus;
    const { starts, ends } = transformer.windows;
    lookup.clear();
    let token = 0;
    for (const { from, to } of batch) {
      starts.fill(token, token, token + to - from);
      ends.fill(token + to - from, token, token + to - from);
      token += to - from;
      for (let event = from; event < to; event++) {
        lookup.addAll(items, item[event], ITEM_SCALE);
        lookup.add(noise && noise.random() < noise.hiddenGaps ? UNKNOWN_GAP : gaps[event]);
        lookup.add(typeRows[event]);
        lookup.endVector();
      }
    }
    for (; token < this.#tokens; token++) {
      starts[token] = token;
      ends[token] = token + 1;
      lookup.endVector();
    }
    for (const other of others) {
      if (other >= 0) lookup.addAll(items, other);
      lookup.endVector();
    }
    this.#device.upload(starts, ends);
    lookup.forward(this.#table);
    return transformer.forward(this.#tokens, noise?.dropout, noise?.random);
  }
}
