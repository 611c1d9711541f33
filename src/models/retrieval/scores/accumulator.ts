import { type Moments, momentsOf, type RetrieverScores } from "./scores.ts";
import { type Blocked, topPositive } from "./top.ts";

/**
 * Room for scores, used again and again: fresh arrays for every request would bring a full garbage collection every
 * second. It takes them all at once, or else one by one, and then its work goes by those few.
 */
export class Accumulator implements RetrieverScores {
  #values = new Float32Array();
  #touched = new Int32Array();
  #count = 0;
  #isWhole = false;
  /** The items of `setSome`, for as long as they are the touched ones. */
  #some: Int32Array | undefined;

  set(values: Float32Array): this {
    this.#resize(values.length).set(values);
    this.#isWhole = true;
    this.#some = undefined;
    return this;
  }

  /** Of so many items, these, which are ascending, get the `values`, and the rest 0. */
  setSome(count: number, items: Int32Array, values: Float32Array): this {
    if (items.length === count) return this.set(values.subarray(0, count));
    if (this.#some !== items || this.#values.length !== count) this.clear(count).#touched.set(items);
    this.#some = items;
    this.#count = items.length;
    for (let place = 0; place < items.length; place++) this.#values[items[place]] = values[place];
    return this;
  }

  /** Gives each of so many items 0. */
  clear(items: number): this {
    const values = this.#resize(items);
    if (this.#isWhole) values.fill(0);
    else for (let at = 0; at < this.#count; at++) values[this.#touched[at]] = 0;
    this.#count = 0;
    this.#isWhole = false;
    this.#some = undefined;
    return this;
  }

  /** After `clear`. All that is added to one item must have the same sign. */
  add(item: number, quantity: number): void {
    const before = this.#values[item];
    this.#values[item] = before + Math.fround(quantity);
    if (before === 0 && this.#values[item] !== 0) this.#touched[this.#count++] = item;
  }

  of(item: number): number {
    return this.#values[item];
  }

  all(): Float32Array {
    return this.#values;
  }

  best(n: number, blocked: Blocked, ties: Float32Array): number[] {
    return topPositive(this.#values, n, blocked, ties, this.#among());
  }

  moments(): Moments {
    return momentsOf(this.#values, this.#among());
  }

  #among(): Int32Array | undefined {
    return this.#isWhole ? undefined : this.#touched.subarray(0, this.#count);
  }

  #resize(items: number): Float32Array {
    if (this.#values.length !== items)
      [this.#values, this.#touched, this.#count] = [new Float32Array(items), new Int32Array(items), 0];
    return this.#values;
  }
}
