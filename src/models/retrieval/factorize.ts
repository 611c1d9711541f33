// Minimizes Σ c (p − xᵀy)² + λ (Σ |x|² + Σ |y|²) over every user x and item y, where p = 1 and c = 1 + boost for
// a positive, and p = 0 and c = 1 otherwise (Hu, Koren and Volinsky, 2008).

import { seededRandom } from "../../base/random.ts";
import type { Run } from "../../base/run.ts";
import { onDevice } from "../../compute/device.ts";
import { Matrix } from "../../compute/matrix.ts";
import { compressed, copySparse, entriesOfRows, type Sparse, transpose } from "../../compute/sparse.ts";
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
/**
 * Successive over-relaxation: a row moves half as far again as its solver says, since the other side will follow it. Six
 * iterations then reach the loss of ten. The first has no earlier answer to move on from, and nothing follows the last.
 */
const RELAXATION = 1.5;
const BLOCK_ROWS = 64;

export function factorize(
  boosts: Sparse,
  itemCount: number,
  { factors, regularization, iterations }: Objective,
  run: Run,
): Promise<Factors> {
  return onDevice(run, async (device) => {
    const byUser = copySparse(device, boosts);
    const byItem = transpose(device, byUser, itemCount);
    const users = new Matrix(device, boosts.offsets.length - 1, factors);
    const items = new Matrix(device, itemCount, factors);
    const diagonal = device.allocate(Float32Array, items.width).fill(1);
    const scratch = device.allocate(Float32Array, device.threads * 4 * items.width);
    const rotate = eigenbasis(device, factors);
    const diagonalize = async (fixed: Matrix, other: Matrix) => {
      diagonal.set((await rotate(fixed, other)).map((value) => value + regularization));
      device.upload(diagonal);
    };
    const solve = async (solved: Matrix, fixed: Matrix, interactions: Sparse, relaxation: number) => {
      await diagonalize(fixed, solved);
      run.signal.throwIfAborted();
      await device.runInTiles(
        "solveRows",
        solved.rows,
        BLOCK_ROWS,
        entriesOfRows(interactions),
        ...compressed(interactions),
        0,
        fixed.data,
        diagonal,
        solved.data,
        solved.width,
        STEPS,
        relaxation,
        scratch,
      );
    };

    const random = seededRandom(run.seed);
    items.fill(() => (random() - 0.5) / Math.sqrt(factors));
    await runEpochs(iterations, run, async (iteration) => {
      const relaxation = iteration === 0 || iteration === iterations - 1 ? 1 : RELAXATION;
      await solve(users, items, byUser, relaxation);
      await solve(items, users, byItem, relaxation);
    });
    await diagonalize(items, users);
    await device.download(users.data, items.data);
    return { users: users.toArray(), items: items.toArray(), diagonal: diagonal.slice(0, factors) };
  });
}
