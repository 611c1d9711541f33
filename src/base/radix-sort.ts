// A stable sort of doubles by their bits, the lowest digit first. It takes a fraction of a comparison sort's time.

import { Floats, Ints } from "./floats.ts";

const BITS = 11;
const MASK = (1 << BITS) - 1;
/** For each digit: which half of the double it is in, and where. */
const DIGITS = [0, 1].flatMap((half) => [0, BITS, 2 * BITS].map((shift) => ({ half, shift })));
/** Fewer values than this are sorted sooner by comparing them. */
const LEAST = 512;

const wordsOf = ({ buffer, byteOffset, length }: Float64Array) => new Int32Array(buffer, byteOffset, 2 * length);

/** With the sign flipped, and all bits of a negative number, the bits sort as the numbers do. */
const digitOf = (words: Int32Array, at: number, half: number, shift: number): number =>
  ((words[2 * at + half] ^ ((words[2 * at + 1] >> 31) | (half << 31))) >>> shift) & MASK;

export class RadixSorter {
  readonly #values = new Floats();
  readonly #order = new Ints();
  readonly #starts = new Int32Array(MASK + 1);

  /** In place. The values must not be NaN. `order`, if given, is moved along with them. */
  sort(values: Float64Array, order?: Int32Array): void {
    if (!order && values.length < LEAST) return void values.sort();
    let from = { values, order };
    let to = { values: this.#values.first(values.length), order: order && this.#order.first(values.length) };
    for (const { half, shift } of DIGITS) {
      if (!this.#count(wordsOf(from.values), half, shift)) continue;
      this.#move(from.values, from.order, to.values, to.order, half, shift);
      [from, to] = [to, from];
    }
    if (from.values === values) return;
    values.set(from.values);
    order?.set(from.order as Int32Array);
  }

  /** False if all have the same digit. */
  #count(words: Int32Array, half: number, shift: number): boolean {
    const starts = this.#starts.fill(0);
    const length = words.length >> 1;
    for (let at = 0; at < length; at++) starts[digitOf(words, at, half, shift)]++;
    if (starts.includes(length)) return false;
    for (let digit = 0, start = 0; digit <= MASK; digit++) {
      const count = starts[digit];
      starts[digit] = start;
      start += count;
    }
    return true;
  }

  #move(
    values: Float64Array,
    order: Int32Array | undefined,
    moved: Float64Array,
    movedOrder: Int32Array | undefined,
    half: number,
    shift: number,
  ): void {
    const starts = this.#starts;
    const words = wordsOf(values);
    for (let at = 0; at < values.length; at++) {
      const place = starts[digitOf(words, at, half, shift)]++;
      moved[place] = values[at];
      if (order && movedOrder) movedOrder[place] = order[at];
    }
  }
}
