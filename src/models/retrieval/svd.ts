// The likes' leading right singular vectors V, by randomized subspace iteration (Halko, Martinsson and Tropp, 2011).
// A history x is scored as x V W Vᵀ. With W = I that is PureSVD (Cremonesi, Koren and Turrin, 2010). Here W is
// 1 − (σ of the first vector left out / σ)², so a vector counts only as far as it stands above those that do not.

import { z } from "zod";
import { range } from "../../base/grouping.ts";
import { seededRandom } from "../../base/random.ts";
import { Matrix } from "../../compute/matrix.ts";
import { compressed, copySparse, rowsIn, type Sparse, transpose } from "../../compute/sparse.ts";
import { Workspace } from "../../compute/workspace.ts";
import type { LikeMatrix } from "../../data/likes.ts";
import { runEpochs } from "../epochs.ts";
import type { Retriever } from "../model.ts";
import { eigenbasis } from "./eigenbasis.ts";
import { factorBytes, ItemFactors } from "./factors.ts";
import { weighLikes, weightingFields, weightingSpace } from "./weighting.ts";

const options = z.strictObject({
  factors: z.int().min(1).max(1024).default(64),
  iterations: z.int().min(1).max(100).default(4),
  ...weightingFields(0),
});

/** Spare directions, which make the wanted ones converge faster. */
const OVERSAMPLING = 16;
/** An eigenvalue this far below the largest is rounding. */
const NEGLIGIBLE = 1e-6;
/** At full rank V Vᵀ is the identity, which recommends nothing. So at most this share of it is kept. */
const MOST_OF_RANK = 1 / 8;
const mostRank = (likes: LikeMatrix): number =>
  Math.max(1, Math.ceil(MOST_OF_RANK * Math.min(rowsIn(likes), likes.itemCount)));

export const svd: Retriever<z.output<typeof options>, { factors: Float32Array; singularValues: Float32Array }> = {
  options,
  space: (likes) => ({
    ...(mostRank(likes) > 4 && {
      factors: {
        low: Math.min(16, mostRank(likes) >> 1),
        high: Math.min(256, mostRank(likes)),
        log: true,
        integer: true,
      },
    }),
    ...weightingSpace(likes),
  }),
  cost(likes, { factors, iterations }) {
    const width = factors + OVERSAMPLING;
    return {
      bytes: factorBytes(rowsIn(likes), likes.itemCount, likes.items.length, width),
      option: "factors",
      work:
        iterations *
        width *
        (6 * likes.items.length + 2 * width * (rowsIn(likes) + likes.itemCount) + 400 * width ** 2),
    };
  },
  fit: (likes, settings, run) =>
    Workspace.with(run.threads, async (workspace) => {
      const rank = Math.min(settings.factors, mostRank(likes));
      const byUser = copySparse(workspace, weighLikes(likes, settings));
      const byItem = transpose(workspace, byUser, likes.itemCount);
      const random = seededRandom(run.seed);
      const users = new Matrix(workspace, rowsIn(likes), rank + OVERSAMPLING);
      const items = new Matrix(workspace, likes.itemCount, rank + OVERSAMPLING).fill(() => random() - 0.5);
      const rotate = await eigenbasis(workspace, items.columns);

      /** out = sparse × dense, with its columns then made orthonormal. Gives their lengths before that. */
      function project(sparse: Sparse, dense: Matrix, out: Matrix): number[] {
        workspace.run("multiplySparse", out.rows, 64, ...compressed(sparse), dense.data, dense.width, out.data);
        const squares = rotate(out);
        const lengths = squares.map((square) => (square > NEGLIGIBLE * Math.max(...squares) ? Math.sqrt(square) : 0));
        const scales = lengths.map((length) => length && 1 / length);
        for (let row = 0; row < out.rows; row++)
          for (let column = 0; column < out.columns; column++) out.data[row * out.width + column] *= scales[column];
        return lengths;
      }
      let lengths: number[] = [];
      await runEpochs(settings.iterations, run, () => {
        project(byUser, items, users);
        lengths = project(byItem, users, items);
      });

      const order = range(items.columns).sort((a, b) => lengths[b] - lengths[a]);
      const leading = order.subarray(0, rank);
      const roots = Float32Array.from(
        leading,
        (column) => Math.sqrt(1 - (lengths[order[rank]] / lengths[column]) ** 2) || 0,
      );
      const factors = new Float32Array(items.rows * rank).map(
        (_, at) => roots[at % rank] * items.data[Math.floor(at / rank) * items.width + leading[at % rank]],
      );
      return { factors, singularValues: Float32Array.from(leading, (column) => lengths[column]) };
    }),
  load({ factors: vectors, singularValues }, settings) {
    const rank = singularValues.length;
    const factors = new ItemFactors(vectors, rank);
    const { workspace, items, vector } = factors;
    let stretched: ItemFactors | undefined;
    return {
      score(history) {
        workspace.run("multiplySparse", 1, 1, ...factors.start(history, settings, 1), items.data, items.width, vector);
        return factors.scores();
      },
      /** The rows of V Σ have about the cosines of the items' own columns, as far as this rank can. */
      alike(given) {
        stretched ??= new ItemFactors(
          vectors.map((value, at) => value * singularValues[at % rank]),
          rank,
        );
        return stretched.alike(given);
      },
    };
  },
};
