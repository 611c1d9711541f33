/** A shorter run is copied by a loop in less time than it takes to make a subarray. */
const LONG_RUN = 48;

/** A growable array of doubles. Only the first `length` of `data` count. */
export class Floats {
  data: Float64Array = new Float64Array(0);
  length = 0;
  readonly #Memory: ArrayBufferConstructor | SharedArrayBufferConstructor;

  constructor(Memory: ArrayBufferConstructor | SharedArrayBufferConstructor = ArrayBuffer) {
    this.#Memory = Memory;
  }

  /** Memory that is never written costs nothing, so it grows in large steps and copies seldom. */
  reserve(more: number): void {
    if (this.length + more <= this.data.length) return;
    const grown = new Float64Array(new this.#Memory(Float64Array.BYTES_PER_ELEMENT * 4 * (this.length + more)));
    grown.set(this.view());
    this.data = grown;
  }

  /** Gives `data`, in which any new places hold leftovers. */
  resize(length: number): Float64Array {
    this.reserve(length - this.length);
    this.length = length;
    return this.data;
  }

  /** Resizes it, and gives just those numbers. */
  first(length: number): Float64Array {
    return this.resize(length).subarray(0, length);
  }

  push(value: number): void {
    this.reserve(1);
    this.data[this.length++] = value;
  }

  append(source: Float64Array, from: number, to: number): void {
    let length = this.length;
    const data = this.resize(length + to - from);
    if (to - from >= LONG_RUN) data.set(source.subarray(from, to), length);
    else for (let at = from; at < to; at++) data[length++] = source[at];
  }

  view(): Float64Array {
    return this.data.subarray(0, this.length);
  }
}

/** The same for 32-bit integers, as far as they need it. */
export class Ints {
  data = new Int32Array(0);

  /** Gives the first so many. They keep what they held, and are 0 until they are first written. */
  first(length: number): Int32Array {
    return this.atLeast(length).subarray(0, length);
  }

  /** The same without the cost of a view. */
  atLeast(length: number): Int32Array {
    if (length > this.data.length) {
      const grown = new Int32Array(Math.max(length, 2 * this.data.length));
      grown.set(this.data);
      this.data = grown;
    }
    return this.data;
  }
}

export function concatenated(pieces: readonly Float64Array[]): Float64Array {
  const all = new Float64Array(pieces.reduce((length, piece) => length + piece.length, 0));
  let filled = 0;
  for (const piece of pieces) {
    all.set(piece, filled);
    filled += piece.length;
  }
  return all;
}
