import { compressed, copySparse, rowsIn, type Sparse } from "../../compute/sparse.ts";
import { Workspace } from "../../compute/workspace.ts";
import type { CatalogueScorer } from "../model.ts";
import { type Weighting, weighHistory } from "./weighting.ts";

/** Where scoring is slow, so many requests count towards the work of a fit, for the validation that follows it. */
export const REQUESTS = 2000;

/** From a function of a vector of weights over the catalogue. For `alike`, the given items have equal shares of 1. */
export function linearScorer(weights: Float32Array, weighting: Weighting, scores: () => Float32Array): CatalogueScorer {
  return {
    score(history) {
      const likes = weighHistory(history, weighting);
      weights.fill(0);
      for (let like = 0; like < likes.items.length; like++) weights[likes.items[like]] = likes.weights[like];
      return scores();
    },
    alike(items) {
      weights.fill(0);
      for (const item of items) weights[item] = 1 / items.length;
      return scores();
    },
  };
}

/** An item's score is the sum, over the liked items, of the like's weight times that item's weight for it. */
export function loadNeighbours(neighbours: Sparse, weighting: Weighting): CatalogueScorer {
  const workspace = new Workspace();
  const [matrix, items] = [compressed(copySparse(workspace, neighbours)), rowsIn(neighbours)];
  const [weights, scores] = [0, 1].map(() => workspace.allocate(Float32Array, items));
  return linearScorer(weights, weighting, () => {
    workspace.run("spreadRows", items, items, ...matrix, weights, scores.fill(0));
    return scores;
  });
}
