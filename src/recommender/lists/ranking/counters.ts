// Each item's activity over time. Events may be added in any order.

import type { History } from "../../../data/histories.ts";

export const fade = (age: number, halfLife: number): number => Math.exp((-Math.LN2 * age) / halfLife);

const [FIRST, LAST, COUNTS] = [0, 1, 2];

/**
 * A row for each item, and a last one for them all: the first and last times, and then, as of that last time, a count
 * of all events and one of the most valuable for each half-life.
 */
export class Counters {
  readonly values: Float64Array;
  readonly #halfLives: readonly number[];
  readonly #topWorth: number;
  readonly #width: number;
  readonly #all: number;

  constructor(items: number, halfLives: readonly number[], topWorth: number, stored?: Float64Array) {
    this.#halfLives = halfLives;
    this.#topWorth = topWorth;
    this.#width = COUNTS + 2 * halfLives.length;
    this.#all = items;
    this.values =
      stored?.slice() ??
      new Float64Array((items + 1) * this.#width).map((_, at) => (at % this.#width < COUNTS ? Number.NaN : 0));
  }

  /** An event counts once, whatever its quantity, and not at all unless it is a like. */
  add({ item, time, worth, amount }: History, event: number): void {
    if (amount[event] <= 0) return;
    const [{ values }, at, isTop] = [this, time[event], worth[event] === this.#topWorth];
    for (const row of [item[event] * this.#width, this.#all * this.#width]) {
      const last = Number.isNaN(values[row + LAST]) ? at : values[row + LAST];
      const now = Math.max(last, at);
      for (const [span, halfLife] of this.#halfLives.entries()) {
        const [kept, added, count] = [fade(now - last, halfLife), fade(now - at, halfLife), row + COUNTS + 2 * span];
        values[count] = values[count] * kept + added;
        values[count + 1] = values[count + 1] * kept + (isTop ? added : 0);
      }
      if (!(values[row + FIRST] < at)) values[row + FIRST] = at;
      values[row + LAST] = now;
    }
  }

  /** NaN for an item with no events. */
  first(item: number): number {
    return this.values[item * this.#width + FIRST];
  }

  last(item = this.#all): number {
    return this.values[item * this.#width + LAST];
  }

  /** Σ 2^(−age / the half-life), as of the last event of any item. Without an item, of them all. */
  count(span: number, item = this.#all, onlyTop = false): number {
    const count = this.values[item * this.#width + COUNTS + 2 * span + Number(onlyTop)];
    return count && count * fade(this.last() - this.last(item), this.#halfLives[span]);
  }
}
