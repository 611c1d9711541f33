// From a leaf's rows to its histogram, and from that to its best split. kernels/trees/ has the layouts.

import { roundUp } from "../../../compute/matrix.ts";
import type { Workspace } from "../../../compute/workspace.ts";
import type { BinnedRows } from "./binned.ts";
import { PickedBins } from "./picked.ts";

export interface Sums {
  readonly g: number;
  readonly h: number;
}

export interface NodeSplit {
  readonly feature: number;
  readonly gain: number;
  readonly left: Sums;
  readonly right: Sums;
  /** The bins that go left, as 256 bits. */
  readonly set: Int32Array;
}

const FEATURE_BYTES = 256 * 16;
const SPLIT_NUMBERS = 12;
/** Not a power of two, whose strips would all fall on the same lines of the cache. */
const BLOCK_ROWS = 2000;
const SUM_ROWS = 16_384;
const BLOCK_FEATURES = 4;
/** What Σ |g| and Σ h over all rows become in fixed point. */
const G_TOTAL = 2 ** 52;
const H_TOTAL = 2 ** 36;
const [NUMBER, CATEGORY, RISING] = [0, 1, 2];

export class Splitter {
  readonly #workspace: Workspace;
  readonly #rows: BinnedRows;
  readonly #trainingRows: number;
  readonly #picked: PickedBins;
  /** The tree's features. All that follows is by their places here. */
  readonly #features: Int32Array;
  readonly #width: number;
  readonly #gradients: Float32Array;
  readonly #kinds: Int32Array;
  readonly #binCounts: Int32Array;
  readonly #sums: Float64Array;
  readonly #splits: Float64Array;
  readonly #partials: Uint8Array;
  readonly #scratch: Uint8Array;
  readonly #histograms: Uint8Array[] = [];
  #used = 0;
  #scales: [g: number, h: number] = [1, 1];

  /** For trees of `count` features each, on the gradients of the first `trainingRows` rows. */
  constructor(workspace: Workspace, rows: BinnedRows, gradients: Float32Array, trainingRows: number, count: number) {
    const width = roundUp(count || 1, 4);
    this.#workspace = workspace;
    this.#rows = rows;
    this.#trainingRows = trainingRows;
    this.#picked = new PickedBins(workspace, rows, count, trainingRows);
    this.#features = new Int32Array(count);
    this.#width = width;
    this.#gradients = gradients;
    this.#kinds = workspace.allocate(Int32Array, count);
    this.#binCounts = workspace.allocate(Int32Array, count);
    this.#sums = workspace.allocate(Float64Array, 2 * Math.ceil(trainingRows / SUM_ROWS));
    this.#splits = workspace.allocate(Float64Array, SPLIT_NUMBERS * count);
    this.#partials = workspace.allocate(Uint8Array, workspace.threads * width * FEATURE_BYTES);
    this.#scratch = workspace.allocate(Uint8Array, workspace.threads * BLOCK_ROWS * (16 + width));
  }

  /** Starts a tree on these features. */
  start(features: Int32Array): void {
    this.#used = 0;
    this.#features.set(features);
    this.#picked.pick(this.#features.sort());
    for (const [place, feature] of this.#features.entries()) {
      const { categories, rising, edges } = this.#rows.features[feature];
      this.#kinds[place] = categories ? CATEGORY : rising ? RISING : NUMBER;
      this.#binCounts[place] = edges.length + 2;
    }
    this.#workspace.run("sumGradients", this.#trainingRows, SUM_ROWS, this.#gradients, SUM_ROWS, this.#sums);
    const totals = [0, 0];
    for (const [place, sum] of this.#sums.entries()) totals[place % 2] += sum;
    this.#scales = [G_TOTAL / (totals[0] || 1), H_TOTAL / (totals[1] || 1)];
  }

  /** The histogram of these rows. They are taken out of `parent`, which so becomes that of their sibling. */
  histogram(rows: Int32Array, parent?: Uint8Array): Uint8Array {
    const workspace = this.#workspace;
    const partials = this.#partials;
    const features = this.#features;
    const width = this.#width;
    const { byRow, stride } = this.#picked;
    this.#histograms[this.#used] ??= workspace.allocate(Uint8Array, features.length * FEATURE_BYTES);
    const histogram = this.#histograms[this.#used++];
    const source = [rows, byRow, stride, width, this.#gradients, ...this.#scales] as const;
    workspace.run("addToHistogram", rows.length, BLOCK_ROWS, ...source, BLOCK_ROWS, this.#scratch, partials);
    const shares = [partials, rows.length > BLOCK_ROWS ? workspace.threads : 1, width, this.#binCounts] as const;
    workspace.run("collectHistogram", features.length, BLOCK_FEATURES, ...shares, histogram, parent ?? 0);
    return histogram;
  }

  /** Of equal gains, the first feature's wins. */
  bestSplit(histogram: Uint8Array, penalty: number, leafRows: number): NodeSplit | undefined {
    const splits = this.#splits;
    const count = this.#features.length;
    const cells = [histogram, this.#kinds, this.#binCounts, ...this.#scales] as const;
    this.#workspace.run("findSplits", count, BLOCK_FEATURES, ...cells, penalty, leafRows, this.#scratch, splits);
    let best = 0;
    for (let other = 1; other < count; other++)
      if (splits[other * SPLIT_NUMBERS] > splits[best * SPLIT_NUMBERS]) best = other;
    const record = splits.slice(best * SPLIT_NUMBERS, (best + 1) * SPLIT_NUMBERS);
    const [gain, g, h, allG, allH] = record;
    if (!(gain > 0)) return undefined;
    return {
      feature: this.#features[best],
      gain,
      left: { g, h },
      right: { g: allG - g, h: allH - h },
      set: new Int32Array(record.buffer, 64),
    };
  }
}
