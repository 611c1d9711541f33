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
