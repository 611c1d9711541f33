// One ledger on its way through a sweep.
//
// Following time would jump to another key's state on every row. So rows come a slab at a time, and within a slab go
// key by key: one timeline stays in the processor's cache, and between slabs all state lies in flat arrays. Every
// array is used again for the next slab, since fresh memory costs more than the arithmetic does.

import { Floats } from "../base/floats.ts";
import { clearWriter, finishLedger, type Ledger, type LedgerSpec, type LedgerWriter, ledgerWriter } from "./ledger.ts";
import { Timeline } from "./timeline.ts";

/** What an account starts from, as data that can be sent to a thread. */
export interface Opening {
  readonly spec: LedgerSpec;
  readonly ledger: Ledger;
  /** Which numbers to give for each row, of those that the folds give. */
  readonly outputs: readonly { readonly fold: number; readonly field: number }[];
}

/** Rows in time order, by column. NaN is null. */
export interface Slab {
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

export class Account {
  ledger: Ledger;
  readonly #outputs: Opening["outputs"];
  readonly #timeline: Timeline;
  /** The ledger is read from one while the other is written. */
  readonly #writers: LedgerWriter[];
  /** In key order, row after row: the time, the reader and the values; and the results. */
  readonly #rows = new Floats();
  readonly #results = new Floats();
  /** Each row's place in key order, or -1 if it is not read. */
  readonly #places = new Floats();

  constructor({ spec, ledger, outputs }: Opening) {
    this.ledger = ledger;
    this.#outputs = outputs;
    this.#timeline = new Timeline(spec);
    this.#writers = [ledgerWriter(spec), ledgerWriter(spec)];
  }

  /** Gives the number of keys and events that the ledger now carries. */
  advance(slab: Slab): number {
    const ends = this.#sortByKey(slab);
    this.#fold(slab, ends);
    this.#scatter(slab.results, slab.times.length);
    return this.ledger.times.ends.length + this.ledger.times.data.length;
  }

  /** A counting sort, which keeps each key's rows in time order. Gives where each key's rows end. */
  #sortByKey({ times, keys, values, readers }: Slab): Int32Array {
    const places = this.#places.resize(keys.length);
    let count = this.ledger.times.ends.length;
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

  #fold(slab: Slab, ends: Int32Array): void {
    const [timeline, outputs, rows, stride] = [this.#timeline, this.#outputs, this.#rows.data, 2 + slab.values.length];
    const width = outputs.length;
    const results = this.#results.resize(slab.times.length * width);
    const reads = timeline.sliders.flatMap((slider, fold) => {
      const columns = [...outputs.keys()].filter((column) => outputs[column].fold === fold);
      return columns.length === 0 ? [] : [{ slider, columns, fields: columns.map((column) => outputs[column].field) }];
    });
    const writer = clearWriter(this.#writers.reverse()[0]);
    const horizon = Math.max(slab.horizon, this.ledger.horizon);

    for (let key = 0, from = 0; key < ends.length; from = ends[key++]) {
      const to = ends[key];
      timeline.load(this.ledger, key);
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
    this.ledger = finishLedger(writer, horizon);
  }

  #scatter(columns: readonly Float64Array[], length: number): void {
    const [places, results, width] = [this.#places.data, this.#results.data, columns.length];
    for (let row = 0; row < length; row++) {
      const from = places[row] * width;
      for (let output = 0; output < width; output++)
        columns[output][row] = from < 0 ? Number.NaN : results[from + output];
    }
  }
}
