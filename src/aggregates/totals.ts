// Aggregates over all time, for a reader who never asks about the past. Each key is then one row of an array, with its
// packed states side by side, and no event is kept.

import { Dictionary } from "../base/dictionary.ts";
import { Floats, Ints } from "../base/floats.ts";
import type { SavedBy } from "../base/restorable.ts";
import { aggregateOf } from "./aggregation.ts";
import type { Aggregate } from "./functions/aggregate.ts";
import type { LiveHistory } from "./online.ts";
import { codedValues } from "./online.ts";
import type { Snapshot, StateSpec } from "./state.ts";
import type { Output } from "./sweeper.ts";
import { Timeline } from "./timeline.ts";

export const canBeTotals = ({ aggregations }: StateSpec): boolean =>
  aggregations.every(
    ({ aggregate, window }) => window.length === undefined && window.offset === 0 && aggregateOf(aggregate).refill,
  );

interface Total {
  readonly aggregate: Required<Pick<Aggregate<unknown>, "refill">> & Aggregate<unknown>;
  /** Where it is in a row, and the state that it is read into. */
  readonly start: number;
  readonly state: unknown;
  readonly results: Float64Array;
}

/** The row of every key that has no events. */
const EMPTY_ROW = 0;

export class RunningTotals implements LiveHistory {
  readonly #spec: StateSpec;
  readonly #base: Snapshot;
  readonly #totals: readonly Total[];
  #keys: Dictionary;
  #texts: readonly Dictionary[];
  readonly #timeline: Timeline;
  /** A key gets its row when it is first read or added to. */
  readonly #rows = new Floats();
  readonly #rowOf = new Ints();
  readonly #width: number;
  readonly #event = { value: new Float64Array(1), time: new Float64Array(1) };

  constructor(spec: StateSpec, snapshot: Snapshot) {
    this.#spec = spec;
    this.#base = snapshot;
    this.#keys = new Dictionary(snapshot.keys);
    this.#texts = snapshot.texts.map((texts) => new Dictionary(texts));
    this.#timeline = new Timeline(spec);
    this.#totals = spec.aggregations.map((aggregation) => {
      const aggregate = aggregateOf(aggregation.aggregate) as Total["aggregate"];
      const start = this.#rows.length;
      for (const number of aggregate.pack(aggregate.empty())) this.#rows.push(number);
      return { aggregate, start, state: aggregate.empty(), results: new Float64Array(aggregate.width) };
    });
    this.#width = this.#rows.length;
  }

  get horizon(): number {
    return this.#base.state.horizon;
  }

  /** It never changes once it is not 0. */
  rowOf(key: string): number {
    const code = this.#keys.find(key);
    return code === undefined ? EMPTY_ROW : this.#open(code);
  }

  read(key: string, at: number, aggregation: number): Float64Array {
    const { aggregate, start, state, results } = this.#totals[aggregation];
    const from = this.rowOf(key) * this.#width + start;
    aggregate.read(aggregate.refill(state, this.#rows.data, from), at, results);
    return results;
  }

  /** Fills `out` with one result of each of the rows. A row below 0 gives null. */
  readRows(rows: Int32Array, ats: Float64Array, { aggregation, field }: Output, out: Float64Array): Float64Array {
    const { aggregate, start, state, results } = this.#totals[aggregation];
    const { data } = this.#rows;
    const width = this.#width;
    for (let at = 0; at < rows.length; at++) {
      aggregate.read(aggregate.refill(state, data, Math.max(rows[at], EMPTY_ROW) * width + start), ats[at], results);
      out[at] = rows[at] < 0 ? Number.NaN : results[field];
    }
    return out;
  }

  textOf(column: number, code: number): string {
    return this.#texts[column].texts[code];
  }

  add(key: string, time: number, values: readonly (string | number | null)[]): void {
    const numbers = codedValues(values, this.#texts);
    const first = this.#open(this.#keys.add(key)) * this.#width;
    const event = this.#event;
    event.time[0] = time;
    for (const [aggregation, { aggregate, start, state }] of this.#totals.entries()) {
      event.value[0] = numbers[this.#spec.aggregations[aggregation].column];
      aggregate.add(aggregate.refill(state, this.#rows.data, first + start), event.value, 0, 1, event.time);
      this.#rows.data.set(aggregate.pack(state), first + start);
    }
  }

  /** It keeps no events. */
  compact(): number {
    return 0;
  }

  save() {
    return {
      keys: this.#keys.texts,
      texts: this.#texts.map(({ texts }) => texts),
      rows: this.#rows.view(),
      rowOf: this.#rowOf.data,
    };
  }

  restore({ keys, texts, rows, rowOf }: SavedBy<RunningTotals>): void {
    this.#keys = new Dictionary(keys);
    this.#texts = texts.map((own) => new Dictionary(own));
    this.#rows.resize(rows.length).set(rows);
    this.#rowOf.data = rowOf.slice();
  }

  #open(code: number): number {
    const rowOf = this.#rowOf.atLeast(code + 1);
    if (rowOf[code] !== EMPTY_ROW) return rowOf[code];
    rowOf[code] = this.#rows.length / this.#width;
    for (const slider of this.#timeline.load(this.#base.state, code).sliders)
      for (const number of slider.total()) this.#rows.push(number);
    return rowOf[code];
  }
}
