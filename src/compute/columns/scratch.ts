// A GPU frees nothing until it is closed, so all calls use the same words of its memory in turn.

import type { Gpu } from "../gpu/gpu.ts";

const MOST_BYTES = 2 ** 29;

export class Scratch {
  readonly gpu: Gpu;
  /** The words that a tile may take. A power of two. */
  readonly capacity: number;
  #words: Int32Array = new Int32Array();

  constructor(gpu: Gpu) {
    this.gpu = gpu;
    this.capacity = Math.min(gpu.tileBytes, MOST_BYTES) / Int32Array.BYTES_PER_ELEMENT;
  }

  /** Arrays of these lengths, side by side, which hold leftovers. All that it outgrows is less than its last size. */
  divide(...lengths: number[]): Int32Array[] {
    const needed = lengths.reduce((sum, length) => sum + length, 0);
    if (needed > this.#words.length) this.#words = this.gpu.allocate(Int32Array, 2 ** Math.ceil(Math.log2(needed)));
    let end = 0;
    return lengths.map((length) => {
      end += length;
      return this.#words.subarray(end - length, end);
    });
  }
}
