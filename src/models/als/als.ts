import { z } from "zod";
import { Matrix } from "../../compute/matrix.ts";
import { Workspace } from "../../compute/workspace.ts";
import { likesOf } from "../../data/likes.ts";
import type { CatalogueScorer, Retriever } from "../model.ts";
import { factorize } from "./factorize.ts";

const options = z.strictObject({
  factors: z.int().min(1).max(1024).default(128),
  /** The regularization, as a share of what it would take to erase every factor that chance alone could produce. */
  shrinkage: z.number().min(1e-4).max(100).default(0.4),
  /** How much more a like of average weight counts than an item that the user never touched. */
  confidence: z.number().min(0).max(1e4).default(10),
  iterations: z.int().min(1).max(10_000).default(10),
});

type Fitted = { factors: Float32Array; diagonal: Float32Array; boostPerWeight: Float32Array };

/** Enough for a user's vector to converge from zero. Most stop much sooner. */
const FOLD_IN_STEPS = 50;

/** Alternating least squares for implicit feedback. Only item factors are kept: a user's are solved from their history. */
export const als: Retriever<z.output<typeof options>, Fitted> = {
  options,
  async fit({ offsets, items, weights, itemCount }, settings, run) {
    // Dividing by the mean lets one confidence suit clicks, quantities and play counts alike.
    const totalWeight = weights.reduce((sum, weight) => sum + weight, 0);
    const boostPerWeight = Float32Array.of(totalWeight > 0 ? (settings.confidence * weights.length) / totalWeight : 0);
    const boosts = { offsets, indices: items, values: weights.map((weight) => weight * boostPerWeight[0]) };
    // λ erases factors whose singular value is under about λ / (1 + confidence), and the largest singular value of
    // likes placed at random is √(likes per user) + √(likes per item). So one shrinkage suits logs of any size.
    const noise = Math.sqrt(items.length / (offsets.length - 1)) + Math.sqrt(items.length / itemCount) || 1;
    const regularization = settings.shrinkage * (1 + settings.confidence) * noise;
    const solved = await factorize(boosts, itemCount, { ...settings, regularization }, run);
    return { factors: solved.items, diagonal: solved.diagonal, boostPerWeight };
  },
  load,
};

function load(fitted: Fitted): CatalogueScorer {
  const workspace = new Workspace();
  const items = Matrix.from(workspace, fitted.factors, fitted.diagonal.length);
  const { width, rows, groups } = items;
  const diagonal = workspace.allocate(Float32Array, width).fill(1);
  diagonal.set(fitted.diagonal);
  const offsets = workspace.allocate(Int32Array, 2);
  const liked = workspace.allocate(Int32Array, rows);
  const boosts = workspace.allocate(Float32Array, rows);
  const vector = workspace.allocate(Float32Array, width);
  const scratch = workspace.allocate(Float32Array, 4 * width);
  const scores = workspace.allocate(Float32Array, 4 * groups).subarray(0, rows);
  const dotItems = () => workspace.run("dotRows", groups, groups, items.data, width, vector, scores);
  let inverseNorms: Float32Array | undefined;

  return {
    score(history) {
      const likes = likesOf(history);
      offsets[1] = likes.items.length;
      liked.set(likes.items);
      boosts.set(likes.weights.map((weight) => weight * fitted.boostPerWeight[0]));
      vector.fill(0);
      workspace.run(
        "solveRows",
        1,
        1,
        offsets,
        liked,
        boosts,
        items.data,
        diagonal,
        vector,
        width,
        FOLD_IN_STEPS,
        scratch,
      );
      dotItems();
      return scores;
    },
    /** The mean cosine with the given items. */
    alike(given) {
      inverseNorms ??= Float32Array.from(
        scores,
        (_, item) => 1 / (Math.hypot(...items.row(item)) || Number.POSITIVE_INFINITY),
      );
      vector.fill(0);
      for (const item of given) {
        for (const [factor, value] of items.row(item).entries())
          vector[factor] += (value * inverseNorms[item]) / given.length;
      }
      dotItems();
      for (let item = 0; item < rows; item++) scores[item] *= inverseNorms[item];
      return scores;
    },
  };
}
