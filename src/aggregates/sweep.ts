// One partition of a table's sweep, as a job that any thread can do.

import { Floats, Ints } from "../base/floats.ts";
import type { Threaded } from "../compute/threads.ts";
import type { AggregateState, StateSpec } from "./state.ts";
import type { Output, Sweep } from "./sweeper.ts";
import { Sweeper } from "./sweeper.ts";

/** Where each number is in a row. When it is known comes last, and only if that may be after its time. */
export const ROW = { key: 0, time: 1, values: 2 } as const;

export interface SweepJob extends Omit<Sweep, "events" | "readers"> {
  readonly spec: StateSpec;
  readonly outputs: readonly Output[];
  /** Row after row, in the table's order, each of `stride` numbers. */
  readonly rows: Float64Array;
  readonly stride: number;
}

const room = { keys: new Ints(), columns: [] as Floats[] };
/** A thread gets many jobs of one state in turn. */
let last: { name: string; sweeper: Sweeper } | undefined;

function columnOf({ rows, stride }: SweepJob, place: number): Float64Array {
  room.columns[place] ??= new Floats();
  const column = room.columns[place].first(rows.length / stride);
  for (let row = 0; row < column.length; row++) column[row] = rows[row * stride + place];
  return column;
}

function sweepPartition(job: SweepJob): AggregateState | undefined {
  const { spec, outputs, stride } = job;
  const name = JSON.stringify([spec, outputs]);
  if (last?.name !== name) last = { name, sweeper: new Sweeper(spec, outputs) };
  const keys = room.keys.first(job.rows.length / stride);
  keys.set(columnOf(job, ROW.key));
  const times = columnOf(job, ROW.time);
  const values = spec.coded.map((_, column) => columnOf(job, ROW.values + column));
  const known = stride > ROW.values + values.length ? columnOf(job, stride - 1) : times;
  return last.sweeper.run({ ...job, events: { keys, times: known, values }, readers: { keys, times } });
}

export const sweep: Threaded<SweepJob, AggregateState | undefined> = {
  // A build output, and this path finds it from src/ and dist/ alike.
  script: new URL("../../dist/aggregates/sweep-worker.js", import.meta.url),
  work: sweepPartition,
};
