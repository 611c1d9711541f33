// The histories of some keys, for many rows at once. Following time would jump to another key's state on every row. So the
// rows are put in order of key by a counting sort, and one timeline takes the keys in turn.

import { Floats, Ints } from "../base/floats.ts";
import { RadixSorter } from "../base/radix-sort.ts";
import { gatherNumbers } from "../expr/columns/chunk.ts";
import type { WindowKernel } from "./kernels.ts";
import { kernelFor } from "./kernels.ts";
import type { AggregateState, StateSpec } from "./state.ts";
import { finishState, stateWriter, trimmed } from "./state.ts";
import { Timeline } from "./timeline.ts";
import { AFTER_ALL, type SlidingWindow } from "./window.ts";

/** Rows by column, in the table's order. One with no time, or with a key below 0, is passed over. */
export interface KeyedRows {
  readonly keys: Int32Array;
  readonly times: Float64Array;
  /** There if it is known: the rows that are not passed over, by key, time and place. */
  readonly order?: Int32Array;
}

export interface Events extends KeyedRows {
  readonly values: readonly Float64Array[];
}

/** One of the numbers that the aggregations give. */
export interface Output {
  readonly aggregation: number;
  readonly field: number;
}

export interface Sweep {
  /** Keys run from 0 up to this. */
  readonly keyCount: number;
  /** No row is before its horizon. */
  readonly state: AggregateState;
  readonly events: Events;
  /** For a window with ties, they are the events' own rows. */
  readonly readers: KeyedRows;
  /** To be filled: each reader's outputs, row after row. */
  readonly results: Float64Array;
  /** There if the state after these rows is wanted. Nothing will be read before this time again. */
  readonly horizon?: number;
}

/** Rows in order of key, and then of time. Its arrays are used again, since fresh memory costs more than the arithmetic does. */
class SortedRows {
  /** Each one's place in the table, and its time. Key k's are from starts[k] up to starts[k + 1]. */
  order: Int32Array = new Int32Array();
  times: Float64Array = new Float64Array();
  starts: Int32Array = new Int32Array();
  readonly #room = { order: new Ints(), byTime: new Ints(), starts: new Ints(), times: new Floats() };

  /** With `values`, only the rows that have one. */
  sort(rows: KeyedRows, keyCount: number, values?: readonly Float64Array[]): this {
    this.starts = this.#room.starts.first(keyCount + 2).fill(0);
    this.order = rows.order ? this.#follow(rows.keys, rows.order, values) : this.#findOrder(rows, values);
    this.times = gatherNumbers(rows.times, this.order, this.#room.times.resize(rows.keys.length));
    return this;
  }

  #follow(keys: Int32Array, given: Int32Array, values?: readonly Float64Array[]): Int32Array {
    const { starts } = this;
    const order = this.#room.order.first(given.length);
    let count = 0;
    for (let at = 0; at < given.length; at++) {
      if (values && !hasValue(values, given[at])) continue;
      order[count++] = given[at];
      starts[keys[given[at]] + 1]++;
    }
    for (let key = 1; key < starts.length; key++) starts[key] += starts[key - 1];
    return order.subarray(0, count);
  }

  #findOrder({ keys, times }: KeyedRows, values?: readonly Float64Array[]): Int32Array {
    const { starts } = this;
    const own = this.#room.times.resize(keys.length);
    const byTime = this.#room.byTime.first(keys.length);
    let count = 0;
    let isSorted = true;
    for (let row = 0; row < keys.length; row++) {
      if (keys[row] < 0 || Number.isNaN(times[row]) || (values && !hasValue(values, row))) continue;
      // −0 becomes 0, with which it is tied.
      own[count] = times[row] + 0;
      if (count > 0 && own[count] < own[count - 1]) isSorted = false;
      byTime[count++] = row;
      starts[keys[row] + 2]++;
    }
    if (!isSorted) sorter.sort(own.subarray(0, count), byTime.subarray(0, count));
    for (let key = 2; key < starts.length; key++) starts[key] += starts[key - 1];
    const order = this.#room.order.first(count);
    for (let at = 0; at < count; at++) order[starts[keys[byTime[at]] + 1]++] = byTime[at];
    return order;
  }
}

