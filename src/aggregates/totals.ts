// Aggregates over all time, for a reader who never asks about the past. Each key is then one running state, and no event is kept.

import { Dictionary } from "../base/dictionary.ts";
import { aggregateOf } from "./aggregation.ts";
import type { Aggregate } from "./functions/aggregate.ts";
import type { LiveHistory } from "./online.ts";
import { codedValues } from "./online.ts";
import type { Snapshot, StateSpec } from "./state.ts";
import { Timeline } from "./timeline.ts";

export const coversAllTime = ({ aggregations }: StateSpec): boolean =>
  aggregations.every(({ window }) => window.length === undefined && window.offset === 0);

export class RunningTotals implements LiveHistory {
  readonly #spec: StateSpec;
  readonly #base: Snapshot;
  readonly #aggregates: readonly Aggregate<unknown>[];
  readonly #results: readonly Float64Array[];
  readonly #keys: Dictionary;
  readonly #texts: readonly Dictionary[];
  /** By key, once it has been read or added to. */
  readonly #states: (unknown[] | undefined)[];
  readonly #empty: unknown[];
  readonly #timeline: Timeline;
  readonly #event = { value: new Float64Array(1), time: new Float64Array(1) };
  /** A row reads several aggregations of one key in turn. */
  #lastKey: string | undefined;
  #last: unknown[];

  constructor(spec: StateSpec, snapshot: Snapshot) {
    this.#spec = spec;
    this.#base = snapshot;
    this.#aggregates = spec.aggregations.map(({ aggregate }) => aggregateOf(aggregate));
    this.#results = this.#aggregates.map(({ width }) => new Float64Array(width));
    this.#keys = new Dictionary(snapshot.keys);
    this.#texts = snapshot.texts.map((texts) => new Dictionary(texts));
    this.#states = snapshot.keys.map(() => undefined);
    this.#empty = this.#last = this.#aggregates.map((aggregate) => aggregate.empty());
    this.#timeline = new Timeline(spec);
  }

  get horizon(): number {
    return this.#base.state.horizon;
  }

  read(key: string, at: number, aggregation: number): Float64Array {
    if (key !== this.#lastKey) {
      const code = this.#keys.find(key);
      this.#last = code === undefined ? this.#empty : this.#statesOf(code);
      this.#lastKey = key;
    }
    this.#aggregates[aggregation].read(this.#last[aggregation], at, this.#results[aggregation]);
    return this.#results[aggregation];
  }

  textOf(column: number, code: number): string {
    return this.#texts[column].texts[code];
  }

  add(key: string, time: number, values: readonly (string | number | null)[]): void {
    const numbers = codedValues(values, this.#texts);
    const states = this.#statesOf(this.#keys.add(key));
    const event = this.#event;
    event.time[0] = time;
    for (const [aggregation, { column }] of this.#spec.aggregations.entries()) {
      event.value[0] = numbers[column];
      this.#aggregates[aggregation].add(states[aggregation], event.value, 0, 1, event.time);
    }
    this.#lastKey = undefined;
  }

  #statesOf(code: number): unknown[] {
    this.#states[code] ??= this.#timeline.load(this.#base.state, code).sliders.map((slider) => slider.takeTotal());
    return this.#states[code];
  }
}
