// A sparse matrix's leading right singular vectors, by randomized subspace iteration (Halko, Martinsson and Tropp, 2011).

import { range } from "../../base/grouping.ts";
import { seededRandom } from "../../base/random.ts";
import type { Run } from "../../base/run.ts";
import { Matrix } from "../../compute/matrix.ts";
import { compressed, copySparse, rowsIn, type Sparse, transpose } from "../../compute/sparse.ts";
import { Workspace } from "../../compute/workspace.ts";
import { runEpochs } from "../epochs.ts";
import type { Cost } from "../model.ts";
import { eigenbasis } from "./eigenbasis.ts";
import { factorBytes } from "./factors/factors.ts";

/** Each column's place in the vectors, times √(1 − (σ of the first vector left out / σ)²). */
export type Leading = { factors: Float32Array; singularValues: Float32Array };

/** Spare directions, which make the wanted ones converge faster. */
const OVERSAMPLING = 16;
/** An eigenvalue this far below the largest is rounding. */
const NEGLIGIBLE = 1e-6;

export function singularCost(rows: number, columns: number, values: number, rank: number, iterations: number): Cost {
  const width = rank + OVERSAMPLING;
  return {
    bytes: factorBytes(rows, columns, values, width),
    work: iterations * width * (6 * values + 2 * width * (rows + columns) + 400 * width ** 2),
  };
}

export function leadingVectors(
  matrix: Sparse,
  columns: number,
  rank: number,
  iterations: number,
  run: Run,
): Promise<Leading> {
  return Workspace.with(run.threads, async (workspace) => {
    const byRow = copySparse(workspace, matrix);
    const byColumn = transpose(workspace, byRow, columns);
    const random = seededRandom(run.seed);
    const left = new Matrix(workspace, rowsIn(matrix), rank + OVERSAMPLING);
    const right = new Matrix(workspace, columns, rank + OVERSAMPLING).fill(() => random() - 0.5);
    const rotate = eigenbasis(workspace, right.columns);

    /** out = sparse × dense, with its columns then made orthonormal. Gives their lengths before that. */
    async function project(sparse: Sparse, dense: Matrix, out: Matrix): Promise<number[]> {
      workspace.run("multiplySparse", out.rows, 64, ...compressed(sparse), dense.data, dense.width, out.data);
      const squares = await rotate(out);
      const lengths = squares.map((square) => (square > NEGLIGIBLE * Math.max(...squares) ? Math.sqrt(square) : 0));
      const scales = lengths.map((length) => length && 1 / length);
      for (let row = 0; row < out.rows; row++)
        for (let column = 0; column < out.columns; column++) out.data[row * out.width + column] *= scales[column];
      return lengths;
    }
    let lengths: number[] = [];
    await runEpochs(iterations, run, async () => {
      await project(byRow, right, left);
      lengths = await project(byColumn, left, right);
    });

    const order = range(right.columns).sort((a, b) => lengths[b] - lengths[a]);
    const leading = order.subarray(0, rank);
    const roots = Float32Array.from(
      leading,
      (column) => Math.sqrt(1 - (lengths[order[rank]] / lengths[column]) ** 2) || 0,
    );
    const factors = new Float32Array(right.rows * rank).map(
      (_, at) => roots[at % rank] * right.data[Math.floor(at / rank) * right.width + leading[at % rank]],
    );
    return { factors, singularValues: Float32Array.from(leading, (column) => lengths[column]) };
  });
}
