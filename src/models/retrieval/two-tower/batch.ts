// One step of a two-tower model. A batch is runs of positives, each run one user's. Every positive is a target, whose user is
// the mean of the run's other items plus the user's own content features, and whose negatives are the rest of the batch.

import type { Random } from "../../../base/random.ts";
import type { Device } from "../../../compute/workspace.ts";
import { BATCH_ROWS, type Tower } from "./tower.ts";

interface Steps {
  /** What a cosine is multiplied by to give a logit. */
  readonly sharpness: number;
  readonly dropout: number;
  readonly learningRate: number;
  readonly penalty: number;
}

export class TowerBatch {
  readonly #device: Device;
  readonly #towers: { readonly item: Tower; readonly user: Tower };
  readonly #items: Int32Array;
  readonly #users: Int32Array;
  readonly #weights: Float32Array;
  readonly #offsets: Float32Array;
  /** Where each run starts, and after the last, where it ends. */
  readonly #starts: Int32Array;
  /** For each run, how much each other item counts in a positive's user. */
  readonly #shares: Float32Array;
  /** What brought each item's vector to a length of 1. */
  readonly #scales: Float32Array;
  readonly #logits: Float32Array;
  readonly #transposed: Float32Array;
  #runs = 0;

  constructor(device: Device, item: Tower, user: Tower) {
    this.#device = device;
    this.#towers = { item, user };
    [this.#items, this.#users] = [0, 1].map(() => device.allocate(Int32Array, BATCH_ROWS));
    [this.#weights, this.#offsets] = [0, 1].map(() => device.allocate(Float32Array, BATCH_ROWS));
    [this.#shares, this.#scales] = [0, 1].map(() => device.allocate(Float32Array, BATCH_ROWS));
    this.#starts = device.allocate(Int32Array, BATCH_ROWS + 1);
    this.#logits = device.allocate(Float32Array, BATCH_ROWS * BATCH_ROWS);
    this.#transposed = device.allocate(Float32Array, BATCH_ROWS * item.units.width);
  }

  get length(): number {
    return this.#starts[this.#runs];
  }

  /** `logChances` are those of meeting each item in a batch. Taking them off undoes how often the popular are negatives. */
  add(user: number, items: Int32Array, weights: Float32Array, logChances: Float64Array, asNew: boolean): void {
    const from = this.length;
    this.#shares[this.#runs] = asNew || items.length === 1 ? 0 : 1 / (items.length - 1);
    this.#starts[++this.#runs] = from + items.length;
    this.#items.set(items, from);
    this.#weights.set(weights, from);
    this.#users.fill(user, from, from + items.length);
    for (const [place, item] of items.entries()) this.#offsets[from + place] = -logChances[item];
  }

  /** Takes a step, and empties the batch. */
  step({ sharpness, dropout, learningRate, penalty }: Steps, random: Random): void {
    const device = this.#device;
    const { item, user } = this.#towers;
    const logits = this.#logits;
    const count = this.length;
    const { values, gradients, width: size } = item.units;
    const queries = user.units;
    const columns = [this.#offsets, this.#users, this.#items, this.#weights] as const;
    this.#offsets.fill(-1e4, count);
    this.#weights.fill(0, count);
    device.upload(...columns, this.#starts, this.#shares);

    const stepItems = item.forward(this.#items.subarray(0, count), dropout, random);
    const stepUsers = user.forward(this.#users.subarray(0, count), 0, random);
    device.run("normalizeRows", count, count, values, size, this.#scales);
    this.#addOthers(values, queries.values);
    device.run("addColumn", count, count, item.biases, 1, this.#offsets);

    const groups = BATCH_ROWS / 4;
    device.run("transposeRows", groups, 16, values, size, BATCH_ROWS, this.#transposed);
    device.run("multiply", groups, 8, queries.values, size, 1, size, this.#transposed, BATCH_ROWS, logits, BATCH_ROWS);
    device.run("softmaxRows", BATCH_ROWS, 32, logits, BATCH_ROWS, sharpness, ...columns);
    device.run("multiply", groups, 8, logits, BATCH_ROWS, 1, BATCH_ROWS, values, size, queries.gradients, size);
    device.run("multiply", groups, 8, logits, 1, BATCH_ROWS, BATCH_ROWS, queries.values, size, gradients, size);

    this.#addOthers(queries.gradients, gradients);
    device.run("sumColumns", groups, groups, logits, BATCH_ROWS, count, item.biases);
    device.run("unnormalizeRows", count, count, values, size, this.#scales, gradients);
    stepItems(learningRate, penalty);
    // A user's bias is the same for every item, so it is never read. This only marks their entries for the step.
    device.run("fillValues", count, count, user.biases, 1);
    stepUsers(learningRate, penalty);
    this.#runs = 0;
  }

  /** Adds to each row of `out` the mean of the other rows of its run. The map is symmetric, so it serves both ways. */
  #addOthers(rows: Float32Array, out: Float32Array): void {
    const { width } = this.#towers.item.units;
    this.#device.run("addOthers", this.#runs, this.#runs, this.#starts, this.#shares, rows, width, out);
  }
}
