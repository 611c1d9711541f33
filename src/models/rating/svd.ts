// Items' vectors are the leading right singular vectors of what the biases leave unexplained, with 0 for a missing rating.
// Those zeros would draw a user's own singular vector towards nothing, so it is a ridge regression on their ratings instead.

import { z } from "zod";
import { Matrix } from "../../compute/matrix.ts";
import { copySparse, rowsIn } from "../../compute/sparse.ts";
import { Workspace } from "../../compute/workspace.ts";
import type { Rater } from "../model.ts";
import { leadingVectors, singularCost } from "../retrieval/singular.ts";
import { biasFields, type Factors, fitBiases, loadFactors, residuals } from "./baseline.ts";

const options = z.strictObject({
  factors: z.int().min(1).max(1024).default(8),
  iterations: z.int().min(1).max(100).default(6),
  /** A user's vector is drawn towards 0 as if by this many ratings. */
  penalty: z.number().min(1e-3).default(30),
  ...biasFields,
});

const MOST_STEPS = 20;

export const svd: Rater<z.output<typeof options>, Factors> = {
  options,
  space: () => ({
    factors: { low: 2, high: 128, log: true, integer: true },
    penalty: { low: 2, high: 300, log: true },
  }),
  cost: (ratings, { factors, iterations }) => ({
    ...singularCost(rowsIn(ratings), ratings.itemCount, ratings.values.length, factors, iterations),
    option: "factors",
  }),
  async fit(ratings, { factors, iterations, penalty, ...biasPenalties }, run) {
    const biases = fitBiases(ratings, biasPenalties);
    const left = residuals(ratings, biases);
    const { factors: vectors } = await leadingVectors(left, ratings.itemCount, factors, iterations, run);
    // Each of a vector's numbers then has a mean square of 1 over the ratings, for the strongest factor, at any size of data.
    const squares = left.indices.reduce((sum, item) => sum + vectors[item * factors] ** 2, 0);
    const scale = squares > 0 ? Math.sqrt(left.indices.length / squares) : 0;
    const items = vectors.map((value) => value * scale);

    return Workspace.with(run.threads, async (workspace) => {
      const { offsets, indices, values } = copySparse(workspace, left);
      const { data, width } = Matrix.from(workspace, items, factors);
      const users = new Matrix(workspace, rowsIn(left), factors);
      const ones = workspace.allocate(Float32Array, values.length).fill(1);
      const diagonal = workspace.allocate(Float32Array, width).fill(penalty);
      const scratch = workspace.allocate(Float32Array, workspace.threads * 4 * width);
      const known = [offsets, indices, ones, values, data, diagonal] as const;
      workspace.run(
        "solveRows",
        users.rows,
        64,
        ...known,
        users.data,
        width,
        Math.min(factors, MOST_STEPS),
        1,
        scratch,
      );
      return { ...biases, users: users.toArray(), items };
    });
  },
  load: loadFactors,
};
