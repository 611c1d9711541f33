import { Floats } from "../base/floats.ts";
import type { AggregateState, StateSpec, StateWriter } from "./state.ts";
import { endOf } from "./state.ts";
import { SlidingWindow } from "./window.ts";

/** One key's events in time order, and a sliding window for each aggregation. A sweep and a live request both go through this. */
export class Timeline {
  readonly sliders: readonly SlidingWindow[];
  readonly times = new Floats();
  readonly columns: readonly Floats[];

  constructor({ coded, aggregations }: StateSpec) {
    this.columns = coded.map(() => new Floats());
    this.sliders = aggregations.map(
      (aggregation) => new SlidingWindow(aggregation, this.times, this.columns[aggregation.column]),
    );
  }

  get length(): number {
    return this.times.length;
  }

  /** Becomes the timeline of one key of a state. */
  load({ horizon, times, values, tiles }: AggregateState, key: number): this {
    const from = endOf(times.ends, key - 1);
    const to = endOf(times.ends, key);
    this.times.length = 0;
    this.times.append(times.data, from, to);
    for (let column = 0; column < values.length; column++) {
      this.columns[column].length = 0;
      this.columns[column].append(values[column], from, to);
    }
    for (let aggregation = 0; aggregation < tiles.length; aggregation++) {
      const { ends, data } = tiles[aggregation];
      this.sliders[aggregation].open(data, endOf(ends, key - 1), endOf(ends, key), horizon);
    }
    return this;
  }

  /** Adds an event, whose value in each column is in `values` from `first` on. Of equal times, the later arrival is the later. */
  add(time: number, values: ArrayLike<number>, first = 0): void {
    const times = this.times;
    const columns = this.columns;
    let informative = false;
    for (let column = 0; column < columns.length; column++) informative ||= !Number.isNaN(values[first + column]);
    if (!informative) return;

    let place = times.length;
    while (place > 0 && times.data[place - 1] > time) place--;
    insert(times, place, time);
    for (let column = 0; column < columns.length; column++) insert(columns[column], place, values[first + column]);
    for (let aggregation = 0; aggregation < this.sliders.length; aggregation++)
      this.sliders[aggregation].inserted(time, place);
  }

  /** Just after `load`, adds a run of events that are in time order, and none before the state's horizon. */
  merge(times: Float64Array, values: readonly Float64Array[], from: number, to: number): void {
    const columns = this.columns;
    let own = this.times.length - 1;
    const all = this.times.resize(own + 1 + to - from);
    for (let column = 0; column < columns.length; column++) columns[column].resize(this.times.length);
    for (let place = this.times.length - 1, event = to - 1; event >= from; place--) {
      const isOwn = own >= 0 && all[own] > times[event];
      all[place] = isOwn ? all[own] : times[event];
      for (let column = 0; column < columns.length; column++)
        columns[column].data[place] = isOwn ? columns[column].data[own] : values[column][event];
      if (isOwn) own--;
      else event--;
    }
  }

  /** Writes it as the next key of a state that will not be read before `horizon`. */
  store(out: StateWriter, horizon: number): void {
    const times = this.times;
    const key = out.times.ends.length;
    let keepFrom = horizon;
    for (let aggregation = 0; aggregation < this.sliders.length; aggregation++) {
      const { ends, data } = out.tiles[aggregation];
      this.sliders[aggregation].store(data, horizon);
      // An aggregation with no tiles at all needs no ends either.
      while (data.length > 0 && ends.length <= key) ends.push(ends.length === key ? data.length : 0);
      keepFrom = Math.min(keepFrom, this.sliders[aggregation].keepsFrom(horizon));
    }
    let from = 0;
    while (from < times.length && times.data[from] < keepFrom) from++;
    out.times.data.append(times.data, from, times.length);
    out.times.ends.push(out.times.data.length);
    for (let column = 0; column < out.values.length; column++)
      out.values[column].append(this.columns[column].data, from, times.length);
  }
}

function insert(floats: Floats, place: number, value: number): void {
  floats.push(value);
  if (place === floats.length - 1) return;
  floats.data.copyWithin(place + 1, place, floats.length - 1);
  floats.data[place] = value;
}
