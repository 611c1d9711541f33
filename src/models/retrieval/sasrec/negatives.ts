// The negatives that a batch shares. They are drawn by the root of their popularity, and each logit is lowered by the logarithm
// of its item's chance to be among them, so that the sampled softmax estimates the one over all items (Bengio and Senécal, 2008).

import { type Random, weightedSampler } from "../../../base/random.ts";
import type { Device } from "../../../compute/workspace.ts";
import type { Corpus, Window } from "./corpus.ts";

const UNUSED_OFFSET = -1e9;

export class Negatives {
  /** Each item once, and then -1. */
  readonly items: Int32Array;
  /** As kernels/transformer/softmax.ts takes them. */
  readonly arrays: [offsets: Float32Array, barredOffsets: Int32Array, barred: Int32Array];
  readonly #device: Device;
  readonly #corpus: Corpus;
  readonly #draw: () => number;
  readonly #logChances: Float64Array;
  /** By item, its place among `items`, or -1. */
  readonly #columns: Int32Array;

  constructor(device: Device, corpus: Corpus, count: number, tokens: number, random: Random) {
    const weights = corpus.counts.map(Math.sqrt);
    const total = weights.reduce((sum, weight) => sum + weight, 0);
    this.#device = device;
    this.#corpus = corpus;
    this.#draw = weightedSampler(weights, random);
    this.#logChances = weights.map((weight) => Math.log(1 - (1 - weight / total) ** count));
    this.#columns = new Int32Array(weights.length).fill(-1);
    this.items = new Int32Array(count);
    this.arrays = [
      device.allocate(Float32Array, count),
      device.allocate(Int32Array, tokens + 1),
      device.allocate(Int32Array, tokens * (corpus.hides.includes(1) ? count + 1 : 1)),
    ];
  }

  drawFor(batch: readonly Window[]): void {
    const { items } = this;
    const columns = this.#columns;
    const [offsets, barredOffsets, barred] = this.arrays;
    for (const item of items) if (item >= 0) columns[item] = -1;
    items.fill(-1);
    offsets.fill(UNUSED_OFFSET);
    for (let draws = 0, count = 0; draws < items.length; draws++) {
      const item = this.#draw();
      if (columns[item] >= 0) continue;
      items[count] = item;
      offsets[count] = -this.#logChances[item];
      columns[item] = count++;
    }
    this.#device.upload(offsets, barredOffsets, barred.subarray(0, this.#bar(batch)));
  }

  /** A token's next item is no negative for it, and nor are those that its user has seen by then. Gives the number of entries. */
  #bar(batch: readonly Window[]): number {
    const { item, hides } = this.#corpus;
    const [, barredOffsets, barred] = this.arrays;
    let token = 0;
    let entries = 0;
    for (const { first, from, to } of batch) {
      const seen: number[] = [];
      for (let event = first; event < to; event++) {
        const column = this.#columns[item[event]];
        if (column >= 0 && hides[event] && !seen.includes(column)) seen.push(column);
        if (event < from) continue;
        for (let at = 0; at < seen.length; at++) barred[entries++] = seen[at];
        const next = this.#columns[item[event + 1]];
        if (next >= 0) barred[entries++] = next;
        barredOffsets[++token] = entries;
      }
    }
    barredOffsets.fill(entries, token + 1);
    return entries;
  }
}
