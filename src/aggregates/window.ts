// One aggregation over one key's events, as its window moves forward.
//
// The window slides over entries: first tiles, which are states that stand for a step's worth of old events, and then
// single events. An aggregate that can take entries out exactly does so. Any other uses two stacks, and never subtracts:
//
//     entries   low ─────────── split ─────────── high
//               fronts: the state of each suffix   back: one running state
//
// When `low` passes `split`, the fronts are rebuilt from the entries in `back`. Each entry is added at most twice.
// Which entries get a front decides how sums round, so it must never depend on the reads that are still to come.

import { Floats } from "../base/floats.ts";
import { countAtMost } from "../base/sorted.ts";
import { type Aggregation, aggregateOf } from "./aggregation.ts";
import type { Aggregate } from "./functions/aggregate.ts";
import { writeTile } from "./state.ts";

const EVER = Number.NEGATIVE_INFINITY;
/** A read at this time sees every event. */
export const AFTER_ALL = Number.MAX_VALUE;

export class SlidingWindow {
  /** The results of the last `read`. */
  readonly results: Float64Array;
  readonly #aggregate: Aggregate<unknown>;
  readonly #length: number;
  readonly #offset: number;
  /** 0 if each event is kept for as long as the window needs it, and infinite if one tile stands for all time. */
  readonly #step: number;
  readonly #times: Floats;
  readonly #values: Floats;

  /** Tiles as `writeTile` left them. */
  #packed: Float64Array = new Float64Array(0);
  #packedFrom = 0;
  #packedTo = 0;
  /** Events before this time are in the tiles already. */
  #tiledUntil = EVER;

  readonly #tiles: { start: number; state: unknown }[] = [];
  /** Events from before that time which came since, and so are not in the packed tiles. */
  readonly #late = { times: new Floats(), values: new Floats() };
  /** An entry's number, less this, is its place among the events. */
  #shift = 0;
  #low = 0;
  #split = 0;
  #high = 0;
  /** Where the window last ended, or infinity if the stacks have to be built afresh. */
  #end = Number.POSITIVE_INFINITY;
  #back: unknown;
  readonly #fronts: unknown[] = [];
  readonly #spare: unknown;

