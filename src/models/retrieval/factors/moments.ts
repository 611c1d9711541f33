import { Matrix } from "../../../compute/matrix.ts";
import type { Workspace } from "../../../compute/workspace.ts";
import { Gramian } from "../eigenbasis.ts";
import type { Moments } from "../scores/scores.ts";

/** Gives the moments of every item's dot product with `vector` as it then is: Σ u·v = u·Σ v, and Σ (u·v)² = uᵀ VᵀV u. */
export function momentsFinder(workspace: Workspace, items: Matrix, vector: Float32Array): () => Moments {
  const { rows, columns, width, data } = items;
  const totals = new Float64Array(columns);
  for (let row = 0; row < rows; row++) for (let at = 0; at < columns; at++) totals[at] += data[row * width + at];
  const products = new Gramian(workspace, columns);
  const gramian = Matrix.from(workspace, Float32Array.from(products.total(products.start(items)).flat()), columns);
  const turned = workspace.allocate(Float32Array, width);
  return () => {
    workspace.run("dotRows", gramian.groups, gramian.groups, gramian.data, width, vector, turned);
    let sum = 0;
    let squares = 0;
    for (let at = 0; at < columns; at++) {
      sum += vector[at] * totals[at];
      squares += vector[at] * turned[at];
    }
    return { sum, squares };
  };
}
