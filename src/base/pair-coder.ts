// Numbers pairs of 32-bit words, in the order in which they are first met. A pair is two codes, or the halves of a
// double or of a text's hash. Nothing is allocated for a row, and there is no limit such as a Map's.

/** A slot is the two words, and the code plus 1, or 0 if it is free. */
const SLOT = 3;

/** A table with no more slots than 2 to this power stays in the processor's cache. */
const CACHED_BITS = 15;

function hashOf(low: number, high: number): number {
  const mixed = Math.imul(low, 0x9e3779b1) + high;
  return Math.imul(mixed ^ (mixed >>> 16), 0x85ebca6b);
}

export class PairCoder {
  size = 0;
  /** The rows of the last call at which a pair was new, in order. */
  readonly firstRows: number[] = [];
  /** Only there so that a prefetch is not optimized away. */
  seen = 0;
  #slots = new Int32Array(SLOT << 6);
  #bits = 6;

  /** Fills `codes`. A row's pair is at row × stride in `lows` and `highs`. */
  code(lows: Int32Array, highs: Int32Array, stride: number, codes: Int32Array): void {
    this.firstRows.length = 0;
    if (this.#bits > CACHED_BITS) this.seen = this.#prefetch(lows, highs, stride, codes.length);
    for (let row = 0; row < codes.length; ) {
      if (2 * this.size >= 1 << this.#bits) this.#grow();
      row = this.#codeFrom(row, lows, highs, stride, codes);
    }
  }

  /** The same for 64-bit values, by their bits. */
  codeBits({ buffer, byteOffset }: ArrayBufferView, codes: Int32Array): void {
    const words = new Int32Array(buffer, byteOffset, 2 * codes.length);
    this.code(words, words.subarray(1), 2, codes);
  }

  /** Keeps its memory. */
  clear(): void {
    this.size = 0;
    this.#slots.fill(0);
  }

  /** In a loop with no branch, the processor waits for many slots at once. */
  #prefetch(lows: Int32Array, highs: Int32Array, stride: number, length: number): number {
    const slots = this.#slots;
    const shift = 32 - this.#bits;
    let seen = 0;
    for (let row = 0; row < length; row++)
      seen |= slots[(hashOf(lows[row * stride], highs[row * stride]) >>> shift) * SLOT];
    return seen;
  }

  /** Open addressing, until the table is half full. Gives the next row. */
  #codeFrom(from: number, lows: Int32Array, highs: Int32Array, stride: number, codes: Int32Array): number {
    const slots = this.#slots;
    const shift = 32 - this.#bits;
    const most = 1 << (this.#bits - 1);
    for (let row = from; row < codes.length; row++) {
      const low = lows[row * stride];
      const high = highs[row * stride];
      let at = (hashOf(low, high) >>> shift) * SLOT;
      while ((slots[at] !== low || slots[at + 1] !== high) && slots[at + 2] !== 0)
        at = at + SLOT < slots.length ? at + SLOT : 0;
      if (slots[at + 2] === 0) {
        if (this.size === most) return row;
        slots[at] = low;
        slots[at + 1] = high;
        slots[at + 2] = ++this.size;
        this.firstRows.push(row);
      }
      codes[row] = slots[at + 2] - 1;
    }
    return codes.length;
  }

  #grow(): void {
    const old = this.#slots;
    // Fresh memory that is read before it is written is mapped twice.
    const slots = new Int32Array(2 * old.length).fill(0);
    const shift = 32 - ++this.#bits;
    for (let from = 0; from < old.length; from += SLOT) {
      if (old[from + 2] === 0) continue;
      let at = (hashOf(old[from], old[from + 1]) >>> shift) * SLOT;
      while (slots[at + 2] !== 0) at = at + SLOT < slots.length ? at + SLOT : 0;
      slots[at] = old[from];
      slots[at + 1] = old[from + 1];
      slots[at + 2] = old[from + 2];
    }
    this.#slots = slots;
  }
}
