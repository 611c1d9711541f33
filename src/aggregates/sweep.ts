// The histories of some keys, for a table's rows. Following time would jump to another key's state on every row. So the
// rows are put in order of key by a counting sort, and one timeline takes the keys in turn.

import { Floats, Ints } from "../base/floats.ts";
import { RadixSorter } from "../base/radix-sort.ts";
import type { Threaded } from "../compute/threads.ts";
import { type AggregateState, finishState, type StateSpec, stateWriter, trimmed } from "./state.ts";
import { Timeline } from "./timeline.ts";
import type { SlidingWindow } from "./window.ts";

/** Where each number is in a row. When it is `known` comes last, and only if that may be after its time. */
export const ROW = { key: 0, time: 1, values: 2 } as const;

export interface SweepJob {
  readonly spec: StateSpec;
  /** It has the keys from 0 up to `keys`. No row is before its horizon. */
  readonly state: AggregateState;
  readonly keys: number;
  /** Row after row, in the table's order, each of `stride` numbers. */
  readonly rows: Float64Array;
  readonly stride: number;
  /** Which numbers to give for each row, of those that the aggregations give, and where to put them, row after row. */
  readonly outputs: readonly { readonly aggregation: number; readonly field: number }[];
  readonly results: Float64Array;
  /** There if the state after these rows is wanted. Nothing will be read before this time again. */
  readonly horizon?: number;
}

/** Rows in order of key, and then of one of their times. Its arrays are used again, since fresh memory costs more than the arithmetic does. */
class SortedRows {
  /** Where each key's rows end. */
  ends = new Int32Array();
  readonly #order = new Ints();
  readonly #byTime = new Ints();
  readonly #times = new Floats();
  readonly #sorter = new RadixSorter();

  /** Gives the numbers of the rows that have that time, in order. */
  sort({ rows, stride, keys }: SweepJob, time: number, isWanted?: (start: number) => boolean): Int32Array {
    const times = this.#times.first(rows.length / stride);
    const byTime = this.#byTime.first(times.length);
    const next = new Int32Array(keys + 1);
    let count = 0;
    let isSorted = true;
    for (let row = 0, start = 0; start < rows.length; row++, start += stride) {
      if (Number.isNaN(rows[start + time]) || (isWanted && !isWanted(start))) continue;
      times[count] = rows[start + time];
      if (count > 0 && times[count] < times[count - 1]) isSorted = false;
      byTime[count++] = row;
      next[(rows[start + ROW.key] | 0) + 1]++;
    }
    if (!isSorted) this.#sorter.sort(times.subarray(0, count), byTime.subarray(0, count));
    for (let key = 0; key < keys; key++) next[key + 1] += next[key];
    const order = this.#order.first(count);
    for (let at = 0; at < count; at++) order[next[rows[byTime[at] * stride + ROW.key] | 0]++] = byTime[at];
    this.ends = next.subarray(0, keys);
    return order;
  }
}

const readers = new SortedRows();
const events = new SortedRows();
const columns: Floats[] = [];

/** One of the numbers of the rows, in this order. `slot` names the memory to use. */
function columnOf({ rows, stride }: SweepJob, order: Int32Array, place: number, slot: number): Float64Array {
  columns[slot] ??= new Floats();
  const column = columns[slot].first(order.length);
  for (let at = 0; at < order.length; at++) column[at] = rows[order[at] * stride + place];
  return column;
}

function sweepKeys(job: SweepJob): AggregateState | undefined {
  const { spec, state, keys, rows, stride, outputs, results, horizon } = job;
  const valuesEnd = ROW.values + spec.coded.length;
  const known = stride > valuesEnd ? valuesEnd : ROW.time;
  function hasValue(start: number): boolean {
    for (let place = ROW.values; place < valuesEnd; place++) if (!Number.isNaN(rows[start + place])) return true;
    return false;
  }
  const eventOrder = events.sort(job, known, hasValue);
  const eventTimes = columnOf(job, eventOrder, known, 0);
  const values = spec.coded.map((_, column) => columnOf(job, eventOrder, ROW.values + column, 2 + column));
  const isSame = outputs.length === 0 || (known === ROW.time && eventOrder.length * stride === rows.length);
  const readOrder = isSame ? eventOrder : readers.sort(job, ROW.time);
  const readTimes = isSame ? eventTimes : columnOf(job, readOrder, ROW.time, 1);
  const eventEnds = events.ends;
  const readEnds = isSame ? eventEnds : readers.ends;

  const timeline = new Timeline(spec);
  const reads = timeline.sliders.flatMap((slider, aggregation): Read[] => {
    const places = [...outputs.keys()].filter((place) => outputs[place].aggregation === aggregation);
    return places.length === 0 ? [] : [{ slider, places, fields: places.map((place) => outputs[place].field) }];
  });
  const writer = stateWriter(spec);
  for (let key = 0; key < keys; key++) {
    timeline.load(state, key);
    // A read never sees its own time or later, so all the events can go in first.
    timeline.merge(eventTimes, values, key > 0 ? eventEnds[key - 1] : 0, eventEnds[key]);
    for (const read of reads)
      readRows(read, readTimes, readOrder, key > 0 ? readEnds[key - 1] : 0, readEnds[key], results, outputs.length);
    if (horizon !== undefined) timeline.store(writer, horizon);
  }
  return horizon === undefined ? undefined : trimmed(finishState(writer, horizon));
}

/** Which of a window's results go to which places among a row's. */
interface Read {
  readonly slider: SlidingWindow;
  readonly fields: readonly number[];
  readonly places: readonly number[];
}

function readRows(
  { slider, fields, places }: Read,
  times: Float64Array,
  order: Int32Array,
  from: number,
  to: number,
  results: Float64Array,
  width: number,
): void {
  for (let at = from; at < to; at++) {
    slider.read(times[at]);
    for (let output = 0; output < fields.length; output++)
      results[order[at] * width + places[output]] = slider.results[fields[output]];
  }
}

export const sweep: Threaded<SweepJob, AggregateState | undefined> = {
  // A build output, and this path finds it from src/ and dist/ alike.
  script: new URL("../../dist/aggregates/sweep-worker.js", import.meta.url),
  work: sweepKeys,
};
