// One state on its way through a sweep.
//
// Following time would jump to another key's state on every row. So rows come a chunk at a time, and within a chunk go
// key by key: one timeline stays in the processor's cache, and between chunks all state lies in flat arrays. Every
// array is used again for the next chunk, since fresh memory costs more than the arithmetic does.

import { Floats } from "../../base/floats.ts";
import {
  type AggregateState,
  clearWriter,
  finishState,
  type StateSpec,
  type StateWriter,
  stateWriter,
} from "../state.ts";
import { Timeline } from "../timeline.ts";

/** What an aggregator starts from, as data that can be sent to a thread. */
export interface SweepStart {
  readonly spec: StateSpec;
  readonly state: AggregateState;
  /** Which numbers to give for each row, of those that the aggregations give. */
  readonly outputs: readonly { readonly aggregation: number; readonly field: number }[];
}

/** Rows in time order, by column. NaN is null. */
export interface Chunk {
  /** A row with no time or no key is passed over. */
  readonly times: Float64Array;
  readonly keys: Float64Array;
  readonly values: readonly Float64Array[];
  /** Null for a row that is only an event. */
  readonly readers: Float64Array;
  /** To be filled: one column for each output. */
  readonly results: readonly Float64Array[];
  /** Nothing will be read before this time again. */
  readonly horizon: number;
}

export class ChunkAggregator {
  state: AggregateState;
  readonly #outputs: SweepStart["outputs"];
  readonly #timeline: Timeline;
  /** The state is read from one while the other is written. */
  readonly #writers: StateWriter[];
  /** In key order, row after row: the time, the reader and the values; and the results. */
  readonly #rows = new Floats();
  readonly #results = new Floats();
  /** Each row's place in key order, or -1 if it is not read. */
  readonly #places = new Floats();

  constructor({ spec, state, outputs }: SweepStart) {
    this.state = state;
    this.#outputs = outputs;
    this.#timeline = new Timeline(spec);
    this.#writers = [stateWriter(spec), stateWriter(spec)];
  }

  /** Gives the number of keys and events that the state now carries. */
  advance(chunk: Chunk): number {
    const ends = this.#sortByKey(chunk);
    this.#aggregation(chunk, ends);
    this.#scatter(chunk.results, chunk.times.length);
    return this.state.times.ends.length + this.state.times.data.length;
  }

  /** A counting sort, which keeps each key's rows in time order. Gives where each key's rows end. */
  #sortByKey({ times, keys, values, readers }: Chunk): Int32Array {
    const places = this.#places.resize(keys.length);
    let count = this.state.times.ends.length;
    for (let row = 0; row < keys.length; row++) {
      places[row] = Number.isNaN(times[row] + keys[row]) ? -1 : keys[row];
      if (places[row] >= count) count = places[row] + 1;
    }
    const next = new Int32Array(count + 1);
    for (let row = 0; row < keys.length; row++) if (places[row] >= 0) next[places[row] + 1]++;
    for (let key = 0; key < count; key++) next[key + 1] += next[key];
    const stride = 2 + values.length;
    const rows = this.#rows.resize(keys.length * stride);
    for (let row = 0; row < keys.length; row++) {
      if (places[row] < 0) continue;
      const place = next[places[row]]++;
      rows[place * stride] = times[row];
      rows[place * stride + 1] = readers[row];
      for (let column = 0; column < values.length; column++) rows[place * stride + 2 + column] = values[column][row];
      places[row] = Number.isNaN(readers[row]) ? -1 : place;
    }
    return next.subarray(0, count);
  }

  #aggregation(chunk: Chunk, ends: Int32Array): void {
    const timeline = this.#timeline;
    const outputs = this.#outputs;
    const rows = this.#rows.data;
    const stride = 2 + chunk.values.length;
    const width = outputs.length;
    const results = this.#results.resize(chunk.times.length * width);
    const reads = timeline.sliders.flatMap((slider, aggregation) => {
      const columns = [...outputs.keys()].filter((column) => outputs[column].aggregation === aggregation);
      return columns.length === 0 ? [] : [{ slider, columns, fields: columns.map((column) => outputs[column].field) }];
    });
    const writer = clearWriter(this.#writers.reverse()[0]);
    const horizon = Math.max(chunk.horizon, this.state.horizon);

    for (let key = 0, from = 0; key < ends.length; from = ends[key++]) {
      const to = ends[key];
      timeline.load(this.state, key);
      // A read never sees its own time or later, so all the events can go in first.
      for (let row = from; row < to; row++) timeline.add(rows[row * stride], rows, row * stride + 2);
      for (let read = 0; read < reads.length && from < to; read++) {
        const { slider, columns, fields } = reads[read];
        for (let row = from; row < to; row++) {
          if (Number.isNaN(rows[row * stride + 1])) continue;
          slider.read(rows[row * stride]);
          for (let output = 0; output < fields.length; output++)
            results[row * width + columns[output]] = slider.results[fields[output]];
        }
      }
      timeline.store(writer, horizon);
    }
    this.state = finishState(writer, horizon);
  }

  #scatter(columns: readonly Float64Array[], length: number): void {
    const places = this.#places.data;
    const results = this.#results.data;
    const width = columns.length;
    for (let row = 0; row < length; row++) {
      const from = places[row] * width;
      for (let output = 0; output < width; output++)
        columns[output][row] = from < 0 ? Number.NaN : results[from + output];
    }
  }
}
