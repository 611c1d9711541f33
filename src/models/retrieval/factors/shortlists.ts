// The best items for many users' vectors at once, on a GPU: all the products of a tile of users, and then the highest of each.

import type { Gpu } from "../../../compute/gpu/gpu.ts";
import { Matrix } from "../../../compute/matrix.ts";
import type { Shortlist } from "../scores/scores.ts";

export interface Seeker {
  readonly vector: Float32Array;
  /** Items that would only take up the shortlist's places, such as those that the user has seen. */
  readonly unwanted: readonly number[];
}

/** The shader takes its bar from the highest scores of 256 lanes. Past so many of them, far too many items reach it. */
export const MOST_DEPTH = 192;
const MOST_USERS = 1024;
const MOST_BYTES = 2 ** 28;
/** There is room to hide so many items for each user, on average. Any more stay in the search. */
const HIDDEN_A_USER = 2048;

export class Shortlister {
  readonly #tileUsers: number;
  readonly #gpu: Gpu;
  readonly #depth: number;
  readonly #room: number;
  /** Each column's item, and each item's column or -1. */
  readonly #searched: Int32Array;
  readonly #columns: Int32Array;
  readonly #transposed: Float32Array;
  readonly #users: Matrix;
  readonly #scores: Float32Array;
  readonly #offsets: Int32Array;
  readonly #hidden: Int32Array;
  readonly #found: Int32Array;

  /** A shortlist has the best `depth` or more of the `searched` items. */
  constructor(gpu: Gpu, items: Matrix, searched: Int32Array, depth: number, users: number) {
    const count = searched.length;
    const hiddenAUser = Math.min(count, HIDDEN_A_USER);
    this.#gpu = gpu;
    this.#depth = depth;
    this.#room = 3 * depth;
    this.#searched = searched;
    this.#columns = new Int32Array(items.rows).fill(-1);
    this.#transposed = gpu.allocate(Float32Array, items.columns * count);
    for (const [column, item] of searched.entries()) {
      this.#columns[item] = column;
      for (let at = 0; at < items.columns; at++)
        this.#transposed[at * count + column] = items.data[item * items.width + at];
    }
    const bytesAUser = 4 * (count + hiddenAUser + items.width + this.#room);
    const fitting = Math.floor(Math.min(gpu.tileBytes, MOST_BYTES) / bytesAUser);
    this.#tileUsers = Math.max(1, Math.min(users, fitting, MOST_USERS));
    this.#users = new Matrix(gpu, this.#tileUsers, items.columns);
    this.#scores = gpu.allocate(Float32Array, 4 * this.#users.groups * count);
    this.#offsets = gpu.allocate(Int32Array, this.#tileUsers + 1);
    this.#hidden = gpu.allocate(Int32Array, this.#tileUsers * hiddenAUser);
    this.#found = gpu.allocate(Int32Array, this.#tileUsers * (2 + this.#room));
  }

  /** One search must end before the next starts. A user gets no shortlist if too many of their items tie. */
  async search(seekers: readonly (Seeker | undefined)[], signal: AbortSignal): Promise<(Shortlist | undefined)[]> {
    const places = [...seekers.keys()].filter((place) => seekers[place]);
    const shortlists = new Array<Shortlist | undefined>(seekers.length);
    for (let first = 0; first < places.length; first += this.#tileUsers) {
      signal.throwIfAborted();
      const tile = places.slice(first, first + this.#tileUsers);
      const found = await this.#searchTile(tile.map((place) => seekers[place] as Seeker));
      for (const [row, place] of tile.entries()) shortlists[place] = found[row];
    }
    return shortlists;
  }

  async #searchTile(seekers: readonly Seeker[]): Promise<(Shortlist | undefined)[]> {
    const gpu = this.#gpu;
    const { data, width, columns } = this.#users;
    const count = this.#searched.length;
    const hidden = this.#hidden;
    let filled = 0;
    for (const [row, { vector, unwanted }] of seekers.entries()) {
      data.set(vector, row * width);
      for (const item of unwanted)
        if (this.#columns[item] >= 0 && filled < hidden.length) hidden[filled++] = this.#columns[item];
      this.#offsets[row + 1] = filled;
    }
    gpu.upload(data, this.#offsets, hidden.subarray(0, filled));
    const scores = [this.#scores, count] as const;
    gpu.run("multiply", Math.ceil(seekers.length / 4), 1, data, width, 1, columns, this.#transposed, count, ...scores);
    gpu.runShader(
      "shortlistRows",
      seekers.length,
      ...scores,
      this.#offsets,
      hidden,
      this.#depth,
      this.#room,
      this.#found,
    );
    await gpu.download(this.#found);

    const found = this.#found;
    const bars = new Float32Array(found.buffer, found.byteOffset, found.length);
    return seekers.map(({ unwanted }, row) => {
      const first = row * (2 + this.#room);
      if (found[first + 1] > this.#room) return undefined;
      const items = [...unwanted];
      for (let place = 0; place < found[first + 1]; place++) items.push(this.#searched[found[first + 2 + place]]);
      return { items, bar: bars[first] };
    });
  }
}
