// Rows in time order go in; each row's history features come out, and the ledgers move on.
//
// Following time would jump to another key's state on every row. So rows are taken a slab at a time, and within a
// slab key by key: one timeline stays in the processor's cache, and between slabs all state lies in flat arrays.
// Every array is used again for the next slab, since fresh memory costs more than the arithmetic does.

import { Floats } from "../base/floats.ts";
import { clearWriter, finishLedger, type Ledger, type LedgerSpec, type LedgerWriter, ledgerWriter } from "./ledger.ts";
import { Timeline } from "./timeline.ts";

/** One of the numbers that a fold gives. */
export interface Output {
  readonly fold: number;
  readonly field: number;
}

/** Some rows, by column. NaN is null. A row with no key is passed over. */
export interface Rows {
  /** Rising. A row with no time is passed over. */
  readonly times: Float64Array;
  /** Null for a row that is only an event, and gets null results. */
  readonly readers: Float64Array;
  /** For each account: its keys, then each column of values. */
  readonly accounts: readonly (readonly Float64Array[])[];
}

const SLAB_ROWS = 1 << 19;

/** One ledger on its way through a sweep. */
export class Account {
  ledger: Ledger;
  readonly #outputs: readonly Output[];
  readonly #timeline: Timeline;
  /** The ledger is read from one while the other is written. */
  readonly #writers: LedgerWriter[];
  /** The slab's keys, with -1 for none. Once it is sorted, each row's place in key order instead. */
  readonly #keys = new Floats();
  /** Row after row: the time, the reader and the values. As they came, and then in key order. */
  readonly #arrived = new Floats();
  readonly #sorted = new Floats();
  readonly #stride: number;
  /** Row after row, in key order. */
  readonly #results = new Floats();

  constructor(spec: LedgerSpec, ledger: Ledger, outputs: readonly Output[]) {
    this.ledger = ledger;
    this.#outputs = outputs;
    this.#timeline = new Timeline(spec);
    this.#writers = [ledgerWriter(spec), ledgerWriter(spec)];
    this.#stride = 2 + spec.coded.length;
  }

  take(times: Float64Array, readers: Float64Array, [keys, ...values]: readonly Float64Array[]): void {
    const stride = this.#stride;
    const first = this.#keys.length;
    const ownKeys = this.#keys.resize(first + keys.length);
    const arrived = this.#arrived.resize((first + keys.length) * stride);
    for (let row = 0; row < keys.length; row++)
      ownKeys[first + row] = Number.isNaN(times[row] + keys[row]) ? -1 : keys[row];
    [times, readers, ...values].forEach((column, part) => {
      for (let row = 0, at = first * stride + part; row < column.length; row++, at += stride) arrived[at] = column[row];
    });
  }

  advance(horizon: number): void {
    const ends = this.#sortByKey();
    const [timeline, stride, rows, width] = [this.#timeline, this.#stride, this.#sorted.data, this.#outputs.length];
    const results = this.#results.resize(this.#keys.length * width);
    const reads = timeline.sliders.flatMap((slider, fold) => {
      const places = [...this.#outputs.keys()].filter((place) => this.#outputs[place].fold === fold);
      return places.length === 0 ? [] : [{ slider, places, fields: places.map((place) => this.#outputs[place].field) }];
    });
    const writer = clearWriter(this.#writers.reverse()[0]);

    for (let key = 0, from = 0; key < ends.length; from = ends[key++]) {
      const to = ends[key];
      timeline.load(this.ledger, key);
      // A read never sees its own time or later, so all the events can go in first.
      for (let row = from; row < to; row++) timeline.add(rows[row * stride], rows, row * stride + 2);
      for (let read = 0; read < reads.length && from < to; read++) {
        const { slider, places, fields } = reads[read];
        for (let row = from; row < to; row++) {
          if (Number.isNaN(rows[row * stride + 1])) continue;
          slider.read(rows[row * stride]);
          for (let output = 0; output < fields.length; output++)
            results[row * width + places[output]] = slider.results[fields[output]];
        }
      }
      timeline.store(writer, horizon);
    }
    this.ledger = finishLedger(writer, horizon);
  }

  /** Fills each output's column for some of the slab's rows, counted as they came. */
  give(columns: readonly Float64Array[], from: number, to: number): void {
    const [places, results, width] = [this.#keys.data, this.#results.data, columns.length];
    for (let output = 0; output < width; output++) {
      const column = columns[output];
      for (let row = from; row < to; row++)
        column[row - from] = places[row] < 0 ? Number.NaN : results[places[row] * width + output];
    }
  }

  clear(): void {
    this.#keys.length = this.#arrived.length = 0;
  }

  /** A counting sort, which keeps each key's rows in time order. Gives where each key's rows end. */
  #sortByKey(): Int32Array {
    const [keys, arrived, stride] = [this.#keys.view(), this.#arrived.data, this.#stride];
    let count = this.ledger.times.ends.length;
    for (let row = 0; row < keys.length; row++) if (keys[row] >= count) count = keys[row] + 1;
    const next = new Int32Array(count + 1);
    for (let row = 0; row < keys.length; row++) if (keys[row] >= 0) next[keys[row] + 1]++;
    for (let key = 0; key < count; key++) next[key + 1] += next[key];
    const sorted = this.#sorted.resize(this.#arrived.length);
    for (let row = 0; row < keys.length; row++) {
      if (keys[row] < 0) continue;
      const place = next[keys[row]]++;
      for (let part = 0; part < stride; part++) sorted[place * stride + part] = arrived[row * stride + part];
      keys[row] = Number.isNaN(arrived[row * stride + 1]) ? -1 : place;
    }
    return next.subarray(0, count);
  }

  get width(): number {
    return this.#outputs.length;
  }
}

/**
 * Gives, for each batch of rows in turn, every account's outputs as columns, which are valid until the next is asked
 * for. `until` is the latest time at which a row is read; events may be later, if that is when they become known.
 */
export async function* sweep(
  accounts: readonly Account[],
  source: AsyncIterable<Rows>,
  until: number,
  leastRows = SLAB_ROWS,
): AsyncGenerator<Float64Array[]> {
  const columns = accounts.map(({ width }) => Array.from({ length: width }, () => new Floats()));
  const ends: number[] = [];
  let lastTime = Number.NEGATIVE_INFINITY;

  function* flush(): Generator<Float64Array[]> {
    for (const account of accounts) account.advance(Math.max(account.ledger.horizon, Math.min(lastTime, until)));
    let from = 0;
    for (const to of ends.splice(0)) {
      const length = to - from;
      const own = columns.map((some) => some.map((column) => column.resize(length).subarray(0, length)));
      for (const [place, account] of accounts.entries()) account.give(own[place], from, to);
      yield own.flat();
      from = to;
    }
    for (const account of accounts) account.clear();
  }

  for await (const { times, readers, accounts: inputs } of source) {
    for (const [place, account] of accounts.entries()) account.take(times, readers, inputs[place]);
    lastTime = times.findLast((time) => !Number.isNaN(time)) ?? lastTime;
    const rows = (ends.at(-1) ?? 0) + times.length;
    ends.push(rows);
    // Each slab copies the ledgers and rebuilds their windows, so it must not be much smaller than they are.
    const carried = Math.max(...accounts.map(({ ledger }) => ledger.times.data.length + ledger.times.ends.length));
    if (rows >= Math.max(leastRows, carried / 4)) yield* flush();
  }
  yield* flush();
}
