// Biased matrix factorization and SVD++, by stochastic gradient descent: kernels/ratings.ts has the model.

import { z } from "zod";
import { range } from "../../base/grouping.ts";
import { normal, seededRandom, shuffle } from "../../base/random.ts";
import { Matrix } from "../../compute/matrix.ts";
import { compressed, copySparse, rescale, rowsIn } from "../../compute/sparse.ts";
import { Workspace } from "../../compute/workspace.ts";
import { checkFinite, runEpochs } from "../epochs.ts";
import type { Rater } from "../model.ts";
import { factorBytes } from "../retrieval/factors/factors.ts";
import { type Factors, loadFactors } from "./baseline.ts";

const options = z.strictObject({
  factors: z.int().min(1).max(1024).default(64),
  iterations: z.int().min(1).max(10_000).default(40),
  /** At the start. It falls evenly to nothing. */
  learningRate: z.number().positive().default(0.025),
  penalty: z.number().min(0).max(10).default(0.08),
  biasPenalty: z.number().min(0).max(10).default(0.05),
});

const FIRST_SPREAD = 0.02;

function descent(withImplicit: boolean): Rater<z.output<typeof options>, Factors> {
  return {
    options,
    space: () => ({
      factors: { choices: [16, 32, 64, 128] },
      learningRate: { low: 0.008, high: 0.06, log: true },
      penalty: { low: 0.02, high: 0.3, log: true },
      biasPenalty: { low: 0.003, high: 0.3, log: true },
    }),
    cost: (ratings, { factors, iterations }) => ({
      bytes: factorBytes(rowsIn(ratings), 2 * ratings.itemCount, ratings.values.length, factors),
      option: "factors",
      work: 15 * iterations * ratings.values.length * (factors + 16),
    }),
    async fit(given, { factors, iterations, learningRate, penalty, biasPenalty }, run) {
      const workspace = new Workspace();
      const random = seededRandom(run.seed);
      const ratings = copySparse(workspace, given);
      const vectors = (rows: number) => new Matrix(workspace, rows, factors);
      const [users, items] = [rowsIn(given), given.itemCount].map((rows) =>
        vectors(rows).fill(() => FIRST_SPREAD * normal(random)),
      );
      const implicit = withImplicit ? vectors(items.rows).data : 0;
      const [userBiases, itemBiases, scratch] = [users.rows, items.rows, 2 * items.width].map((length) =>
        workspace.allocate(Float32Array, length),
      );
      const order = workspace.copy(range(users.rows));
      const model = [userBiases, itemBiases, users.data, items.data, implicit, items.width] as const;
      await runEpochs(iterations, run, (epoch) => {
        const rates = [learningRate * (1 - epoch / iterations), penalty, biasPenalty] as const;
        workspace.run(
          "stepRatings",
          users.rows,
          users.rows,
          shuffle(order, random),
          ...compressed(ratings),
          ...model,
          ...rates,
          scratch,
        );
      });
      if (implicit) {
        // What a user has rated is fixed, so its sum can join their own vector.
        const { offsets } = ratings;
        const sums = vectors(users.rows).data;
        rescale(ratings, (_, user) => (offsets[user + 1] - offsets[user]) ** -0.5);
        workspace.run("multiplySparse", users.rows, users.rows, ...compressed(ratings), implicit, items.width, sums);
        users.data.set(sums.map((sum, at) => sum + users.data[at]));
      }
      for (const learnt of [users.data, items.data, userBiases, itemBiases]) checkFinite(learnt);
      return {
        userBiases: userBiases.slice(),
        itemBiases: itemBiases.slice(),
        users: users.toArray(),
        items: items.toArray(),
      };
    },
    load: loadFactors,
  };
}

export const sgd = descent(false);
export const svdPlusPlus = descent(true);
