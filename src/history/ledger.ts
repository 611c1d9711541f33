import { type Arrays, nest, unnest } from "../base/arrays.ts";
import { Floats } from "../base/floats.ts";
import type { Fold } from "./fold.ts";

/** The folds that share a key and a time, and the columns of values that they fold. */
export interface LedgerSpec {
  /** For each column, whether it holds text, as codes. */
  readonly coded: readonly boolean[];
  readonly folds: readonly Fold[];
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
  /** For each fold, the older events as states. */
  readonly tiles: readonly ByKey<Numbers>[];
}

/** What every key's history has come to: enough to read at any time from `horizon` on. Keys are numbered from 0. */
export interface Ledger extends Parts<Float64Array> {
  readonly horizon: number;
}

export type LedgerWriter = Parts<Floats>;

export function ledgerWriter({ coded, folds }: LedgerSpec): LedgerWriter {
  const byKey = () => ({ ends: new Floats(), data: new Floats() });
  return { times: byKey(), values: coded.map(() => new Floats()), tiles: folds.map(byKey) };
}

/** A tile is stored as its start, the length of its packed state, and that state. */
export function writeTile(out: Floats, start: number, packed: readonly number[]): void {
  out.push(start);
  out.push(packed.length);
  for (const number of packed) out.push(number);
}

export function clearWriter(writer: LedgerWriter): LedgerWriter {
  mapParts(writer, (floats) => floats.resize(0));
  return writer;
}

function mapParts<From, To>({ times, values, tiles }: Parts<From>, change: (numbers: From) => To): Parts<To> {
  const byKey = ({ ends, data }: ByKey<From>) => ({ ends: change(ends), data: change(data) });
  return { times: byKey(times), values: values.map(change), tiles: tiles.map(byKey) };
}

/** It shares the writer's memory. */
export const finishLedger = (writer: LedgerWriter, horizon: number): Ledger => ({
  horizon,
  ...mapParts(writer, (floats) => floats.view()),
});

/** A copy in no more memory than it needs. */
export const trimmed = (ledger: Ledger): Ledger => ({ ...ledger, ...mapParts(ledger, (numbers) => numbers.slice()) });

export function buffersOf(ledger: Ledger): ArrayBuffer[] {
  const buffers: ArrayBuffer[] = [];
  mapParts(ledger, ({ buffer }) => buffers.push(buffer as ArrayBuffer));
  return buffers;
}

export const emptyLedger = (spec: LedgerSpec): Ledger => finishLedger(ledgerWriter(spec), Number.NEGATIVE_INFINITY);

/** A ledger with the texts that its keys and coded values stand for. */
export interface Snapshot {
  readonly ledger: Ledger;
  /** How many rows of the table had the horizon's own time. */
  readonly rowsAtHorizon: number;
  readonly keys: readonly string[];
  /** For each column; empty where it is not coded. */
  readonly texts: readonly (readonly string[])[];
}

export const emptySnapshot = (spec: LedgerSpec): Snapshot => ({
  ledger: emptyLedger(spec),
  rowsAtHorizon: 0,
  keys: [],
  texts: spec.coded.map(() => []),
});

export function packSnapshot({
  ledger: { horizon, times, values, tiles },
  rowsAtHorizon,
  keys,
  texts,
}: Snapshot): Arrays {
  return {
    keys,
    horizon: Float64Array.of(horizon, rowsAtHorizon),
    ...nest({
      times: { ...times },
      values: Object.fromEntries(values.entries()),
      texts: Object.fromEntries(texts.entries()),
      ...Object.fromEntries(tiles.map((part, fold) => [`tiles${fold}`, { ...part }])),
    }),
  };
}

export function unpackSnapshot({ folds }: LedgerSpec, arrays: Arrays): Snapshot {
  const byKey = (owner: string) => unnest<Record<"ends" | "data", Float64Array>>(arrays, owner);
  return {
    rowsAtHorizon: arrays.horizon[1] as number,
    keys: arrays.keys as string[],
    texts: Object.values(unnest<Record<string, string[]>>(arrays, "texts")),
    ledger: {
      horizon: arrays.horizon[0] as number,
      times: byKey("times"),
      values: Object.values(unnest<Record<string, Float64Array>>(arrays, "values")),
      tiles: folds.map((_, fold) => byKey(`tiles${fold}`)),
    },
  };
}
