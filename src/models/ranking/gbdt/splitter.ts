// From a leaf's rows to its histogram, and from that to its best split. kernels/trees/ has the layouts.

import type { Workspace } from "../../../compute/workspace.ts";
import type { BinnedRows } from "./binned.ts";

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
const [SKIPPED, NUMBER, CATEGORY, RISING] = [0, 1, 2, 3];

export class Splitter {
  readonly #workspace: Workspace;
  readonly #rows: BinnedRows;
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

  constructor(workspace: Workspace, rows: BinnedRows, gradients: Float32Array) {
    const { features, width, height } = rows;
    this.#workspace = workspace;
    this.#rows = rows;
    this.#gradients = gradients;
    this.#kinds = workspace.allocate(Int32Array, features.length);
    this.#binCounts = workspace.copy(Int32Array.from(features, ({ edges }) => edges.length + 2));
    this.#sums = workspace.allocate(Float64Array, 2 * Math.ceil(height / SUM_ROWS));
    this.#splits = workspace.allocate(Float64Array, SPLIT_NUMBERS * features.length);
    this.#partials = workspace.allocate(Uint8Array, workspace.threads * width * FEATURE_BYTES);
    this.#scratch = workspace.allocate(Uint8Array, workspace.threads * BLOCK_ROWS * (16 + width));
  }

  /** Starts a tree on the gradients of the first `rows` rows, and on these features. */
  start(rows: number, features: Int32Array): void {
    this.#used = 0;
    this.#kinds.fill(SKIPPED);
    for (const feature of features) {
      const { categories, rising } = this.#rows.features[feature];
      this.#kinds[feature] = categories ? CATEGORY : rising ? RISING : NUMBER;
    }
    this.#workspace.run("sumGradients", rows, SUM_ROWS, this.#gradients, SUM_ROWS, this.#sums);
    const totals = [0, 0];
    for (const [place, sum] of this.#sums.entries()) totals[place % 2] += sum;
    this.#scales = [G_TOTAL / (totals[0] || 1), H_TOTAL / (totals[1] || 1)];
  }

  /** The histogram of these rows. They are taken out of `parent`, which so becomes that of their sibling. */
  histogram(rows: Int32Array, parent?: Uint8Array): Uint8Array {
    const workspace = this.#workspace;
    const partials = this.#partials;
    const { byRow, width, features } = this.#rows;
    this.#histograms[this.#used] ??= workspace.allocate(Uint8Array, features.length * FEATURE_BYTES);
    const histogram = this.#histograms[this.#used++];
    const source = [rows, byRow, width, this.#gradients, ...this.#scales] as const;
    workspace.run("addToHistogram", rows.length, BLOCK_ROWS, ...source, BLOCK_ROWS, this.#scratch, partials);
    const shares = [partials, rows.length > BLOCK_ROWS ? workspace.threads : 1, width, this.#binCounts] as const;
    workspace.run("collectHistogram", features.length, BLOCK_FEATURES, ...shares, histogram, parent ?? 0);
    return histogram;
  }

  /** Of equal gains, the first feature's wins. */
  bestSplit(histogram: Uint8Array, penalty: number, leafRows: number): NodeSplit | undefined {
    const splits = this.#splits;
    const count = this.#rows.features.length;
    const cells = [histogram, this.#kinds, this.#binCounts, ...this.#scales] as const;
    this.#workspace.run("findSplits", count, BLOCK_FEATURES, ...cells, penalty, leafRows, this.#scratch, splits);
    let feature = 0;
    for (let other = 1; other < count; other++)
      if (splits[other * SPLIT_NUMBERS] > splits[feature * SPLIT_NUMBERS]) feature = other;
    const record = splits.slice(feature * SPLIT_NUMBERS, (feature + 1) * SPLIT_NUMBERS);
    const [gain, g, h, , allG, allH] = record;
    if (!(gain > 0)) return undefined;
    return {
      feature,
      gain,
      left: { g, h },
      right: { g: allG - g, h: allH - h },
      set: new Int32Array(record.buffer, 64),
    };
  }
}
