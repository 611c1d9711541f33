// The commonest aggregates, for all of a key's sliding windows at once. With the state in registers they take a third of
// the time of a `SlidingWindow`, which works for any aggregate and is their twin in the tests.

import { Floats, Ints } from "../base/floats.ts";
import type { AggregateSpec, Aggregation } from "./aggregation.ts";
import { aggregateOf } from "./aggregation.ts";

/** Read r covers the events from lows[r] up to highs[r]. Neither falls. */
interface Bounds {
  readonly lows: Int32Array;
  readonly highs: Int32Array;
  readonly count: number;
}

/** Fills `out` with each read's results in turn, as the aggregate's `read` gives them. */
type Kernel = (values: Float64Array, bounds: Bounds, out: Float64Array) => void;

const room = { lows: new Ints(), highs: new Ints(), cells: new Floats(), out: new Floats() };

function countWindows(values: Float64Array, { lows, highs, count }: Bounds, out: Float64Array): void {
  const end = highs[count - 1];
  const before = room.cells.resize(end + 1);
  before[0] = 0;
  for (let event = 0, sofar = 0; event < end; event++) {
    if (!Number.isNaN(values[event])) sofar++;
    before[event + 1] = sofar;
  }
  for (let read = 0; read < count; read++) out[read] = before[highs[read]] - before[lows[read]];
}

/** Two stacks, as in window.ts. `fronts` has the state of each suffix of the older events, after the empty one. */
function summarizeWindows(values: Float64Array, { lows, highs, count }: Bounds, out: Float64Array): void {
  const fronts = room.cells.resize(6 * (highs[count - 1] + 1));
  fronts[0] = fronts[1] = fronts[2] = fronts[3] = 0;
  fronts[4] = Number.POSITIVE_INFINITY;
  fronts[5] = Number.NEGATIVE_INFINITY;
  let n = 0;
  let sum = 0;
  let mean = 0;
  let squares = 0;
  let min = Number.POSITIVE_INFINITY;
  let max = Number.NEGATIVE_INFINITY;
  for (let read = 0, split = 0, next = 0; read < count; next = highs[read++]) {
    const low = lows[read];
    const high = highs[read];
    const isFlip = low > split;
    if (isFlip) {
      split = high;
      n = sum = mean = squares = 0;
      min = Number.POSITIVE_INFINITY;
      max = Number.NEGATIVE_INFINITY;
    }
    // A flip goes back over the window and keeps each state. Otherwise the new events are added.
    for (let step = 1, steps = high - (isFlip ? low : next); step <= steps; step++) {
      const value = values[isFlip ? high - step : next + step - 1];
      if (!Number.isNaN(value)) {
        const gap = value - mean;
        const share = 1 / (n + 1);
        squares += gap * n++ * gap * share;
        mean += gap * share;
        sum += value;
        if (value < min) min = value;
        if (value > max) max = value;
      }
      if (!isFlip) continue;
      fronts[6 * step] = n;
      fronts[6 * step + 1] = sum;
      fronts[6 * step + 2] = mean;
      fronts[6 * step + 3] = squares;
      fronts[6 * step + 4] = min;
      fronts[6 * step + 5] = max;
    }
    if (isFlip) {
      n = sum = mean = squares = 0;
      min = Number.POSITIVE_INFINITY;
      max = Number.NEGATIVE_INFINITY;
    }

    const front = 6 * (split - low);
    const all = fronts[front] + n;
    const gap = mean - fronts[front + 2];
    const share = n / all;
    out[6 * read] = all;
    out[6 * read + 1] = fronts[front + 1] + sum;
    // With no values the share is NaN, and so are these three.
    out[6 * read + 2] = fronts[front + 2] + gap * share;
    out[6 * read + 3] = Math.min(fronts[front + 4], min) + share * 0;
    out[6 * read + 4] = Math.max(fronts[front + 5], max) + share * 0;
    out[6 * read + 5] =
      all > 1 ? (fronts[front + 3] + (squares + gap * fronts[front] * gap * share)) / (all - 1) : Number.NaN;
  }
}

const KERNELS: Partial<Record<AggregateSpec["name"], Kernel>> = { count: countWindows, summary: summarizeWindows };

/** From one key's events and the times of some reads, to those reads' results in turn. They are valid until the next call. */
export type WindowKernel = (times: Floats, values: Floats, ats: Float64Array, from: number, to: number) => Float64Array;

/** Undefined for a window that has tiles, or an aggregate that has no kernel. */
export function kernelFor({ aggregate, window: { length, offset, step } }: Aggregation): WindowKernel | undefined {
  const kernel = KERNELS[aggregate.name];
  if (!kernel || length === undefined || step !== undefined) return undefined;
  const { width } = aggregateOf(aggregate);
  return (times, values, ats, from, to) => {
    const count = to - from;
    const lows = findFirsts(times, ats, from, count, offset + length, room.lows.atLeast(count));
    const highs = findFirsts(times, ats, from, count, offset, room.highs.atLeast(count));
    const out = room.out.resize(count * width);
    kernel(values.data, { lows, highs, count }, out);
    return out;
  };
}

/** For each read, the first event that is no more than `back` before it. */
function findFirsts(
  { data: times, length }: Floats,
  ats: Float64Array,
  from: number,
  count: number,
  back: number,
  firsts: Int32Array,
): Int32Array {
  for (let read = 0, event = 0; read < count; read++) {
    const start = ats[from + read] - back;
    while (event < length && times[event] < start) event++;
    firsts[read] = event;
  }
  return firsts;
}
