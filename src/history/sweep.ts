// Rows in time order go in; each row's history features come out, and the ledgers move on. While the accounts work on
// one slab, the caller takes the results of the slab before and fills it with the next rows.

import { Floats } from "../base/floats.ts";
import type { Opening, Slab } from "./account.ts";
import { type Crew, otherThreads, ownThread } from "./crew.ts";
import type { Ledger } from "./ledger.ts";

/** Some rows, by column, as in a `Slab`. */
export interface Rows {
  readonly times: Float64Array;
  readonly readers: Float64Array;
  /** For each account: its keys, then each column of values. */
  readonly accounts: readonly (readonly Float64Array[])[];
}

interface SweepOptions {
  /** The latest time at which a row is read. Events may be later, if that is when they become known. */
  readonly until: number;
  readonly threads: number;
  readonly leastRows?: number;
}

/** A slab of inputs and results is about 64 MB, until the ledgers are large. */
const SLAB_NUMBERS = 1 << 23;
/** Each slab copies the ledgers and rebuilds their windows, so it grows with them. But a row on its way takes some fifteen times an entry's memory. */
const ENTRIES_PER_ROW = 16;

export class Sweep {
  /** Each account's ledger, once `run` has ended. */
  ledgers: readonly Ledger[] = [];
  readonly #openings: readonly Opening[];
  readonly #options: SweepOptions;

  constructor(openings: readonly Opening[], options: SweepOptions) {
    this.#openings = openings;
    this.#options = options;
  }

  /** Gives, for each batch of rows in turn, every account's outputs as columns, valid until the next is asked for. */
  async *run(source: AsyncIterable<Rows>): AsyncGenerator<Float64Array[]> {
    const columns = this.#openings.reduce((sum, { spec, outputs }) => sum + 1 + spec.coded.length + outputs.length, 2);
    const { until, threads, leastRows = Math.min(SLAB_NUMBERS / columns, 500_000) } = this.#options;
    let [filling, working] = [new Tray(this.#openings), new Tray(this.#openings)];
    let crew: Crew | undefined;
    let carried: Promise<number[]> = Promise.resolve([]);
    let wanted = leastRows;
    let lastTime = Number.NEGATIVE_INFINITY;

    async function* turn(keepers: Crew): AsyncGenerator<Float64Array[]> {
      wanted = Math.max(leastRows, ...(await carried).map((size) => size / ENTRIES_PER_ROW));
      [filling, working] = [working, filling];
      carried = keepers.advance(working.slabs(Math.min(lastTime, until)));
      // A failure is met at the next turn, and must not count as unhandled before it.
      carried.catch(() => {});
      yield* filling.empty();
    }

    try {
      for await (const rows of source) {
        lastTime = rows.times.findLast((time) => !Number.isNaN(time)) ?? lastTime;
        if (filling.take(rows) < wanted) continue;
        crew ??= threads > 1 ? otherThreads(this.#openings, threads) : ownThread(this.#openings);
        yield* turn(crew);
      }
      // A table of one slab is done before a thread could start.
      crew ??= ownThread(this.#openings);
      yield* turn(crew);
      await carried;
      this.ledgers = await crew.ledgers();
    } finally {
      await crew?.dismiss();
    }
    yield* working.empty();
  }
}

/** One slab's rows and results, for every account, in memory that threads share. */
class Tray {
  readonly #times = new Floats(SharedArrayBuffer);
  readonly #readers = new Floats(SharedArrayBuffer);
  readonly #inputs: readonly Floats[][];
  readonly #results: readonly Floats[][];
  /** Where each batch ends. */
  readonly #ends: number[] = [];

  constructor(openings: readonly Opening[]) {
    const columns = (length: number) => Array.from({ length }, () => new Floats(SharedArrayBuffer));
    this.#inputs = openings.map(({ spec }) => columns(1 + spec.coded.length));
    this.#results = openings.map(({ outputs }) => columns(outputs.length));
  }

  /** Gives the number of rows that it now holds. */
  take({ times, readers, accounts }: Rows): number {
    const from = this.#ends.at(-1) ?? 0;
    const given = [times, readers, ...accounts.flat()];
    for (const [place, column] of [this.#times, this.#readers, ...this.#inputs.flat()].entries())
      column.resize(from + times.length).set(given[place], from);
    this.#ends.push(from + times.length);
    return from + times.length;
  }

  slabs(horizon: number): Slab[] {
    const length = this.#ends.at(-1) ?? 0;
    const whole = (column: Floats) => column.resize(length).subarray(0, length);
    return this.#inputs.map(([keys, ...values], account) => ({
      times: whole(this.#times),
      readers: whole(this.#readers),
      keys: whole(keys),
      values: values.map(whole),
      results: this.#results[account].map(whole),
      horizon,
    }));
  }

  *empty(): Generator<Float64Array[]> {
    let from = 0;
    for (const to of this.#ends.splice(0)) {
      yield this.#results.flat().map(({ data }) => data.subarray(from, to));
      from = to;
    }
  }
}
