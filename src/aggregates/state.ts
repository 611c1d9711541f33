import { type Arrays, nest, unnest } from "../base/arrays.ts";
import { concatenated, Floats } from "../base/floats.ts";
import type { Aggregation } from "./aggregation.ts";

/** The aggregations that share a key and a time, and the columns of values that they read. */
export interface StateSpec {
  /** For each column, whether it holds text, as codes. */
  readonly coded: readonly boolean[];
  readonly aggregations: readonly Aggregation[];
}

/** Key k's part of `data` is from ends[k − 1] up to ends[k]. */
interface ByKey<Numbers> {
  readonly ends: Numbers;
  readonly data: Numbers;
}

interface Parts<Numbers> {
  /** The times of the events that some window still needs singly, ascending within each key. */
  readonly times: ByKey<Numbers>;
  /** Each column's values for those events, with NaN for null. */
  readonly values: readonly Numbers[];
  /** For each aggregation, the older events as states. */
  readonly tiles: readonly ByKey<Numbers>[];
}

/** What every key's history has come to: enough to read at any time from `horizon` on. Keys are numbered from 0. */
export interface AggregateState extends Parts<Float64Array> {
  readonly horizon: number;
}

export type StateWriter = Parts<Floats>;

export function stateWriter({ coded, aggregations }: StateSpec): StateWriter {
  const byKey = () => ({ ends: new Floats(), data: new Floats() });
  return { times: byKey(), values: coded.map(() => new Floats()), tiles: aggregations.map(byKey) };
}

/** A tile is stored as its start, the length of its packed state, and that state. */
export function writeTile(out: Floats, start: number, packed: readonly number[]): void {
  out.push(start);
  out.push(packed.length);
  for (const number of packed) out.push(number);
}

/** Takes back the key that was just written, if it has no events and no tiles. True if so. */
export function dropLastIfEmpty({ times, tiles }: StateWriter): boolean {
  const key = times.ends.length - 1;
  const isEmpty = ({ ends, data }: ByKey<Floats>) => data.length === (ends.length > 1 ? ends.data[key - 1] : 0);
  if (!isEmpty(times) || !tiles.every(isEmpty)) return false;
  for (const { ends } of [times, ...tiles]) ends.length = Math.min(ends.length, key);
  return true;
}

/** Where a key's part ends. A key past the last has an empty part. */
export const endOf = (ends: Float64Array, key: number): number =>
  key < 0 || ends.length === 0 ? 0 : ends[Math.min(key, ends.length - 1)];

/** Some keys of a state. */
export interface KeyRange {
  readonly state: AggregateState;
  readonly from: number;
  readonly to: number;
}

/** One state of the ranges' keys, in turn. */
export function joinKeys(spec: StateSpec, ranges: readonly KeyRange[], horizon: number): AggregateState {
  const spanOf = ({ ends }: ByKey<Float64Array>, { from, to }: KeyRange) => [
    endOf(ends, from - 1),
    endOf(ends, to - 1),
  ];
  function joined(partOf: (state: AggregateState) => ByKey<Float64Array>): ByKey<Float64Array> {
    const pieces = ranges.map((range) => partOf(range.state).data.subarray(...spanOf(partOf(range.state), range)));
    const data = concatenated(pieces);
    const ends = new Float64Array(ranges.reduce((keys, { from, to }) => keys + to - from, 0));
    let next = 0;
    for (const { state, from, to } of ranges) {
      const own = partOf(state).ends;
      const shift = (ends[next - 1] ?? 0) - endOf(own, from - 1);
      for (let key = from; key < to; key++) ends[next++] = endOf(own, key) + shift;
    }
    return { ends, data };
  }
  return {
    horizon,
    times: joined(({ times }) => times),
    values: spec.coded.map((_, column) =>
      concatenated(ranges.map((range) => range.state.values[column].subarray(...spanOf(range.state.times, range)))),
    ),
    tiles: spec.aggregations.map((_, aggregation) => {
      const { ends, data } = joined(({ tiles }) => tiles[aggregation]);
      return { ends: data.length > 0 ? ends : new Float64Array(), data };
    }),
  };
}

function mapParts<From, To>({ times, values, tiles }: Parts<From>, change: (numbers: From) => To): Parts<To> {
  const byKey = ({ ends, data }: ByKey<From>) => ({ ends: change(ends), data: change(data) });
  return { times: byKey(times), values: values.map(change), tiles: tiles.map(byKey) };
}

/** It shares the writer's memory. */
export const finishState = (writer: StateWriter, horizon: number): AggregateState => ({
  horizon,
  ...mapParts(writer, (floats) => floats.view()),
});

/** A copy in no more memory than it needs. */
export const trimmed = (state: AggregateState): AggregateState => ({
  ...state,
  ...mapParts(state, (numbers) => numbers.slice()),
});

export const emptyState = (spec: StateSpec): AggregateState => finishState(stateWriter(spec), Number.NEGATIVE_INFINITY);

/** A state with the texts that its keys and coded values stand for. */
export interface Snapshot {
  readonly state: AggregateState;
  /** How many rows of the table had the horizon's own time. */
  readonly rowsAtHorizon: number;
  /** Those rows' own time, if histories are read at another, such as the start of their day. */
  readonly lastRowTime?: number;
  readonly keys: readonly string[];
  /** For each column; empty where it is not coded. */
  readonly texts: readonly (readonly string[])[];
}

export const emptySnapshot = (spec: StateSpec): Snapshot => ({
  state: emptyState(spec),
  rowsAtHorizon: 0,
  keys: [],
  texts: spec.coded.map(() => []),
});

export function packSnapshot({
  state: { horizon, times, values, tiles },
  rowsAtHorizon,
  lastRowTime,
  keys,
  texts,
}: Snapshot): Arrays {
  return {
    keys,
    horizon: Float64Array.of(horizon, rowsAtHorizon, ...(lastRowTime === undefined ? [] : [lastRowTime])),
    ...nest({
      times: { ...times },
      values: Object.fromEntries(values.entries()),
      texts: Object.fromEntries(texts.entries()),
      ...Object.fromEntries(tiles.map((part, aggregation) => [`tiles${aggregation}`, { ...part }])),
    }),
  };
}

export function unpackSnapshot({ aggregations }: StateSpec, arrays: Arrays): Snapshot {
  const byKey = (owner: string) => unnest<Record<"ends" | "data", Float64Array>>(arrays, owner);
  return {
    rowsAtHorizon: arrays.horizon[1] as number,
    lastRowTime: arrays.horizon[2] as number | undefined,
    keys: arrays.keys as string[],
    texts: Object.values(unnest<Record<string, string[]>>(arrays, "texts")),
    state: {
      horizon: arrays.horizon[0] as number,
      times: byKey("times"),
      values: Object.values(unnest<Record<string, Float64Array>>(arrays, "values")),
      tiles: aggregations.map((_, aggregation) => byKey(`tiles${aggregation}`)),
    },
  };
}
