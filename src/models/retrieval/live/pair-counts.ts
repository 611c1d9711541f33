// For each item, decayed counts of the others that go with it. Item i's weight for j is
//
//   (the count of i with j) / (i's total + shrinkage)
//
// A row is as training left it until an event changes it. It keeps only its largest counts, so memory is bounded.

import { range } from "../../../base/grouping.ts";
import type { SavedBy } from "../../../base/restorable.ts";
import { rowsIn, type Sparse } from "../../../compute/sparse.ts";
import type { Accumulator } from "../scores/accumulator.ts";

/** The weights, with each row's total, as of the log's `end`. */
export type FittedPairs = Sparse & { readonly totals: Float32Array; readonly end: Float64Array };

interface Counting {
  /** In milliseconds. It may be infinite. */
  readonly halfLife: number;
  readonly shrinkage: number;
  readonly neighbours: number;
}

/** Its counts are as of its `time`. */
interface Row {
  time: number;
  total: number;
  others: number[];
  counts: number[];
}

/** A row grows by this much before it is cut back, which gives a new pair the time to gather a count. */
const SLACK = 1.5;

export class PairCounts {
  readonly #fitted: FittedPairs;
  readonly #counting: Counting;
  readonly #rows = new Map<number, Row>();
  /** Of the last event. */
  #time: number;

  constructor(fitted: FittedPairs, counting: Counting) {
    this.#fitted = fitted;
    this.#counting = counting;
    this.#time = fitted.end[0];
  }

  /** Counts fade up to the last event, even one that is in no pair. */
  advanceTo(time: number): void {
    if (time > this.#time) this.#time = time;
  }

  addToTotal(item: number, time: number, weight: number): void {
    const row = this.#rowAt(item, time);
    row.total += weight * this.#fading(time, row.time);
  }

  add(item: number, other: number, time: number, weight: number): void {
    const row = this.#rowAt(item, time);
    const { others, counts } = row;
    const added = weight * this.#fading(time, row.time);
    const place = others.indexOf(other);
    if (place >= 0) counts[place] += added;
    else {
      others.push(other);
      counts.push(added);
    }
    if (others.length <= SLACK * this.#counting.neighbours) return;
    const kept = [
      ...range(others.length)
        .sort((a, b) => counts[b] - counts[a] || a - b)
        .subarray(0, this.#counting.neighbours),
    ];
    row.others = kept.map((own) => others[own]);
    row.counts = kept.map((own) => counts[own]);
  }

  /** Adds the item's weight for each other, times `weight`. */
  spread(item: number, weight: number, into: Accumulator): void {
    const { shrinkage } = this.#counting;
    const row = this.#rows.get(item);
    if (row) {
      const fading = this.#fading(row.time, this.#time);
      const scale = (weight * fading) / (fading * row.total + shrinkage) || 0;
      for (let at = 0; at < row.others.length; at++) into.add(row.others[at], scale * row.counts[at]);
      return;
    }
    if (item >= rowsIn(this.#fitted)) return;
    const { offsets, indices, values, totals, end } = this.#fitted;
    const fading = this.#fading(end[0], this.#time);
    const scale = (weight * fading * (totals[item] + shrinkage)) / (fading * totals[item] + shrinkage) || 0;
    for (let at = offsets[item]; at < offsets[item + 1]; at++) into.add(indices[at], scale * values[at]);
  }

  save() {
    const rows = [...this.#rows].map(([item, { time, total, others }]) => ({ item, time, total, size: others.length }));
    const others = new Int32Array(rows.reduce((sum, { size }) => sum + size, 0));
    const counts = new Float64Array(others.length);
    let from = 0;
    for (const row of this.#rows.values()) {
      others.set(row.others, from);
      counts.set(row.counts, from);
      from += row.others.length;
    }
    return { time: this.#time, rows, others, counts };
  }

  restore(saved: SavedBy<PairCounts>): void {
    this.#time = saved.time;
    let at = 0;
    for (const { item, time, total, size } of saved.rows) {
      const row: Row = { time, total, others: [], counts: [] };
      for (const end = at + size; at < end; at++) {
        row.others.push(saved.others[at]);
        row.counts.push(saved.counts[at]);
      }
      this.#rows.set(item, row);
    }
  }

  #fading(from: number, to: number): number {
    return to > from ? 2 ** ((from - to) / this.#counting.halfLife) : 1;
  }

  /** As of this time, unless it has had a later event. */
  #rowAt(item: number, time: number): Row {
    const row = this.#rows.get(item) ?? this.#open(item);
    this.advanceTo(time);
    if (!(time > row.time)) return row;
    const fading = this.#fading(row.time, time);
    for (let at = 0; at < row.counts.length; at++) row.counts[at] *= fading;
    row.total *= fading;
    row.time = time;
    return row;
  }

  #open(item: number): Row {
    const { offsets, indices, values, totals, end } = this.#fitted;
    const row: Row = { time: end[0], total: totals[item] ?? 0, others: [], counts: [] };
    for (let at = offsets[item]; at < offsets[item + 1]; at++) {
      row.others.push(indices[at]);
      row.counts.push(values[at] * (row.total + this.#counting.shrinkage));
    }
    this.#rows.set(item, row);
    return row;
  }
}
