/** A growable array of doubles. Only the first `length` of `data` count. */
export class Floats {
  data = new Float64Array(8);
  length = 0;

  reserve(more: number): void {
    if (this.length + more <= this.data.length) return;
    const grown = new Float64Array(Math.max(this.length + more, Math.ceil(this.data.length * 1.5)));
    grown.set(this.data);
    this.data = grown;
  }

  push(value: number): void {
    this.reserve(1);
    this.data[this.length++] = value;
  }

  /** A loop, since most runs are too short to pay for a subarray. */
  append(source: ArrayLike<number>, from: number, to: number): void {
    this.reserve(to - from);
    const { data } = this;
    let length = this.length;
    for (let at = from; at < to; at++) data[length++] = source[at];
    this.length = length;
  }

  view(): Float64Array {
    return this.data.subarray(0, this.length);
  }
}
