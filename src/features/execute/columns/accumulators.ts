// Counts, sums and extremes by key. A key is a code, so each is an array.

import { Floats, Ints } from "../../../base/floats.ts";
import { gridCodes } from "../../../expr/columns/coders.ts";

/** `width` numbers for each key, which start as `empty`. */
function grown(cells: Floats, keys: number, empty: readonly number[]): Float64Array {
  const from = cells.length;
  const data = cells.resize(Math.max(from, keys * empty.length));
  // Zeros too, since fresh memory that is read before it is written is mapped twice.
  data.fill(0, from, cells.length);
  if (empty.some(Boolean)) for (let at = from; at < cells.length; at++) data[at] = empty[at % empty.length];
  return data;
}

export class Counts {
  readonly #cells = new Floats();

  add(codes: Int32Array, keys: number): void {
    const cells = grown(this.#cells, keys, [0]);
    if (keys === 1) cells[0] += codes.length;
    else for (let row = 0; row < codes.length; row++) cells[codes[row]]++;
  }

  of(keys: number): Float64Array {
    return grown(this.#cells, keys, [0]).subarray(0, keys);
  }
}

const NO_EXTREMES = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];

export class Extremes {
  readonly #cells = new Floats();

  add(codes: Int32Array, keys: number, values: Float64Array): void {
    const cells = grown(this.#cells, keys, NO_EXTREMES);
    for (let row = 0; row < codes.length; row++) {
      const at = 2 * codes[row];
      if (values[row] < cells[at]) cells[at] = values[row];
      if (values[row] > cells[at + 1]) cells[at + 1] = values[row];
    }
  }

  of(keys: number, which: "min" | "max"): Float64Array {
    const cells = grown(this.#cells, keys, NO_EXTREMES);
    const found = new Float64Array(keys);
    const place = Number(which === "max");
    for (let key = 0; key < keys; key++)
      found[key] = cells[2 * key] <= cells[2 * key + 1] ? cells[2 * key + place] : Number.NaN;
    return found;
  }
}

/** A count, a sum, and what rounding has taken from that sum. */
const NO_SUM = [0, 0, 0];

/** Knuth's two-sum. With the error kept, a sum has some 106 bits, and the order of the rows does not show in the first 53. */
function addTo(cells: Float64Array, at: number, value: number): void {
  const before = cells[at + 1];
  const sum = before + value;
  const added = sum - before;
  cells[at + 1] = sum;
  cells[at + 2] += before - (sum - added) + (value - added);
}

function addToEach(cells: Float64Array, places: Int32Array, values: Float64Array): void {
  // In a loop this short, the processor waits for many cells at once. The second then finds them in its cache.
  for (let row = 0; row < places.length; row++) cells[3 * places[row]] += Number(!Number.isNaN(values[row]));
  for (let row = 0; row < places.length; row++) if (values[row]) addTo(cells, 3 * places[row], values[row]);
}

function addToOne(cells: Float64Array, values: Float64Array): void {
  let count = 0;
  for (let row = 0; row < values.length; row++) {
    if (Number.isNaN(values[row])) continue;
    count++;
    addTo(cells, 0, values[row]);
  }
  cells[0] += count;
}

/** By key, and within a key by part, such as the row's fold. One pass then serves every sum that leaves one part out. */
export class Sums {
  readonly #cells = new Floats();
  readonly #places = new Ints();
  /** The last is for the rows that have none. */
  parts = 1;

  add(codes: Int32Array, keys: number, values: Float64Array, ownParts?: Int32Array): void {
    const { parts } = this;
    const cells = grown(this.#cells, keys * parts, NO_SUM);
    if (keys * parts === 1) addToOne(cells, values);
    else
      addToEach(cells, ownParts ? gridCodes(codes, ownParts, parts, this.#places.first(codes.length)) : codes, values);
  }

  /** `without` leaves out that part, and the rows that have none. A sum of no values is null. */
  of(keys: number, without?: number): { count: Float64Array; sum: Float64Array } {
    const { parts } = this;
    const cells = grown(this.#cells, keys * parts, NO_SUM);
    const end = without === undefined ? parts : parts - 1;
    const count = new Float64Array(keys);
    const sum = new Float64Array(keys);
    const total = new Float64Array(3);
    for (let key = 0; key < keys; key++) {
      total[0] = total[1] = total[2] = 0;
      for (let part = 0, at = 3 * parts * key; part < end; part++, at += 3) {
        if (part === without) continue;
        total[0] += cells[at];
        addTo(total, 0, cells[at + 1]);
        total[2] += cells[at + 2];
      }
      count[key] = total[0];
      // After an overflow, the error is NaN.
      sum[key] = total[0] === 0 ? Number.NaN : total[1] + (total[2] || 0);
    }
    return { count, sum };
  }
}
