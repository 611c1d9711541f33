// One step of a two-tower model. A batch is runs of positives, each run one user's. Every positive is a target, whose user is
// the mean of the run's other items plus the user's own content features, and whose negatives are the rest of the batch.

import type { Random } from "../../../base/random.ts";
import type { Workspace } from "../../../compute/workspace.ts";
import { makeUnits, type Units } from "../../ranking/network/perceptron.ts";
import { BATCH_ROWS, type Tower } from "./tower.ts";

interface Steps {
  /** What a cosine is multiplied by to give a logit. */
  readonly sharpness: number;
  readonly dropout: number;
  readonly learningRate: number;
  readonly penalty: number;
}

/** Brings each of the first `count` rows to a length of 1, and gives what each was multiplied by. */
export function normalize({ values, width }: Units, count: number): Float32Array {
  return new Float32Array(count).map((_, row) => {
    let squares = 0;
    for (let at = row * width; at < (row + 1) * width; at++) squares += values[at] * values[at];
    const scale = squares > 1e-12 ? 1 / Math.sqrt(squares) : 0;
    for (let at = row * width; at < (row + 1) * width; at++) values[at] *= scale;
    return scale;
  });
}

export class TowerBatch {
  readonly #workspace: Workspace;
  readonly #towers: { readonly item: Tower; readonly user: Tower };
  readonly #items: Int32Array;
  readonly #users: Int32Array;
  readonly #weights: Float32Array;
  readonly #offsets: Float32Array;
  /** For each positive, how much each other item of its run counts in its user. */
  readonly #contexts = new Float32Array(BATCH_ROWS);
  readonly #queries: Units;
  readonly #logits: Float32Array;
  readonly #transposed: Float32Array;
  #runs: [from: number, to: number][] = [];

  constructor(workspace: Workspace, item: Tower, user: Tower) {
    this.#workspace = workspace;
    this.#towers = { item, user };
    [this.#items, this.#users] = [0, 1].map(() => workspace.allocate(Int32Array, BATCH_ROWS));
    [this.#weights, this.#offsets] = [0, 1].map(() => workspace.allocate(Float32Array, BATCH_ROWS));
    this.#queries = makeUnits(workspace, BATCH_ROWS, item.units.width);
    this.#logits = workspace.allocate(Float32Array, BATCH_ROWS * BATCH_ROWS);
    this.#transposed = workspace.allocate(Float32Array, BATCH_ROWS * item.units.width);
  }

  get length(): number {
    return this.#runs.at(-1)?.[1] ?? 0;
  }

  /** `logChances` are those of meeting each item in a batch. Taking them off undoes how often the popular are negatives. */
  add(user: number, items: Int32Array, weights: Float32Array, logChances: Float64Array, asNew: boolean): void {
    const from = this.length;
    this.#runs.push([from, from + items.length]);
    this.#items.set(items, from);
    this.#weights.set(weights, from);
    this.#users.fill(user, from, from + items.length);
    this.#contexts.fill(asNew || items.length === 1 ? 0 : 1 / (items.length - 1), from, from + items.length);
    for (const [place, item] of items.entries()) this.#offsets[from + place] = -logChances[item];
  }

  /** Takes a step, and empties the batch. */
  step({ sharpness, dropout, learningRate, penalty }: Steps, random: Random): void {
    const workspace = this.#workspace;
    const { item, user } = this.#towers;
    const queries = this.#queries;
    const logits = this.#logits;
    const count = this.length;
    const size = queries.width;
    const stepItems = item.forward(this.#items.subarray(0, count), dropout, random);
    const stepUsers = user.forward(this.#users.subarray(0, count), 0, random);
    const scales = normalize(item.units, count);
    queries.values.set(user.units.values);
    this.#addOthers(item.units.values, queries.values);
    for (let row = 0; row < count; row++) this.#offsets[row] += item.biases[row];
    this.#offsets.fill(-1e4, count);
    this.#weights.fill(0, count);

    const groups = BATCH_ROWS / 4;
    workspace.run("transposeRows", groups, 16, item.units.values, size, BATCH_ROWS, this.#transposed);
    workspace.run(
      "multiply",
      groups,
      8,
      queries.values,
      size,
      1,
      size,
      this.#transposed,
      BATCH_ROWS,
      logits,
      BATCH_ROWS,
    );
    workspace.run(
      "softmaxRows",
      BATCH_ROWS,
      32,
      logits,
      BATCH_ROWS,
      sharpness,
      this.#offsets,
      this.#users,
      this.#items,
      this.#weights,
    );
    workspace.run(
      "multiply",
      groups,
      8,
      logits,
      BATCH_ROWS,
      1,
      BATCH_ROWS,
      item.units.values,
      size,
      user.units.gradients,
      size,
    );
    workspace.run(
      "multiply",
      groups,
      8,
      logits,
      1,
      BATCH_ROWS,
      BATCH_ROWS,
      queries.values,
      size,
      item.units.gradients,
      size,
    );

    const { values, gradients } = item.units;
    this.#addOthers(user.units.gradients, gradients);
    item.biases.fill(0);
    for (let row = 0; row < count; row++) {
      for (let column = 0; column < count; column++) item.biases[column] += logits[row * BATCH_ROWS + column];
      // Back through the normalization: only what is across the vector counts.
      let along = 0;
      for (let at = row * size; at < (row + 1) * size; at++) along += gradients[at] * values[at];
      for (let at = row * size; at < (row + 1) * size; at++)
        gradients[at] = scales[row] * (gradients[at] - along * values[at]);
    }
    stepItems(learningRate, penalty);
    // A user's bias is the same for every item, so it is never read. This only marks their entries for the step.
    user.biases.fill(1);
    stepUsers(learningRate, penalty);
    this.#runs = [];
  }

  /** Adds to each row of `out` the mean of the other rows of its run. The map is symmetric, so it serves both ways. */
  #addOthers(rows: Float32Array, out: Float32Array): void {
    const size = this.#queries.width;
    const sums = new Float32Array(size);
    for (const [from, to] of this.#runs) {
      const share = this.#contexts[from];
      sums.fill(0);
      for (let row = from; row < to; row++) for (let at = 0; at < size; at++) sums[at] += rows[row * size + at];
      for (let row = from; row < to; row++)
        for (let at = 0; at < size; at++) out[row * size + at] += share * (sums[at] - rows[row * size + at]);
    }
  }
}
