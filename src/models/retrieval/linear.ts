import { rowsIn, type Sparse } from "../../compute/sparse.ts";
import type { CatalogueScorer } from "../model.ts";
import { Accumulator } from "./scores/accumulator.ts";
import { type Weighting, weighHistory } from "./weighting.ts";

/** Where scoring is slow, so many requests count towards the work of a fit, for the validation that follows it. */
export const REQUESTS = 2000;

type Weighed = ReturnType<typeof weighHistory>;

/** From a function of some items with weights. For `alike`, the given items have equal shares of 1. */
export function weighedScorer(
  weighting: Weighting,
  scores: (interactions: Weighed, into: Accumulator) => Accumulator,
): CatalogueScorer {
  const similarity = new Accumulator();
  return {
    score: (history, into) => scores(weighHistory(history, weighting), into),
    similarTo(given) {
      const items = Int32Array.from(new Set(given)).sort();
      return scores({ items, weights: new Float32Array(items.length).fill(1 / given.length) }, similarity);
    },
  };
}

/** The same, from a function that reads them as a vector over the catalogue. */
export const linearScorer = (
  vector: Float32Array,
  weighting: Weighting,
  scores: (into: Accumulator) => Accumulator,
): CatalogueScorer =>
  weighedScorer(weighting, ({ items, weights }, into) => {
    vector.fill(0);
    for (let entry = 0; entry < items.length; entry++) vector[items[entry]] = weights[entry];
    return scores(into);
  });

/** An item's score is the sum, over the user's items, of the positive's weight times that item's weight for it. */
export function loadNeighbours(neighbours: Sparse, weighting: Weighting): CatalogueScorer {
  const { offsets, indices, values } = neighbours;
  return weighedScorer(weighting, ({ items, weights }, into) => {
    into.clear(rowsIn(neighbours));
    for (let entry = 0; entry < items.length; entry++)
      for (let at = offsets[items[entry]]; at < offsets[items[entry] + 1]; at++)
        into.add(indices[at], weights[entry] * values[at]);
    return into;
  });
}

/** For each item of the catalogue, its place among these, or -1. */
export function placesOf(items: Int32Array, itemCount: number): Int32Array {
  const places = new Int32Array(itemCount).fill(-1);
  for (const [place, item] of items.entries()) places[item] = place;
  return places;
}
