import type { Workspace } from "../../../compute/workspace.ts";

const BLOCK_ROWS = 8192;
const ONLY_BIN_ZERO = Int32Array.of(1, 0, 0, 0, 0, 0, 0, 0);

/** Every row's number, kept so that each leaf's rows are one run. */
export class RowOrder {
  readonly #workspace: Workspace;
  readonly #order: Int32Array;
  readonly #lefts: Int32Array;
  readonly #rights: Int32Array;
  readonly #leftsBefore: Int32Array;
  readonly #set: Int32Array;
  readonly #drawn: Uint8Array;

  constructor(workspace: Workspace, rows: number) {
    this.#workspace = workspace;
    [this.#order, this.#lefts, this.#rights] = [0, 1, 2].map(() => workspace.allocate(Int32Array, rows));
    this.#leftsBefore = workspace.allocate(Int32Array, Math.ceil(rows / BLOCK_ROWS) + 1);
    this.#set = workspace.allocate(Int32Array, ONLY_BIN_ZERO.length);
    this.#drawn = workspace.allocate(Uint8Array, rows);
  }

  /** Starts afresh. Gives a random share of the first `eligible` rows, and then all the others. */
  draw(eligible: number, share: number, seed: number): [Int32Array, Int32Array] {
    const order = this.#order;
    this.#workspace.run("drawRows", order.length, BLOCK_ROWS, order, seed, share, this.#drawn);
    const drawn = share < 1 ? this.divide(order.subarray(0, eligible), this.#drawn, ONLY_BIN_ZERO)[0].length : eligible;
    return [order.subarray(0, drawn), order.subarray(drawn)];
  }

  /** Divides a run into the rows whose bin is in the set, and the rest. */
  divide(rows: Int32Array, bins: Uint8Array, set: Int32Array): [Int32Array, Int32Array] {
    const workspace = this.#workspace;
    const before = this.#leftsBefore;
    const sides = [this.#lefts, this.#rights, BLOCK_ROWS] as const;
    this.#set.set(set);
    workspace.run("separateRows", rows.length, BLOCK_ROWS, rows, bins, this.#set, ...sides, before.subarray(1));
    const blocks = Math.ceil(rows.length / BLOCK_ROWS);
    for (let block = 1; block <= blocks; block++) before[block] += before[block - 1];
    workspace.run("joinRows", rows.length, BLOCK_ROWS, rows, ...sides, before, before[blocks]);
    return [rows.subarray(0, before[blocks]), rows.subarray(before[blocks])];
  }

  addToScores(rows: Int32Array, value: number, scores: Float32Array): void {
    this.#workspace.run("addToScores", rows.length, BLOCK_ROWS, rows, value, scores);
  }
}
