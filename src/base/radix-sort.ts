// A stable sort of doubles by their bits. It takes a fraction of a comparison sort's time.
//
// It sorts by the high word, the lowest digit first. That leaves most values in order, so only the runs that share a high
// word and are not are then sorted by the low one.

import { Floats, Ints } from "./floats.ts";

const BITS = 11;
const MASK = (1 << BITS) - 1;
/** Fewer values than this are sorted sooner by insertion. */
const FEW = 48;
const LOW = 0;
const HIGH = 1;

const wordsOf = ({ buffer, byteOffset, length }: Float64Array) => new Int32Array(buffer, byteOffset, 2 * length);

/** With the sign flipped, and all bits of a negative number, the bits sort as the numbers do. */
const digitOf = (words: Int32Array, at: number, half: number, shift: number): number =>
  ((words[2 * at + half] ^ ((words[2 * at + HIGH] >> 31) | (half << 31))) >>> shift) & MASK;

interface Sorting {
  readonly values: Float64Array;
  readonly order?: Int32Array;
}

export class RadixSorter {
  readonly #values = new Floats();
  readonly #order = new Ints();
  readonly #starts = new Int32Array(MASK + 1);

  /** In place. The values must not be NaN. `order`, if given, is moved along with them. */
  sort(values: Float64Array, order?: Int32Array): void {
    if (!order && values.length <= MASK) values.sort();
    else if (values.length < FEW) insertionSort(values, order, 0, values.length);
    else {
      this.#sortByWord({ values, order }, HIGH);
      this.#sortRuns(values, order);
    }
  }

  #sortRuns(values: Float64Array, order?: Int32Array): void {
    const words = wordsOf(values);
    for (let first = 0, end = 1; first < values.length; first = end++) {
      let isSorted = true;
      for (; end < values.length && words[2 * end + HIGH] === words[2 * first + HIGH]; end++)
        isSorted &&= values[end - 1] <= values[end];
      if (isSorted) continue;
      if (end - first < FEW) insertionSort(values, order, first, end);
      else this.#sortByWord({ values: values.subarray(first, end), order: order?.subarray(first, end) }, LOW);
    }
  }

  #sortByWord(given: Sorting, half: number): void {
    const { length } = given.values;
    let from = given;
    let to: Sorting = { values: this.#values.first(length), order: given.order && this.#order.first(length) };
    for (let shift = 0; shift < 32; shift += BITS) {
      const starts = countDigits(wordsOf(from.values), half, shift, this.#starts.fill(0));
      if (starts.includes(length)) continue;
      move(from, to, half, shift, toStarts(starts));
      [from, to] = [to, from];
    }
    if (from === given) return;
    given.values.set(from.values);
    given.order?.set(from.order as Int32Array);
  }
}

function countDigits(words: Int32Array, half: number, shift: number, counts: Int32Array): Int32Array {
  for (let at = 0; 2 * at < words.length; at++) counts[digitOf(words, at, half, shift)]++;
  return counts;
}

function toStarts(counts: Int32Array): Int32Array {
  for (let digit = 0, start = 0; digit <= MASK; digit++) {
    const count = counts[digit];
    counts[digit] = start;
    start += count;
  }
  return counts;
}

function move(
  { values, order }: Sorting,
  { values: moved, order: movedOrder }: Sorting,
  half: number,
  shift: number,
  starts: Int32Array,
): void {
  const words = wordsOf(values);
  for (let at = 0; at < values.length; at++) {
    const place = starts[digitOf(words, at, half, shift)]++;
    moved[place] = values[at];
    if (order && movedOrder) movedOrder[place] = order[at];
  }
}

function insertionSort(values: Float64Array, order: Int32Array | undefined, from: number, to: number): void {
  for (let next = from + 1; next < to; next++) {
    const value = values[next];
    const own = order ? order[next] : 0;
    let place = next;
    for (; place > from && values[place - 1] > value; place--) {
      values[place] = values[place - 1];
      if (order) order[place] = order[place - 1];
    }
    values[place] = value;
    if (order) order[place] = own;
  }
}
