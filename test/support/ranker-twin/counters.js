// Each item's activity over time. Events may be added in any order.

export const fade = (age, halfLife) => (age === 0 ? 1 : Math.exp((-Math.LN2 * age) / halfLife));
const [FIRST, LAST, COUNTS] = [0, 1, 2];

/**
 * A row for each item, and a last one for them all: the first and last times, and then, as of that last time, a count
 * of all events and one of the most valuable for each half-life.
 */
export class Counters {
  values;
  #halfLives;
  #topWeight;
  #width;
  #all;
  constructor(items, halfLives, topWeight, stored) {
    this.#halfLives = halfLives;
    this.#topWeight = topWeight;
    this.#width = COUNTS + 2 * halfLives.length;
    this.#all = items;
    this.values = new Float64Array((items + 1) * this.#width);
    for (let row = 0; row < this.values.length; row += this.#width) this.values.fill(Number.NaN, row, row + COUNTS);
    // It may be of fewer items.
    this.values.set(stored?.subarray(0, -this.#width) ?? []);
    this.values.set(stored?.subarray(-this.#width) ?? [], items * this.#width);
  }
  addFrom({ item, time, eventWeight, quantity }, event) {
    this.add(item[event], time[event], { eventWeight: eventWeight[event], quantity: quantity[event] });
  }
  /** An event counts once, whatever its quantity, and not at all unless it is a positive. */
  add(item, at, { eventWeight, quantity }) {
    if (Math.fround(quantity) <= 0) return;
    const { values } = this;
    const isTop = Math.fround(eventWeight) === this.#topWeight;
    for (const row of [item * this.#width, this.#all * this.#width]) {
      const last = Number.isNaN(values[row + LAST]) ? at : values[row + LAST];
      const now = Math.max(last, at);
      for (let span = 0, count = row + COUNTS; span < this.#halfLives.length; span++, count += 2) {
        const kept = fade(now - last, this.#halfLives[span]);
        const added = fade(now - at, this.#halfLives[span]);
        values[count] = values[count] * kept + added;
        values[count + 1] = values[count + 1] * kept + (isTop ? added : 0);
      }
      if (!(values[row + FIRST] < at)) values[row + FIRST] = at;
      values[row + LAST] = now;
    }
  }
  /** NaN for an item with no events. */
  first(item) {
    return this.values[item * this.#width + FIRST];
  }
  last(item = this.#all) {
    return this.values[item * this.#width + LAST];
  }
  /** Σ 2^(−age / the half-life), as of the last event of any item. Without an item, of them all. */
  count(span, item = this.#all, onlyTop = false) {
    const count = this.values[item * this.#width + COUNTS + 2 * span + Number(onlyTop)];
    return count && count * fade(this.last() - this.last(item), this.#halfLives[span]);
  }
}
