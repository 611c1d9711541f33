// Rows in time order go in; each row's history features come out, and the ledgers move on.
//
// Following time would jump to another key's state on every row. So rows are taken a slab at a time, and within a
// slab key by key: one timeline stays in the processor's cache, and between slabs all state lies in flat arrays.

import { Floats } from "../base/floats.ts";
import { finishLedger, type Ledger, type LedgerSpec, ledgerWriter } from "./ledger.ts";
import { Timeline } from "./timeline.ts";

/** One of the numbers that a fold gives. */
export interface Output {
  readonly fold: number;
  readonly field: number;
}

export interface Account {
  readonly spec: LedgerSpec;
  readonly outputs: readonly Output[];
  /** Replaced after each slab. */
  ledger: Ledger;
}

/** Rows, by column. NaN is null. A row with no time or key is passed over, and one with no ordinal is only an event. */
export interface Rows {
  readonly ordinals: Float64Array;
  readonly times: Float64Array;
  /** For each account: its keys, then each column of values. */
  readonly accounts: readonly (readonly Float64Array[])[];
}

const SLAB_ROWS = 1 << 19;
const BATCH_ROWS = 1 << 13;

export class Sweep {
  readonly #accounts: readonly Account[];
  readonly #until: number;
  readonly #leastRows: number;
  readonly #ordinals = new Floats();
  /** For each account, row after row: the key, the time, the ordinal and the values. */
  readonly #inputs: readonly Floats[];
  /** Row after row, every account's outputs. */
  readonly #outputs = new Floats();
  readonly #width: number;
  #lastTime = Number.NEGATIVE_INFINITY;

  /** `until` is the latest time at which a row is read. Events may be later, if that is when they become known. */
  constructor(accounts: readonly Account[], until: number, leastRows = SLAB_ROWS) {
    this.#accounts = accounts;
    this.#until = until;
    this.#leastRows = leastRows;
    this.#inputs = accounts.map(() => new Floats());
    this.#width = accounts.reduce((sum, { outputs }) => sum + outputs.length, 0);
  }

  /** Gives batches of columns for the rows that have an ordinal: the ordinals, then every account's outputs. */
  async *run(source: AsyncIterable<Rows>): AsyncGenerator<Float64Array[]> {
    for await (const rows of source) {
      this.#take(rows);
      // Each slab copies the ledgers and rebuilds their windows, which pays only if it is about as large as they are.
      const carried = Math.max(
        ...this.#accounts.map(({ ledger }) => ledger.times.data.length + ledger.times.ends.length),
      );
      if (this.#ordinals.length >= Math.max(this.#leastRows, carried / 3)) yield* this.#flush();
    }
    yield* this.#flush();
  }

  #take({ ordinals, times, accounts }: Rows): void {
    this.#ordinals.append(ordinals, 0, ordinals.length);
    this.#lastTime = times.findLast((time) => !Number.isNaN(time)) ?? this.#lastTime;
    accounts.forEach(([keys, ...values], account) => {
      const input = this.#inputs[account];
      input.reserve(keys.length * (3 + values.length));
      const { data } = input;
      let at = input.length;
      for (let row = 0; row < keys.length; row++) {
        data[at++] = Number.isNaN(times[row] + keys[row]) ? -1 : keys[row];
        data[at++] = times[row];
        data[at++] = ordinals[row];
        for (let column = 0; column < values.length; column++) data[at++] = values[column][row];
      }
      input.length = at;
    });
  }

  *#flush(): Generator<Float64Array[]> {
    const rows = this.#ordinals.length;
    const width = this.#width;
    this.#outputs.reserve(rows * width);
    const outputs = this.#outputs.data.fill(Number.NaN, 0, rows * width);
    let first = 0;
    for (const [place, account] of this.#accounts.entries()) {
      const horizon = Math.max(account.ledger.horizon, Math.min(this.#lastTime, this.#until));
      account.ledger = advance(account, this.#inputs[place].view(), horizon, outputs.subarray(first), width);
      this.#inputs[place].length = 0;
      first += account.outputs.length;
    }
    this.#ordinals.length = 0;
    for (let from = 0; from < rows && width > 0; from += BATCH_ROWS) {
      yield toColumns(this.#ordinals.data, outputs, width, from, Math.min(from + BATCH_ROWS, rows));
    }
  }
}

/** Takes one account through a slab. Row r's outputs go into `out` from r × width on. */
function advance(
  { spec, outputs, ledger }: Account,
  input: Float64Array,
  horizon: number,
  out: Float64Array,
  width: number,
): Ledger {
  const stride = 3 + spec.coded.length;
  const { order, ends } = rowsByKey(input, stride, ledger.times.ends.length);
  const timeline = new Timeline(spec);
  const sliders = [...new Set(outputs.map(({ fold }) => timeline.sliders[fold]))];
  const results = outputs.map(({ fold }) => timeline.sliders[fold].results);
  const fields = outputs.map(({ field }) => field);
  const writer = ledgerWriter(spec);

  for (let key = 0, place = 0; key < ends.length; key++) {
    timeline.load(ledger, key);
    for (; place < ends[key]; place++) {
      const row = order[place];
      const time = input[row * stride + 1];
      if (!Number.isNaN(input[row * stride + 2])) {
        for (let slider = 0; slider < sliders.length; slider++) sliders[slider].read(time);
        for (let output = 0; output < fields.length; output++)
          out[row * width + output] = results[output][fields[output]];
      }
      timeline.add(time, input, row * stride + 3);
    }
    timeline.store(writer, horizon);
  }
  return finishLedger(writer, horizon);
}

/** A counting sort, which keeps each key's rows in time order. */
function rowsByKey(input: Float64Array, stride: number, knownKeys: number): { order: Int32Array; ends: Int32Array } {
  let keys = knownKeys;
  for (let at = 0; at < input.length; at += stride) if (input[at] >= keys) keys = input[at] + 1;
  const next = new Int32Array(keys + 1);
  for (let at = 0; at < input.length; at += stride) if (input[at] >= 0) next[input[at] + 1]++;
  for (let key = 0; key < keys; key++) next[key + 1] += next[key];
  const order = new Int32Array(next[keys]);
  for (let at = 0, row = 0; at < input.length; at += stride, row++) if (input[at] >= 0) order[next[input[at]]++] = row;
  return { order, ends: next.subarray(0, keys) };
}

function toColumns(
  ordinals: Float64Array,
  outputs: Float64Array,
  width: number,
  from: number,
  to: number,
): Float64Array[] {
  const columns = Array.from({ length: 1 + width }, () => new Float64Array(to - from));
  let length = 0;
  for (let row = from; row < to; row++) {
    if (Number.isNaN(ordinals[row])) continue;
    columns[0][length] = ordinals[row];
    for (let output = 0; output < width; output++) columns[1 + output][length] = outputs[row * width + output];
    length++;
  }
  return columns.map((column) => column.subarray(0, length));
}
