// Rows in time order go in; each row's history features come out, and the states move on. While the aggregators work on
// one chunk, the caller takes the results of the chunk before and fills it with the next rows.

import { Floats } from "../../base/floats.ts";
import type { AggregateState } from "../state.ts";
import type { Chunk, SweepStart } from "./chunk.ts";
import { type Aggregators, otherThreads, ownThread } from "./threads.ts";

/** Some rows, by column, as in a `Chunk`. */
export interface Rows {
  readonly times: Float64Array;
  readonly readers: Float64Array;
  /** For each aggregator: its keys, then each column of values. */
  readonly aggregators: readonly (readonly Float64Array[])[];
}

interface SweepOptions {
  /** The latest time at which a row is read. Events may be later, if that is when they become known. */
  readonly until: number;
  readonly threads: number;
  readonly leastRows?: number;
}

/** A chunk of inputs and results is about 64 MB, until the states are large. */
const CHUNK_NUMBERS = 1 << 23;
/** Each chunk copies the states and rebuilds their windows, so it grows with them. But a row on its way takes some fifteen times an entry's memory. */
const ENTRIES_PER_ROW = 16;

export class Sweep {
  /** Each aggregator's state, once `run` has ended. */
  states: readonly AggregateState[] = [];
  readonly #starts: readonly SweepStart[];
  readonly #options: SweepOptions;

  constructor(starts: readonly SweepStart[], options: SweepOptions) {
    this.#starts = starts;
    this.#options = options;
  }

  /** Gives, for each batch of rows in turn, every aggregator's outputs as columns, valid until the next is asked for. */
  async *run(source: AsyncIterable<Rows>): AsyncGenerator<Float64Array[]> {
    const columns = this.#starts.reduce((sum, { spec, outputs }) => sum + 1 + spec.coded.length + outputs.length, 2);
    const { until, threads, leastRows = Math.min(CHUNK_NUMBERS / columns, 500_000) } = this.#options;
    let filling = new ChunkBuffer(this.#starts);
    let working = new ChunkBuffer(this.#starts);
    let running: Aggregators | undefined;
    let carried = Promise.resolve<number[]>([]);
    let wanted = leastRows;
    let lastTime = Number.NEGATIVE_INFINITY;

    async function* turn(aggregators: Aggregators): AsyncGenerator<Float64Array[]> {
      wanted = Math.max(leastRows, ...(await carried).map((size) => size / ENTRIES_PER_ROW));
      [filling, working] = [working, filling];
      carried = Promise.resolve(aggregators.advance(working.chunks(Math.min(lastTime, until))));
      // A failure is met at the next turn, and must not count as unhandled before it.
      carried.catch(() => {});
      yield* filling.empty();
    }

    try {
      for await (const rows of source) {
        lastTime = rows.times.findLast((time) => !Number.isNaN(time)) ?? lastTime;
        if (filling.take(rows) < wanted) continue;
        running ??= threads > 1 ? otherThreads(this.#starts, threads) : ownThread(this.#starts);
        yield* turn(running);
      }
      // A table of one chunk is done before a thread could start.
      running ??= ownThread(this.#starts);
      yield* turn(running);
      await carried;
      this.states = await running.states();
    } finally {
      await running?.close?.();
    }
    yield* working.empty();
  }
}

/** One chunk's rows and results, for every aggregator, in memory that threads share. */
class ChunkBuffer {
  readonly #times = new Floats(SharedArrayBuffer);
  readonly #readers = new Floats(SharedArrayBuffer);
  readonly #inputs: readonly Floats[][];
  readonly #results: readonly Floats[][];
  /** Where each batch ends. */
  readonly #ends: number[] = [];

  constructor(starts: readonly SweepStart[]) {
    const columns = (length: number) => Array.from({ length }, () => new Floats(SharedArrayBuffer));
    this.#inputs = starts.map(({ spec }) => columns(1 + spec.coded.length));
    this.#results = starts.map(({ outputs }) => columns(outputs.length));
  }

  /** Gives the number of rows that it now holds. */
  take({ times, readers, aggregators }: Rows): number {
    const from = this.#ends.at(-1) ?? 0;
    const given = [times, readers, ...aggregators.flat()];
    for (const [place, column] of [this.#times, this.#readers, ...this.#inputs.flat()].entries())
      column.resize(from + times.length).set(given[place], from);
    this.#ends.push(from + times.length);
    return from + times.length;
  }

  chunks(horizon: number): Chunk[] {
    const length = this.#ends.at(-1) ?? 0;
    const whole = (column: Floats) => column.resize(length).subarray(0, length);
    return this.#inputs.map(([keys, ...values], aggregator) => ({
      times: whole(this.#times),
      readers: whole(this.#readers),
      keys: whole(keys),
      values: values.map(whole),
      results: this.#results[aggregator].map(whole),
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
