// Minimizes Σ (r − bᵤ − bᵢ − pᵤ · qᵢ)² + penalty (Σ |p|² + Σ |q|²) + biasPenalty Σ b², one side at a time.

import { z } from "zod";
import { normal, seededRandom } from "../../base/random.ts";
import { Matrix } from "../../compute/matrix.ts";
import { copySparse, rowsIn, transpose } from "../../compute/sparse.ts";
import { Workspace } from "../../compute/workspace.ts";
import { runEpochs } from "../epochs.ts";
import type { Rater } from "../model.ts";
import { factorBytes } from "../retrieval/factors/factors.ts";
import { type Factors, loadFactors } from "./baseline.ts";

const options = z.strictObject({
  factors: z.int().min(1).max(1024).default(31),
  iterations: z.int().min(1).max(10_000).default(12),
  penalty: z.number().min(1e-3).default(12),
  biasPenalty: z.number().min(1e-3).default(5),
});

const STEPS = 4;

export const als: Rater<z.output<typeof options>, Factors> = {
  options,
  space: () => ({ penalty: { low: 3, high: 60, log: true }, biasPenalty: { low: 0.5, high: 30, log: true } }),
  cost: (ratings, { factors, iterations }) => ({
    bytes: factorBytes(rowsIn(ratings), ratings.itemCount, 2 * ratings.values.length, factors),
    option: "factors",
    work: 50 * iterations * ratings.values.length * (factors + 8),
  }),
  fit: (ratings, { factors, iterations, penalty, biasPenalty }, run) =>
    Workspace.with(run.threads, async (workspace) => {
      const random = seededRandom(run.seed);
      // The side being solved has its biases in a last column, where the fixed side has ones.
      const [users, items] = [copySparse(workspace, ratings), transpose(workspace, ratings, ratings.itemCount)].map(
        (rated) => ({
          rated,
          vectors: new Matrix(workspace, rowsIn(rated), factors + 1).fill(() => 0.1 * normal(random)),
          biases: new Float32Array(rowsIn(rated)),
        }),
      );
      const { width } = users.vectors;
      const ones = workspace.allocate(Float32Array, ratings.values.length).fill(1);
      const targets = workspace.allocate(Float32Array, ratings.values.length);
      const diagonal = workspace.allocate(Float32Array, width).fill(penalty).fill(biasPenalty, factors);
      const scratch = workspace.allocate(Float32Array, workspace.threads * 4 * width);

      function solve({ rated, vectors, biases }: typeof users, fixed: typeof users): void {
        for (let row = 0; row < fixed.biases.length; row++) fixed.vectors.data[row * width + factors] = 1;
        for (let row = 0; row < biases.length; row++) vectors.data[row * width + factors] = biases[row];
        for (let at = 0; at < targets.length; at++) targets[at] = rated.values[at] - fixed.biases[rated.indices[at]];
        const known = [rated.offsets, rated.indices, ones, targets, fixed.vectors.data, diagonal] as const;
        workspace.run("solveRows", vectors.rows, 64, ...known, vectors.data, width, STEPS, 1, scratch);
        for (let row = 0; row < biases.length; row++) biases[row] = vectors.data[row * width + factors];
      }
      await runEpochs(iterations, run, () => {
        solve(users, items);
        solve(items, users);
      });
      const [p, q] = [users, items].map(({ vectors }) =>
        vectors.toArray().filter((_, at) => at % (factors + 1) < factors),
      );
      return { userBiases: users.biases, itemBiases: items.biases, users: p, items: q };
    }),
  load: loadFactors,
};
