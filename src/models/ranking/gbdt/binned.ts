import { roundUp } from "../../../compute/matrix.ts";
import type { Workspace } from "../../../compute/workspace.ts";
import type { Field, Inputs } from "../examples.ts";
import { type Feature, type FeatureReader, featureReader } from "./features.ts";

const CHUNK_ROWS = 8192;
const BLOCK_ROWS = 512;
const EDGES = 256;

/** Rows as bins, in a workspace. Histograms read them row by row, and dividing a leaf feature by feature. */
export class BinnedRows {
  readonly features: readonly Feature[];
  readonly height: number;
  /** Features, with the padding. */
  readonly width: number;
  readonly byRow: Uint8Array;
  readonly #byFeature: Uint8Array;
  readonly #workspace: Workspace;
  readonly #readers: readonly FeatureReader[];
  readonly #edges: Float32Array;
  readonly #chunk: number;
  readonly #values: Float32Array;

  constructor(workspace: Workspace, fields: readonly Field[], features: readonly Feature[], height: number) {
    this.features = features;
    this.height = height;
    this.width = roundUp(features.length || 1, 4);
    this.byRow = workspace.allocate(Uint8Array, height * this.width);
    this.#byFeature = workspace.allocate(Uint8Array, height * features.length);
    this.#workspace = workspace;
    this.#readers = features.map((feature) => featureReader(feature, fields));
    this.#edges = workspace.allocate(Float32Array, EDGES * features.length).fill(Number.POSITIVE_INFINITY);
    for (const [feature, { edges }] of features.entries()) this.#edges.set(edges, EDGES * feature);
    this.#chunk = Math.min(height, CHUNK_ROWS);
    this.#values = workspace.allocate(Float32Array, this.#chunk * features.length);
  }

  ofFeature(feature: number): Uint8Array {
    return this.#byFeature.subarray(feature * this.height, (feature + 1) * this.height);
  }

  /** Puts the inputs' rows `from` up to `to` in the places from `first` on. */
  fill(first: number, { columns }: Inputs, from: number, to: number): void {
    const chunk = this.#chunk;
    const values = this.#values;
    for (let start = from; start < to; start += chunk) {
      const rows = Math.min(chunk, to - start);
      this.features.forEach(({ field }, feature) => {
        this.#readers[feature](columns[field], start, values.subarray(feature * chunk, feature * chunk + rows));
      });
      const out = [first + start - from, this.byRow, this.width, this.#byFeature, this.height] as const;
      this.#workspace.run("binValues", rows, BLOCK_ROWS, values, chunk, this.#edges, this.features.length, ...out);
    }
  }
}
