import { Matrix } from "../../compute/matrix.ts";
import { Workspace } from "../../compute/workspace.ts";
import type { History } from "../../data/histories.ts";
import { type Weighting, weighHistory } from "./weighting.ts";

/** A vector for each item. A model of this kind differs only in how it makes a user's `vector` from their likes. */
export class ItemFactors {
  readonly workspace = new Workspace();
  readonly items: Matrix;
  readonly vector: Float32Array;
  readonly #likes: [offsets: Int32Array, items: Int32Array, weights: Float32Array];
  readonly #scores: Float32Array;
  #inverseNorms: Float32Array | undefined;

  constructor(factors: Float32Array, columns: number) {
    const { workspace } = this;
    this.items = Matrix.from(workspace, factors, columns);
    const { width, rows, groups } = this.items;
    this.vector = workspace.allocate(Float32Array, width);
    this.#likes = [
      workspace.allocate(Int32Array, 2),
      workspace.allocate(Int32Array, rows),
      workspace.allocate(Float32Array, rows),
    ];
    this.#scores = workspace.allocate(Float32Array, 4 * groups).subarray(0, rows);
  }

  /** Clears the vector, and gives the history's likes as a sparse matrix of one row, with their weights times `scale`. */
  start(history: History, weighting: Weighting, scale: number): [Int32Array, Int32Array, Float32Array] {
    const { items, weights } = weighHistory(history, weighting);
    const [offsets, liked, scaled] = this.#likes;
    offsets[1] = items.length;
    liked.set(items);
    scaled.set(weights.map((weight) => weight * scale));
    this.vector.fill(0);
    return this.#likes;
  }

  /** Every item's dot product with the vector. */
  scores(): Float32Array {
    const { groups, data, width } = this.items;
    this.workspace.run("dotRows", groups, groups, data, width, this.vector, this.#scores);
    return this.#scores;
  }

  /** The mean cosine with the given items. */
  alike(given: readonly number[]): Float32Array {
    this.#inverseNorms ??= this.#scores.map(
      (_, item) => 1 / (Math.hypot(...this.items.row(item)) || Number.POSITIVE_INFINITY),
    );
    const inverseNorms = this.#inverseNorms;
    this.vector.fill(0);
    for (const item of given)
      for (const [factor, value] of this.items.row(item).entries())
        this.vector[factor] += (value * inverseNorms[item]) / given.length;
    const scores = this.scores();
    for (let item = 0; item < scores.length; item++) scores[item] *= inverseNorms[item];
    return scores;
  }
}

/** Of a vector for each user and item, in the workspace and again outside it, and the likes by user and by item. */
export const factorBytes = (users: number, items: number, likes: number, factors: number): number =>
  8 * (users + items) * (factors + 8) + 16 * likes;
