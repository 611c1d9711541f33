// One aggregation, as SQL. Its rows are events, parts of the tiles that it starts from, and readers, who ask at a time:
//
//   k, t, seq   the key, the time (a tile's start), and what breaks ties
//   reader      the asking row's ordinal, or null
//   v           an event's or a tile's value for this aggregation, or null
//   s(0), …     the other numbers of a tile of this aggregation, or null
//
// An engine's sliding frames take time quadratic in a key's rows, so every frame here only grows.

import type { Window } from "../aggregation.ts";

export const double = (value: number): string => value.toExponential();

export class Frame {
  readonly window: Window;
  /** Its value's column, which also starts the names of those that it adds. */
  readonly v: string;
  readonly #aggregation: number;

  constructor(aggregation: number, window: Window) {
    this.#aggregation = aggregation;
    this.window = window;
    this.v = `f${aggregation}`;
  }

  s(place: number): string {
    return `CASE WHEN aggregation = ${this.#aggregation} THEN s${place} END`;
  }

  /** A reader's window is from `start` up to `end`. */
  get end(): string {
    return `(t - ${double(this.window.offset)})`;
  }

  get start(): string | undefined {
    const { length } = this.window;
    return length === undefined ? undefined : this.stepped(`${this.end} - ${double(length)}`);
  }

  stepped(time: string): string {
    const { step } = this.window;
    return step ? `(floor((${time}) / ${double(step)}) * ${double(step)})` : `(${time})`;
  }

  either(event: string, reader: string): string {
    return `CASE WHEN reader IS NULL THEN ${event} ELSE ${reader} END`;
  }

  /** Times are whole milliseconds, so half of one puts a reader just before the events at `bound`. */
  order(event = "t", bound = this.end): string {
    return this.window.ties ? "t, seq, reader IS NULL" : this.either(event, `${bound} - 5e-1`);
  }
}

export const over = (partition: string, order: string): string =>
  `OVER (PARTITION BY ${partition} ORDER BY ${order} ROWS UNBOUNDED PRECEDING)`;

/** One row of a tile: its time, if that is not the tile's start, a value, and other numbers. */
export interface Part {
  readonly t?: number;
  readonly v?: number;
  readonly s: readonly number[];
}

/** The SQL twin of an `Aggregate`. */
export interface SqlAggregate {
  /** The columns to add, in layers that may each use those before, and then the SQL of each of the fields. */
  read(
    frame: Frame,
    fields: readonly number[],
  ): { layers: readonly (readonly string[])[]; field(place: number): string };
  /** From rows (k, start, t, seq, v, s0, …) to the few that make each tile, as SQL for `seq`, `v` and each `s`. */
  reduce(rows: string): { from: string; seq?: string; v?: string; s: readonly string[] };
  /** Between those and the aggregate's packed state. */
  parts(packed: readonly number[]): Part[];
  pack(parts: readonly Part[]): number[];
}
