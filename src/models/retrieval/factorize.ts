// Minimizes Σ c (p − xᵀy)² + λ (Σ |x|² + Σ |y|²) over every user x and item y, where p = 1 and c = 1 + boost for
// a positive, and p = 0 and c = 1 otherwise (Hu, Koren and Volinsky, 2008).

import { seededRandom } from "../../base/random.ts";
import type { Run } from "../../base/run.ts";
import { Matrix } from "../../compute/matrix.ts";
import { compressed, copySparse, type Sparse, transpose } from "../../compute/sparse.ts";
import { Workspace } from "../../compute/workspace.ts";
import { runEpochs } from "../epochs.ts";
import { eigenbasis } from "./eigenbasis.ts";

interface Objective {
  readonly factors: number;
  readonly regularization: number;
  readonly iterations: number;
}

interface Factors {
  readonly users: Float32Array;
  /** Rotated so that itemsᵀ × items is diagonal. */
  readonly items: Float32Array;
  /** That diagonal, plus λ. */
  readonly diagonal: Float32Array;
}

/** Rows start from the last iteration's answer, so a few steps each time do better than solving exactly. */
const STEPS = 2;
const BLOCK_ROWS = 64;

export function factorize(
  boosts: Sparse,
  itemCount: number,
  { factors, regularization, iterations }: Objective,
  run: Run,
): Promise<Factors> {
  return Workspace.with(run.threads, async (workspace) => {
    const byUser = copySparse(workspace, boosts);
    const byItem = transpose(workspace, byUser, itemCount);
    const users = new Matrix(workspace, boosts.offsets.length - 1, factors);
    const items = new Matrix(workspace, itemCount, factors);
    const diagonal = workspace.allocate(Float32Array, items.width).fill(1);
    const scratch = workspace.allocate(Float32Array, workspace.threads * 4 * items.width);
    const rotate = eigenbasis(workspace, factors);
    const diagonalize = (fixed: Matrix, other: Matrix) =>
      diagonal.set(rotate(fixed, other).map((value) => value + regularization));
    const solve = (solved: Matrix, fixed: Matrix, interactions: Sparse) => {
      diagonalize(fixed, solved);
      workspace.run(
        "solveRows",
        solved.rows,
        BLOCK_ROWS,
        ...compressed(interactions),
        0,
        fixed.data,
        diagonal,
        solved.data,
        solved.width,
        STEPS,
        scratch,
      );
    };

    const random = seededRandom(run.seed);
    items.fill(() => (random() - 0.5) / Math.sqrt(factors));
    await runEpochs(iterations, run, () => {
      solve(users, items, byUser);
      solve(items, users, byItem);
    });
    diagonalize(items, users);
    return { users: users.toArray(), items: items.toArray(), diagonal: diagonal.slice(0, factors) };
  });
}
