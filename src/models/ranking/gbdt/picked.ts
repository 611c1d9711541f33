import { groupBy } from "../../../base/grouping.ts";
import { roundUp } from "../../../compute/matrix.ts";
import type { Workspace } from "../../../compute/workspace.ts";
import type { BinnedRows } from "./binned.ts";

const VECTOR = 16;
const MOVE_WORDS = 8;
/** So few rows stay in the cache from one move to the next. */
const BLOCK_ROWS = 1024;

/** The bins of the features that one tree has drawn, row by row, so that its histograms spend nothing on the others. */
export class PickedBins {
  readonly byRow: Uint8Array;
  /** The bytes from one row to the next. */
  readonly stride: number;
  readonly #workspace: Workspace;
  readonly #all: BinnedRows;
  readonly #rows: number;
  readonly #moves: Int32Array;

  /** For `count` features of the first so many rows. */
  constructor(workspace: Workspace, all: BinnedRows, count: number, rows: number) {
    const isWhole = count === all.features.length;
    this.stride = isWhole ? all.width : roundUp(count, VECTOR);
    this.byRow = isWhole ? all.byRow : workspace.allocate(Uint8Array, rows * this.stride);
    this.#workspace = workspace;
    this.#all = all;
    this.#rows = rows;
    this.#moves = workspace.allocate(Int32Array, MOVE_WORDS * count);
  }

  /** The features are ascending. kernels/trees/bins.ts has the form of a move. */
  pick(features: Int32Array): void {
    const { byRow, width } = this.#all;
    if (this.byRow === byRow) return;
    const moves = this.#moves;
    const bytes = new Int8Array(moves.buffer, moves.byteOffset, moves.byteLength).fill(-1);
    const startOf = (place: number) => place - (place % VECTOR);
    const groups = [...groupBy(features.keys(), (place) => startOf(features[place]) + startOf(place)).values()];
    for (const [move, places] of groups.entries()) {
      moves.set([startOf(features[places[0]]), startOf(places[0])], move * MOVE_WORDS);
      for (const place of places) bytes[(2 * move + 1) * VECTOR + (place % VECTOR)] = features[place] % VECTOR;
    }
    this.#workspace.run(
      "pickBins",
      this.#rows,
      BLOCK_ROWS,
      byRow,
      width,
      moves,
      groups.length,
      this.byRow,
      this.stride,
    );
  }
}
