import { Dictionary } from "../base/dictionary.ts";
import type { Restorable } from "../base/restorable.ts";
import { dropLastIfEmpty, finishState, type Snapshot, type StateSpec, stateWriter, trimmed } from "./state.ts";
import { Timeline } from "./timeline.ts";

/** A state that takes single events, and answers single reads from its horizon on. */
export interface LiveHistory extends Restorable {
  readonly horizon: number;
  /** The aggregation's results, valid until the next read. */
  read(key: string, at: number, aggregation: number): Float64Array;
  textOf(column: number, code: number): string;
  add(key: string, time: number, values: readonly (string | number | null)[]): void;
  /** Moves the horizon on, and folds the events that no later read needs singly. Gives how many keys and events are left. */
  compact(horizon: number): number;
}

export const codedValues = (values: readonly (string | number | null)[], texts: readonly Dictionary[]): number[] =>
  values.map((value, column) => (typeof value === "string" ? texts[column].add(value) : (value ?? Number.NaN)));

/** A timeline takes kilobytes, so only a key with this many events has its own. Any other is folded afresh when it is read. */
const BUSY_EVENTS = 32;

/** A snapshot that answers single reads from its horizon on, and takes single events of any time, in any order. */
export class OnlineState implements LiveHistory {
  readonly #spec: StateSpec;
  #base!: Snapshot;
  #keys!: Dictionary;
  #texts!: readonly Dictionary[];
  /** By key: a timeline of its own, or else the events that came after the snapshot, each a time and its values. */
  #newer!: (Timeline | number[] | undefined)[];
  #spare!: Timeline;
  /** A row reads several aggregations of one key in turn, and is then often observed. */
  #lastKey: string | undefined;
  #last!: Timeline;
  #changed = false;

  constructor(spec: StateSpec, snapshot: Snapshot) {
    this.#spec = spec;
    this.restore(snapshot);
  }

  restore(snapshot: Snapshot): void {
    this.#base = snapshot;
    this.#keys = new Dictionary(snapshot.keys);
    this.#texts = snapshot.texts.map((texts) => new Dictionary(texts));
    this.#newer = snapshot.keys.map(() => undefined);
    this.#spare = this.#last = new Timeline(this.#spec);
    this.#lastKey = undefined;
    this.#changed = false;
  }

  get horizon(): number {
    return this.#base.state.horizon;
  }

  read(key: string, at: number, aggregation: number): Float64Array {
    const slider = this.#timeline(key).sliders[aggregation];
    slider.read(at);
    return slider.results;
  }

  textOf(column: number, code: number): string {
    return this.#texts[column].texts[code];
  }

  add(key: string, time: number, values: readonly (string | number | null)[]): void {
    const numbers = codedValues(values, this.#texts);
    const timeline = this.#timeline(key);
    timeline.add(time, numbers);
    this.#changed = true;
    if (timeline !== this.#spare) return;
    const code = this.#keys.add(key);
    this.#newer[code] ??= [];
    (this.#newer[code] as number[]).push(time, ...numbers);
  }

  /** With the new events, and the same horizon. */
  snapshot(): Snapshot {
    return this.#changed ? this.#storedAt(this.horizon) : this.#base;
  }

  save(): Snapshot {
    return this.snapshot();
  }

  compact(horizon: number): number {
    this.restore(horizon > this.horizon ? this.#storedAt(horizon) : this.snapshot());
    return this.#base.keys.length + this.#base.state.times.data.length;
  }

  /** Without the keys of which nothing is left. */
  #storedAt(horizon: number): Snapshot {
    const writer = stateWriter(this.#spec);
    const other = new Timeline(this.#spec);
    const keys = this.#keys.texts.filter((_, code) => {
      this.#open(code, other).store(writer, horizon);
      return !dropLastIfEmpty(writer);
    });
    return {
      ...this.#base,
      state: trimmed(finishState(writer, horizon)),
      keys,
      texts: this.#texts.map(({ texts }) => [...texts]),
    };
  }

  #timeline(key: string): Timeline {
    if (key === this.#lastKey) return this.#last;
    const code = this.#keys.find(key) ?? -1;
    this.#lastKey = key;
    this.#last = this.#open(code, this.#spare);
    if (this.#last === this.#spare && this.#spare.length >= BUSY_EVENTS) {
      this.#newer[code] = this.#spare;
      this.#spare = new Timeline(this.#spec);
    }
    return this.#last;
  }

  /** The key's own timeline, or else `spare` filled with its events. */
  #open(code: number, spare: Timeline): Timeline {
    const newer = code < 0 ? undefined : this.#newer[code];
    if (newer instanceof Timeline) return newer;
    spare.load(this.#base.state, code);
    for (let at = 0; newer && at < newer.length; at += 1 + this.#texts.length) spare.add(newer[at], newer, at + 1);
    return spare;
  }
}
