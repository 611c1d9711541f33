// One partition of a table's sweep, as a job that any thread can do.

import { Floats, Ints } from "../base/floats.ts";
import type { Threaded } from "../compute/threads.ts";
import type { AggregateState, StateSpec } from "./state.ts";
import type { Output, Sweep } from "./sweeper.ts";
import { Sweeper } from "./sweeper.ts";

/** Where the first numbers are in a row. */
export const ROW = { key: 0, time: 1, others: 2 } as const;

/** Where the rest are. A value that all rows share has no place. */
export interface RowLayout {
  readonly stride: number;
  readonly known: number;
  readonly values: readonly (number | { readonly constant: number })[];
}

export interface SweepJob extends Omit<Sweep, "events" | "readers"> {
  readonly spec: StateSpec;
  readonly outputs: readonly Output[];
  /** Row after row, in the table's order. The results may be in the same memory. */
  readonly rows: Float64Array;
  readonly layout: RowLayout;
  /** There if the rows have been sorted already: by the time from which they are known, and by their own. */
  readonly orders?: Readonly<Record<"events" | "readers", Int32Array>>;
}

const room = { keys: new Ints(), columns: [] as Floats[], constants: [] as Floats[] };
/** A thread gets many jobs of one state in turn. */
let last: { name: string; sweeper: Sweeper } | undefined;

/** Valid until the same place is asked for again. */
export function columnOf({ rows, layout: { stride } }: Pick<SweepJob, "rows" | "layout">, place: number): Float64Array {
  room.columns[place] ??= new Floats();
  const column = room.columns[place].first(rows.length / stride);
  for (let row = 0; row < column.length; row++) column[row] = rows[row * stride + place];
  return column;
}

function sweepPartition(job: SweepJob): AggregateState | undefined {
  const { spec, outputs, layout, orders } = job;
  const name = JSON.stringify([spec, outputs]);
  if (last?.name !== name) last = { name, sweeper: new Sweeper(spec, outputs) };
  const keys = room.keys.first(job.rows.length / layout.stride);
  keys.set(columnOf(job, ROW.key));
  const times = columnOf(job, ROW.time);
  const values = layout.values.map((value, column) => {
    if (typeof value === "number") return columnOf(job, value);
    room.constants[column] ??= new Floats();
    return room.constants[column].first(times.length).fill(value.constant);
  });
  const known = layout.known === ROW.time ? times : columnOf(job, layout.known);
  return last.sweeper.run({
    ...job,
    events: { keys, times: known, values, order: orders?.events },
    readers: { keys, times, order: orders?.readers },
  });
}

export const sweep: Threaded<SweepJob, AggregateState | undefined> = {
  script: "dist/aggregates/sweep-worker.js",
  work: sweepPartition,
};
