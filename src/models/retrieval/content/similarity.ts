import { lazy } from "../../../base/lazy.ts";
import type { Compressed } from "../../../compute/kernels.ts";
import { Matrix } from "../../../compute/matrix.ts";
import { compressed, copySparse, rowsIn, transpose } from "../../../compute/sparse.ts";
import { Workspace } from "../../../compute/workspace.ts";
import { type ContentFeatures, vectorsAt, widthOf } from "../../../embed/content-features.ts";
import type { RetrieverScores } from "../scores/scores.ts";
import { scoresIn } from "../scores/scores.ts";

/** Dot products between a profile, which is a weighted sum of rows of content features, and every row. */
export class ContentSimilarity {
  readonly workspace = new Workspace();
  /** One for each row. The caller fills them before `scores`. */
  readonly weights: Float32Array;
  readonly #features: ContentFeatures;
  readonly #byRow: Compressed;
  readonly #byTerm: Compressed;
  readonly #vectors: Matrix;
  readonly #profile: { readonly terms: Float32Array; readonly vector: Float32Array };
  readonly #scores: Float32Array;
  /** The places in a vector from which its products count against a row. */
  readonly #againstFrom: number;
  readonly #inverseLengths = lazy(() => this.weights.map((_, row) => 1 / this.#lengthOf(this.#features, row)));

  /** The content features are weighed. The last `against` numbers of each row's vectors are to be subtracted. */
  constructor(features: ContentFeatures, against = 0) {
    const { workspace } = this;
    const rows = rowsIn(features);
    const terms = features.termColumns.length;
    const width = widthOf(features);
    this.#features = features;
    this.#againstFrom = width - against;
    this.#byRow = compressed(copySparse(workspace, features));
    this.#byTerm = compressed(transpose(workspace, features, terms));
    this.#vectors = width > 0 ? Matrix.from(workspace, features.vectors, width) : new Matrix(workspace, rows, 0);
    const floats = (length: number) => workspace.allocate(Float32Array, length);
    this.weights = floats(rows);
    this.#profile = { terms: floats(terms), vector: floats(this.#vectors.width) };
    this.#scores = floats(4 * this.#vectors.groups).subarray(0, rows);
  }

  /** For the profile that `weights` make. Valid until the next call. */
  scores(): Float32Array {
    this.#gather();
    const { vector } = this.#profile;
    for (let at = this.#againstFrom; at < vector.length; at++) vector[at] = -vector[at];
    return this.#spread();
  }

  /** Each row's mean cosine with the given ones. */
  similarTo(given: readonly number[]): RetrieverScores {
    const inverseLengths = this.#inverseLengths();
    const { offsets, indices, values } = this.#features;
    const { data, width } = this.#vectors;
    const terms = new Map<number, number>();
    const vector = new Float32Array(this.#againstFrom);
    for (const row of new Set(given)) {
      const weight = Math.fround(inverseLengths[row] / given.length);
      for (let at = offsets[row]; at < offsets[row + 1]; at++)
        terms.set(indices[at], (terms.get(indices[at]) ?? 0) + weight * values[at]);
      for (let at = 0; at < vector.length; at++) vector[at] += weight * data[row * width + at];
    }
    const all = () => {
      this.#profile.terms.fill(0);
      for (const [term, weight] of terms) this.#profile.terms[term] = weight;
      this.#profile.vector.fill(0).set(vector);
      const cosines = this.#spread().slice();
      for (let row = 0; row < cosines.length; row++) cosines[row] *= inverseLengths[row];
      return cosines;
    };
    return scoresIn(all, (row) => {
      let product = 0;
      for (let at = 0; at < vector.length; at++) product += vector[at] * data[row * width + at];
      for (let at = offsets[row]; at < offsets[row + 1]; at++) product += (terms.get(indices[at]) ?? 0) * values[at];
      return Math.fround(product * inverseLengths[row]);
    });
  }

  /** For a profile that is the first row of other content features. */
  entry(other: ContentFeatures): Float32Array {
    const { terms, vector } = this.#profile;
    terms.fill(0);
    for (let at = 0; at < other.offsets[1]; at++) terms[other.indices[at]] = other.values[at];
    vector.set(vectorsAt(other, 0));
    return this.#spread();
  }

  /** Each row's cosine with the first row of other content features. */
  cosines(other: ContentFeatures): Float32Array {
    const inverseLengths = this.#inverseLengths();
    const length = this.#lengthOf(other, 0);
    return this.entry(other).map((product, row) => (product * inverseLengths[row]) / length);
  }

  #gather(): void {
    const { weights, workspace } = this;
    const { terms, vector } = this.#profile;
    const { data, width } = this.#vectors;
    workspace.run("spreadRows", weights.length, weights.length, ...this.#byRow, weights, terms.fill(0));
    workspace.run("addRows", weights.length, weights.length, data, width, weights, vector.fill(0));
  }

  #spread(): Float32Array {
    const { terms, vector } = this.#profile;
    const { groups, data, width } = this.#vectors;
    this.workspace.run("dotRows", groups, groups, data, width, vector, this.#scores);
    this.workspace.run("spreadRows", terms.length, Math.max(terms.length, 1), ...this.#byTerm, terms, this.#scores);
    return this.#scores;
  }

  #lengthOf(features: ContentFeatures, row: number): number {
    const { offsets, values } = features;
    const squares = (numbers: Float32Array) => numbers.reduce((sum, value) => sum + value * value, 0);
    const vector = vectorsAt(features, row).subarray(0, this.#againstFrom);
    return (
      Math.sqrt(squares(values.subarray(offsets[row], offsets[row + 1])) + squares(vector)) || Number.POSITIVE_INFINITY
    );
  }
}