  constructor({ aggregate, window }: Aggregation, times: Floats, values: Floats) {
    this.#aggregate = aggregateOf(aggregate);
    this.#length = window.length ?? Number.POSITIVE_INFINITY;
    this.#offset = window.offset;
    this.#step = window.length === undefined ? Number.POSITIVE_INFINITY : (window.step ?? 0);
    this.#times = times;
    this.#values = values;
    this.#back = this.#aggregate.empty();
    this.#spare = this.#aggregate.empty();
    this.results = new Float64Array(this.#aggregate.width);
  }

  /** Takes up a key whose tiles were stored at this horizon. */
  open(packed: Float64Array, from: number, to: number, horizon: number): void {
    this.#packed = packed;
    this.#packedFrom = from;
    this.#packedTo = to;
    this.#tiledUntil = this.#step > 0 ? horizon - this.#offset : EVER;
    this.#late.times.length = this.#late.values.length = 0;
    this.#end = Number.POSITIVE_INFINITY;
  }

  /** Hears that an event was put among the others. */
  inserted(time: number, place: number): void {
    if (time < this.#end) this.#end = Number.POSITIVE_INFINITY;
    if (time >= this.#tiledUntil || Number.isNaN(this.#values.data[place])) return;
    this.#late.times.push(time);
    this.#late.values.push(this.#values.data[place]);
  }

  read(at: number): void {
    const aggregate = this.#aggregate;
    const end = at - this.#offset;
    if (end === this.#end) return;
    if (end < this.#end) this.#rewind();
    this.#end = end;

    const low = this.#firstFrom(this.#startOf(end), this.#low);
    const high = this.#firstFrom(end, this.#high);
    if (low > this.#split && !aggregate.unmerge) this.#flip(low, high);
    else this.#slide(low, high);
    this.#low = low;
    this.#high = high;

    let state = this.#back;
    if (low < this.#split) {
      state = this.#spare;
      aggregate.clear(state);
      aggregate.merge?.(state, this.#fronts[this.#split - 1 - low]);
      aggregate.merge?.(state, this.#back);
    }
    aggregate.read(state, end, this.results);
  }

  /** For a window over all time: the packed state of all its events. */
  total(): number[] {
    this.read(AFTER_ALL);
    return this.#aggregate.pack(this.#back);
  }

  /** The time of the oldest event that is still needed by itself, once nothing is read before the horizon. */
  keepsFrom(horizon: number): number {
    return horizon - this.#offset - (this.#step > 0 ? 0 : this.#length);
  }

  /** Folds the events that it no longer needs singly into tiles, and packs the tiles that a window can still reach. */
  store(out: Floats, horizon: number): void {
    if (this.#step === 0) return;
    const aggregate = this.#aggregate;
    const tiles = this.#tiles;
    const times = this.#times;
    const values = this.#values;
    const until = this.keepsFrom(horizon);
    this.#unpack();
    this.#end = Number.POSITIVE_INFINITY;
    for (let event = tiles.length - this.#shift; event < times.length && times.data[event] < until; event++) {
      if (Number.isNaN(values.data[event])) continue;
      const start = this.#roundDown(times.data[event]);
      if (tiles.at(-1)?.start !== start) tiles.push({ start, state: aggregate.empty() });
      aggregate.add(tiles[tiles.length - 1].state, values.data, event, event + 1, times.data);
    }
    for (const { start, state } of tiles)
      if (start >= this.#startOf(until)) writeTile(out, start, aggregate.pack(state));
  }

  #roundDown(time: number): number {
    return this.#step === Number.POSITIVE_INFINITY ? EVER : Math.floor(time / this.#step) * this.#step;
  }

  #startOf(end: number): number {
    return this.#step === 0 ? end - this.#length : this.#roundDown(end - this.#length);
  }

  /** The first entry at or after this time, looking from `entry` on. */
  #firstFrom(time: number, entry: number): number {
    const tiles = this.#tiles;
    const { data: times, length } = this.#times;
    for (; entry < tiles.length; entry++) if (tiles[entry].start >= time) return entry;
    let event = entry - this.#shift;
    while (event < length && times[event] < time) event++;
    return event + this.#shift;
  }

  #add(state: unknown, from: number, to: number): void {
    const tiles = this.#tiles;
    for (; from < to && from < tiles.length; from++) this.#aggregate.merge?.(state, tiles[from].state);
    if (from < to)
      this.#aggregate.add(state, this.#values.data, from - this.#shift, to - this.#shift, this.#times.data);
  }

  #slide(low: number, high: number): void {
    const aggregate = this.#aggregate;
    const dropped = Math.min(low, this.#high);
    if (aggregate.unmerge && dropped > this.#low) {
      aggregate.clear(this.#spare);
      this.#add(this.#spare, this.#low, dropped);
      aggregate.unmerge(this.#back, this.#spare);
    }
    this.#add(this.#back, Math.max(low, this.#high), high);
  }

  #flip(low: number, high: number): void {
    const aggregate = this.#aggregate;
    const fronts = this.#fronts;
    for (let depth = 0; depth < high - low; depth++) {
      if (depth === fronts.length) fronts.push(aggregate.empty());
      aggregate.clear(fronts[depth]);
      this.#add(fronts[depth], high - 1 - depth, high - depth);
      if (depth > 0) aggregate.merge?.(fronts[depth], fronts[depth - 1]);
    }
    this.#split = high;
    aggregate.clear(this.#back);
  }

  #unpack(): void {
    const packed = this.#packed;
    if (this.#tiles.length > 0) this.#tiles.length = 0;
    for (let at = this.#packedFrom; at < this.#packedTo; at += 2 + packed[at + 1]) {
      this.#tiles.push({
        start: packed[at],
        state: this.#aggregate.unpack(packed, at + 2, at + 2 + packed[at + 1]),
      });
    }
    if (this.#late.times.length > 0) this.#addLate();
    // Times are whole milliseconds.
    this.#shift = this.#tiles.length - countAtMost(this.#times.data, this.#tiledUntil - 1, 0, this.#times.length);
  }

  #addLate(): void {
    const tiles = this.#tiles;
    const { times, values } = this.#late;
    for (let event = 0; event < times.length; event++) {
      const start = this.#roundDown(times.data[event]);
      const place = tiles.findLastIndex((tile) => tile.start < start) + 1;
      if (tiles[place]?.start !== start) tiles.splice(place, 0, { start, state: this.#aggregate.empty() });
      this.#aggregate.add(tiles[place].state, values.data, event, event + 1, times.data);
    }
  }

  #rewind(): void {
    this.#unpack();
    this.#low = this.#split = this.#high = 0;
    this.#aggregate.clear(this.#back);
    if (this.#tiles[0]?.start !== EVER) return;
    this.#back = this.#tiles[0].state;
    this.#high = 1;
  }
}
