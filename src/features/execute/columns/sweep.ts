// A sweep on columns. Threads take one state's partitions while the next state's rows are dealt out.

import { setImmediate } from "node:timers/promises";
import type { AggregateState, KeyRange, Snapshot } from "../../../aggregates/state.ts";
import { joinKeys } from "../../../aggregates/state.ts";
import type { RowLayout, SweepJob } from "../../../aggregates/sweep.ts";
import { columnOf, ROW, sweep } from "../../../aggregates/sweep.ts";
import { Floats } from "../../../base/floats.ts";
import { weaklyCached } from "../../../base/lazy.ts";
import { checkpoint } from "../../../base/run.ts";
import type { ColumnPrimitives } from "../../../compute/columns/primitives.ts";
import { Threads } from "../../../compute/threads.ts";
import { lookup } from "../../../expr/lookup.ts";
import type { Expr, Kind, Schema } from "../../../expr/tree.ts";
import { column, isTextual } from "../../../expr/tree.ts";
import type { HistorySpec } from "../../nodes.ts";
import { placeOf } from "../../nodes.ts";
import { tableOf } from "../../versions.ts";
import type { SweepInput, SweepOptions, Swept } from "../relation.ts";
import type { Dealt } from "./deal.ts";
import { dealRows } from "./deal.ts";
import type { Rows } from "./rows.ts";

type Sweepers = Threads<SweepJob, AggregateState | undefined>;

/** With fewer rows and states than this, the work is done before a thread could start. */
const LEAST_FOR_THREADS = 400_000;

export async function sweepColumns(
  rows: Rows,
  inputs: readonly SweepInput[],
  how: SweepOptions,
): Promise<Omit<Swept, "relation"> & { added: Schema }> {
  const { run, frame } = rows;
  await checkpoint(run, { stage: "Following the history" });
  const columns = new Map<Expr, Expr>();
  const added: Record<string, Kind> = {};
  const states: Promise<Omit<Snapshot, "rowsAtHorizon">>[] = [];
  let sweepers: Sweepers | undefined;
  try {
    for (const input of inputs) {
      const dealt = await dealRows(rows, input);
      const { keys, texts } = dealt;
      const count = dealt.partitions.all.reduce((sum, partition) => sum + partition.rows, 0);
      sweepers ??= new Threads(sweep, run.threads > 1 && count * inputs.length >= LEAST_FOR_THREADS ? run.threads : 0);
      await states.at(-1);
      const state = sweepPartitions(sweepers, input, dealt, how, rows).then((own) => ({ state: own, keys, texts }));
      // A failure is met when the state is waited for, and must not count as unhandled before that.
      state.catch(() => {});
      states.push(state);
      for (const [place, reader] of input.readers.entries()) {
        const kind = isTextual(reader.kind) ? "integer" : reader.kind;
        const result = column(frame.add(dealt.column(place)), kind);
        added[result.param as string] = kind;
        columns.set(reader, isTextual(reader.kind) ? textOf(result, texts[placeOf(reader).column]) : result);
      }
    }
    await states.at(-1);
  } finally {
    await sweepers?.close();
    await Promise.allSettled(states);
  }
  return { added, columns, states: states.map((state) => () => state) };
}

const decoderOf = weaklyCached((texts: readonly string[]) =>
  tableOf({ key: "integer", text: "id" }, [[...texts.keys()], texts]),
);
const textOf = (code: Expr, texts: readonly string[]): Expr => lookup(decoderOf(texts), "text", code);

async function ordersOf(
  { orderByKeyAndTime }: ColumnPrimitives,
  rows: Float64Array,
  layout: RowLayout,
): Promise<SweepJob["orders"]> {
  if (!orderByKeyAndTime) return undefined;
  const keys = new Int32Array(columnOf({ rows, layout }, ROW.key));
  const orderBy = (time: number) => orderByKeyAndTime(keys, columnOf({ rows, layout }, time).slice());
  const readers = await orderBy(ROW.time);
  return { readers, events: layout.known === ROW.time ? readers : await orderBy(layout.known) };
}

async function sweepPartitions(
  sweepers: Sweepers,
  { spec, start, readers }: SweepInput,
  { partitions, layout }: Dealt,
  { until, needsStates }: SweepOptions,
  { run, primitives }: Rows,
): Promise<AggregateState> {
  const outputs = readers.map((reader) => ({
    aggregation: placeOf(reader).aggregation,
    field: (reader.param as HistorySpec).field,
  }));
  const end = Math.max(until, start.state.horizon);
  const swept: KeyRange[] = [];

  async function sweepPartition(partition: number, room: Floats): Promise<void> {
    const { firstKey, keyCount } = partitions.all[partition];
    const own = { state: start.state, from: firstKey, to: firstKey + keyCount };
    let state: AggregateState | undefined = joinKeys(spec, [own], start.state.horizon);
    for (const stretch of partitions.stretchesOf(partition)) {
      const job: Omit<SweepJob, "rows" | "results"> = {
        spec,
        outputs,
        layout,
        keyCount,
        state: state as AggregateState,
        horizon: stretch.horizon ?? (needsStates ? end : undefined),
      };
      state = await partitions.lend(partition, stretch, room, async (rows, results) =>
        sweepers.run({ ...job, rows, results, orders: await ordersOf(primitives, rows, layout) }),
      );
      await setImmediate(undefined, { signal: run.signal });
    }
    if (state) swept[partition] = { state, from: 0, to: keyCount };
  }

  // Two jobs for each thread, so that it never waits for its next.
  const waiting = partitions.all.keys();
  const lanes = Array.from({ length: Math.max(1, 2 * sweepers.size) }, async () => {
    const room = new Floats(SharedArrayBuffer);
    for (const partition of waiting) await sweepPartition(partition, room);
  });
  await Promise.allSettled(lanes);
  await Promise.all(lanes);
  return joinKeys(spec, swept, end);
}
