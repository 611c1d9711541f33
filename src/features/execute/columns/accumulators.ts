// Counts, sums and extremes by key. A key is a code, so each is an array.

import { Floats, Ints } from "../../../base/floats.ts";
import type { ColumnPrimitives } from "../../../compute/columns/primitives.ts";
import { addTo, addToEach, addToOne, NO_SUM } from "../../../compute/columns/sums.ts";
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

  async add(primitives: ColumnPrimitives, codes: Int32Array, keys: number): Promise<void> {
    const cells = grown(this.#cells, keys, [0]);
    if (keys === 1) cells[0] += codes.length;
    else await primitives.countByKey(codes, cells.subarray(0, keys));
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

/** By key, and within a key by part, such as the row's fold. One pass then serves every sum that leaves one part out. */
export class Sums {
  readonly #cells = new Floats();
  readonly #places = new Ints();
  readonly #isOfIntegers: boolean;
  /** The last is for the rows that have none. */
  parts = 1;

  constructor(isOfIntegers: boolean) {
    this.#isOfIntegers = isOfIntegers;
  }

  async add(
    primitives: ColumnPrimitives,
    codes: Int32Array,
    keys: number,
    values: Float64Array,
    ownParts?: Int32Array,
  ): Promise<void> {
    const { parts } = this;
    const cells = grown(this.#cells, keys * parts, NO_SUM);
    if (keys * parts === 1) return addToOne(cells, values);
    const places = ownParts ? gridCodes(codes, ownParts, parts, this.#places.first(codes.length)) : codes;
    if (this.#isOfIntegers) await primitives.sumByKey(places, values, cells.subarray(0, this.#cells.length));
    else addToEach(cells, places, values);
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