const sorter = new RadixSorter();

function hasValue(values: readonly Float64Array[], row: number): boolean {
  for (let column = 0; column < values.length; column++) if (!Number.isNaN(values[column][row])) return true;
  return false;
}

/** Which of a window's results go to which places among a row's. */
interface Read {
  readonly slider: SlidingWindow;
  readonly kernel?: WindowKernel;
  readonly values: Floats;
  readonly fields: readonly number[];
  readonly places: readonly number[];
}

export class Sweeper {
  readonly #spec: StateSpec;
  readonly #width: number;
  readonly #timeline: Timeline;
  readonly #reads: readonly Read[];
  readonly #events = new SortedRows();
  readonly #readers = new SortedRows();
  readonly #values: readonly Floats[];

  constructor(spec: StateSpec, outputs: readonly Output[]) {
    this.#spec = spec;
    this.#width = outputs.length;
    this.#timeline = new Timeline(spec);
    this.#values = spec.coded.map(() => new Floats());
    this.#reads = this.#timeline.sliders.flatMap((slider, aggregation) => {
      const places = [...outputs.keys()].filter((place) => outputs[place].aggregation === aggregation);
      const own = spec.aggregations[aggregation];
      const fields = places.map((place) => outputs[place].field);
      return places.length === 0
        ? []
        : [{ slider, kernel: kernelFor(own), values: this.#timeline.columns[own.column], places, fields }];
    });
  }

  run({ keyCount, state, events: given, readers: asking, results, horizon }: Sweep): AggregateState | undefined {
    const timeline = this.#timeline;
    const events = this.#events.sort(given, keyCount, given.values);
    const isSame =
      asking.keys === given.keys && asking.times === given.times && events.order.length === given.keys.length;
    const readers = isSame || this.#width === 0 ? events : this.#readers.sort(asking, keyCount);
    const values = given.values.map((column, place) =>
      gatherNumbers(column, events.order, this.#values[place].resize(events.order.length)),
    );
    const hasTies = this.#spec.aggregations[0].window.ties && this.#width > 0;
    const writer = horizon === undefined ? undefined : stateWriter(this.#spec);
    for (let key = 0; key < keyCount; key++) {
      const from = readers.starts[key];
      const to = readers.starts[key + 1];
      if (hasTies) this.#countEarlier(state, key, readers, given, results);
      if (!writer && (hasTies || from === to)) continue;
      // A read never sees its own time or later, so all the events can go in first.
      timeline.load(state, key).merge(events.times, values, events.starts[key], events.starts[key + 1]);
      if (!hasTies) for (const read of this.#reads) this.#read(read, readers, from, to, results);
      if (writer) timeline.store(writer, horizon as number);
    }
    return writer && trimmed(finishState(writer, horizon as number));
  }

  #read(
    { slider, kernel, values, fields, places }: Read,
    { order, times }: SortedRows,
    from: number,
    to: number,
    results: Float64Array,
  ): void {
    const width = this.#width;
    if (kernel && from < to) {
      const found = kernel(this.#timeline.times, values, times, from, to);
      const stride = slider.results.length;
      for (let output = 0; output < fields.length; output++)
        for (let at = from, own = fields[output], place = places[output]; at < to; at++, own += stride)
          results[order[at] * width + place] = found[own];
      return;
    }
    for (let at = from; at < to; at++) {
      slider.read(times[at]);
      for (let output = 0; output < fields.length; output++)
        results[order[at] * width + places[output]] = slider.results[fields[output]];
    }
  }

  /** A count with ties is that of the state, and of the events that come before the reader. */
  #countEarlier(
    state: AggregateState,
    key: number,
    { order, starts }: SortedRows,
    { values }: Events,
    results: Float64Array,
  ): void {
    const [slider] = this.#timeline.sliders;
    const isKnown = state.times.ends.length > 0;
    if (isKnown) this.#timeline.load(state, key).sliders[0].read(AFTER_ALL);
    let count = isKnown ? slider.results[0] : 0;
    for (let at = starts[key]; at < starts[key + 1]; at++) {
      for (let output = 0; output < this.#width; output++) results[order[at] * this.#width + output] = count;
      if (hasValue(values, order[at])) count++;
    }
  }
}
