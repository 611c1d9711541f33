// Items that are alike, by the cosines of their vectors. At length 1 those are dot products, which the usual search finds.

import { lazy } from "../../../base/lazy.ts";
import type { RetrieverScores } from "../scores/scores.ts";
import { ItemFactors } from "./factors.ts";

/** Gives the function for each item's mean cosine with some others. Each column of the vectors is first multiplied by its scale. */
export function cosineFinder(
  vectors: Float32Array,
  columns: number,
  scaleOf: (column: number) => number = () => 1,
): (given: readonly number[]) => RetrieverScores {
  const directions = lazy(() => new ItemFactors({ factors: directionsOf(vectors, columns, scaleOf) }, columns));
  return (given) => {
    const mean = new Float32Array(directions().vector.length);
    for (const item of given)
      for (const [column, value] of directions().items.row(item).entries()) mean[column] += value / given.length;
    return directions().productsWith(mean);
  };
}

export function directionsOf(
  vectors: Float32Array,
  columns: number,
  scaleOf: (column: number) => number,
): Float32Array {
  const scales = Float64Array.from({ length: columns }, (_, column) => scaleOf(column));
  const directions = new Float32Array(vectors.length);
  for (let start = 0; start < vectors.length; start += columns) {
    let squares = 0;
    for (let column = 0; column < columns; column++) squares += (vectors[start + column] * scales[column]) ** 2;
    const inverse = squares > 0 ? 1 / Math.sqrt(squares) : 0;
    for (let column = 0; column < columns; column++)
      directions[start + column] = vectors[start + column] * scales[column] * inverse;
  }
  return directions;
}
