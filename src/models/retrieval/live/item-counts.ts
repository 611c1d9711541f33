// A decayed count for every item, whose leaders can be read at any time.
//
// Counts are not faded as time passes. Each later event weighs more instead (forward decay: Cormode and others, 2009), so a
// count only ever grows, and an item can join the leaders only by an event of its own.

import type { SavedBy } from "../../../base/restorable.ts";
import { momentsOf, type RetrieverScores } from "../scores/scores.ts";
import { LEAST_POSITIVE, NOTHING, topPositive } from "../scores/top.ts";

const LEADERS = 512;
/** Once an event weighs 2 to this power, all counts are brought back to its time. */
const MOST_DOUBLINGS = 16;

export class ItemCounts {
  readonly #halfLife: number;
  #counts: Float32Array;
  /** The time at which an event weighs 1. */
  #origin: number;
  /** Every item whose count is at least the bar. */
  readonly #leaders = new Int32Array(2 * LEADERS);
  #leaderCount = 0;
  #bar = LEAST_POSITIVE;
  #sum = 0;
  #squares = 0;

  constructor(counts: Float32Array, time: number, halfLife: number) {
    this.#counts = counts.slice();
    this.#origin = time;
    this.#halfLife = halfLife;
    this.#recount();
  }

  add(item: number, time: number, weight: number): void {
    if (time - this.#origin > MOST_DOUBLINGS * this.#halfLife) {
      const fading = 2 ** ((this.#origin - time) / this.#halfLife);
      for (let each = 0; each < this.#counts.length; each++) this.#counts[each] *= fading;
      this.#origin = time;
      this.#recount();
    }
    const counts = this.#withRoomFor(item + 1);
    const before = counts[item];
    counts[item] += weight * 2 ** ((time - this.#origin) / this.#halfLife);
    this.#sum += counts[item] - before;
    this.#squares += counts[item] ** 2 - before ** 2;
    if (before >= this.#bar || counts[item] < this.#bar) return;
    if (this.#leaderCount < this.#leaders.length) this.#leaders[this.#leaderCount++] = item;
    else this.#recount();
  }

  /** Of so many items, in proportion to their counts as they stand. */
  scores(itemCount: number): RetrieverScores {
    const counts = this.#withRoomFor(itemCount).subarray(0, itemCount);
    return {
      of: (item) => counts[item],
      all: () => counts,
      moments: () => ({ sum: this.#sum, squares: this.#squares }),
      best: (n, blocked, ties) => {
        const best = topPositive(counts, n, blocked, ties, this.#leaders.subarray(0, this.#leaderCount));
        return best.length === n || this.#bar === LEAST_POSITIVE ? best : topPositive(counts, n, blocked, ties);
      },
    };
  }

  save() {
    return {
      counts: this.#counts,
      origin: this.#origin,
      leaders: this.#leaders.subarray(0, this.#leaderCount),
      bar: this.#bar,
      sum: this.#sum,
      squares: this.#squares,
    };
  }

  restore({ counts, origin, leaders, bar, sum, squares }: SavedBy<ItemCounts>): void {
    this.#counts = counts.slice();
    this.#origin = origin;
    this.#leaders.set(leaders);
    this.#leaderCount = leaders.length;
    this.#bar = bar;
    this.#sum = sum;
    this.#squares = squares;
  }

  #withRoomFor(items: number): Float32Array {
    if (items <= this.#counts.length) return this.#counts;
    const longer = new Float32Array(Math.ceil(1.25 * items));
    longer.set(this.#counts);
    this.#counts = longer;
    return longer;
  }

  #recount(): void {
    const counts = this.#counts;
    const best = topPositive(counts, LEADERS + 1, NOTHING, counts);
    // Just above the first that is left out, so that no leader ties with an item that is none.
    this.#bar =
      best.length > LEADERS ? Math.max(counts[best[LEADERS]] * (1 + 2 ** -30), LEAST_POSITIVE) : LEAST_POSITIVE;
    const leaders = best.filter((item) => counts[item] >= this.#bar);
    this.#leaders.set(leaders);
    this.#leaderCount = leaders.length;
    ({ sum: this.#sum, squares: this.#squares } = momentsOf(counts));
  }
}
