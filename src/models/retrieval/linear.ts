import { rowsIn, type Sparse } from "../../compute/sparse.ts";
import type { CatalogueScorer } from "../model.ts";
import { Tally } from "../scores/tally.ts";
import { type Weighting, weighHistory } from "./weighting.ts";

/** Where scoring is slow, so many requests count towards the work of a fit, for the validation that follows it. */
export const REQUESTS = 2000;

type Weighed = ReturnType<typeof weighHistory>;

/** From a function of some items with weights. For `alike`, the given items have equal shares of 1. */
function weighedScorer(weighting: Weighting, scores: (likes: Weighed, into: Tally) => Tally): CatalogueScorer {
  const likeness = new Tally();
  return {
    score: (history, into) => scores(weighHistory(history, weighting), into),
    alike(given) {
      const items = Int32Array.from(new Set(given)).sort();
      return scores({ items, weights: new Float32Array(items.length).fill(1 / given.length) }, likeness).all();
    },
  };
}

/** The same, from a function that reads them as a vector over the catalogue. */
export const linearScorer = (
  vector: Float32Array,
  weighting: Weighting,
  scores: (into: Tally) => Tally,
): CatalogueScorer =>
  weighedScorer(weighting, ({ items, weights }, into) => {
    vector.fill(0);
    for (let like = 0; like < items.length; like++) vector[items[like]] = weights[like];
    return scores(into);
  });

/** An item's score is the sum, over the liked items, of the like's weight times that item's weight for it. */
export function loadNeighbours(neighbours: Sparse, weighting: Weighting): CatalogueScorer {
  const { offsets, indices, values } = neighbours;
  return weighedScorer(weighting, ({ items, weights }, into) => {
    into.clear(rowsIn(neighbours));
    for (let like = 0; like < items.length; like++)
      for (let at = offsets[items[like]]; at < offsets[items[like] + 1]; at++)
        into.add(indices[at], weights[like] * values[at]);
    return into;
  });
}
