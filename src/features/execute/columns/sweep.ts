// A sweep on columns. Threads take one state's partitions while the next state's rows are dealt out.

import { setImmediate } from "node:timers/promises";
import type { AggregateState, KeyRange, Snapshot } from "../../../aggregates/state.ts";
import { joinKeys } from "../../../aggregates/state.ts";
import type { SweepJob } from "../../../aggregates/sweep.ts";
import { sweep } from "../../../aggregates/sweep.ts";
import { Floats } from "../../../base/floats.ts";
import { range } from "../../../base/grouping.ts";
import { weaklyCached } from "../../../base/lazy.ts";
import type { Run } from "../../../base/run.ts";
import { checkpoint } from "../../../base/run.ts";
import { Threads } from "../../../compute/threads.ts";
import { lookup } from "../../../expr/lookup.ts";
import type { Expr, Kind, Schema } from "../../../expr/tree.ts";
import { column, isTextual } from "../../../expr/tree.ts";
import type { HistorySpec } from "../../nodes.ts";
import { placeOf } from "../../nodes.ts";
import { tableOf } from "../../versions.ts";
import type { SweepInput, SweepOptions, Swept } from "../relation.ts";
import type { DealtChunk, Partitions } from "./partitions.ts";
import { PARTITION_ROWS, partitionRows } from "./partitions.ts";
import type { Rows } from "./rows.ts";
import { SweepResults } from "./sweep-results.ts";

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
      const partitions = await partitionRows(rows, input);
      const { chunks, keys, texts } = partitions;
      const count = chunks.reduce((sum, { places }) => sum + places.length, 0);
      sweepers ??= new Threads(sweep, run.threads > 1 && count * inputs.length >= LEAST_FOR_THREADS ? run.threads : 0);
      await states.at(-1);
      const results = new SweepResults(frame.blocks, chunks, input.readers.length);
      const state = sweepPartitions(sweepers, input, partitions, results, how, run).then((state) => ({
        state,
        keys,
        texts,
      }));
      // A failure is met when the state is waited for, and must not count as unhandled before that.
      state.catch(() => {});
      states.push(state);
      for (const [place, reader] of input.readers.entries()) {
        const kind = isTextual(reader.kind) ? "integer" : reader.kind;
        const result = column(frame.add(results.column(place)), kind);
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

/** Some of a partition's chunks. No later chunk has a row before the `horizon`, and none of these has one after it. */
interface Stretch {
  readonly from: number;
  readonly to: number;
  readonly horizon?: number;
}

/** A busy key's rows are taken a stretch at a time, where the table's order allows it, so that they need not all be in memory. */
function stretchesOf(chunks: readonly DealtChunk[], partition: number, laterTimes: readonly number[]): Stretch[] {
  const stretches: Stretch[] = [];
  let from = 0;
  let count = 0;
  let latest = Number.NEGATIVE_INFINITY;
  for (const [chunk, own] of chunks.entries()) {
    if (count >= 8 * PARTITION_ROWS && latest <= laterTimes[chunk]) {
      stretches.push({ from, to: chunk, horizon: latest });
      from = chunk;
      count = 0;
    }
    count += own.starts[partition + 1] - own.starts[partition];
    latest = Math.max(latest, own.latest);
  }
  return [...stretches, { from, to: chunks.length }];
}

async function sweepPartitions(
  sweepers: Sweepers,
  { spec, start, readers }: SweepInput,
  { chunks, firstKeys, stride }: Partitions,
  results: SweepResults,
  { until, needsStates }: SweepOptions,
  run: Run,
): Promise<AggregateState> {
  const outputs = readers.map((reader) => ({
    aggregation: placeOf(reader).aggregation,
    field: (reader.param as HistorySpec).field,
  }));
  const end = Math.max(until, start.state.horizon);
  const laterTimes = chunks.map(({ earliest }) => earliest);
  for (let chunk = chunks.length - 2; chunk >= 0; chunk--)
    laterTimes[chunk] = Math.min(laterTimes[chunk], laterTimes[chunk + 1]);
  const swept: KeyRange[] = [];

  async function sweepPartition(partition: number, room: { rows: Floats; results: Floats }): Promise<void> {
    const keys = firstKeys[partition + 1] - firstKeys[partition];
    const sizeOf = ({ starts }: DealtChunk) => starts[partition + 1] - starts[partition];
    const own = { state: start.state, from: firstKeys[partition], to: firstKeys[partition + 1] };
    let state: AggregateState | undefined = joinKeys(spec, [own], start.state.horizon);
    for (const { from, to, horizon = needsStates ? end : undefined } of stretchesOf(chunks, partition, laterTimes)) {
      const some = chunks.slice(from, to);
      const count = some.reduce((sum, chunk) => sum + sizeOf(chunk), 0);
      const job = { rows: room.rows.first(count * stride), results: room.results.first(count * outputs.length) };
      let filled = 0;
      for (const chunk of some) {
        chunk.rows.read(chunk.starts[partition] * stride, job.rows.subarray(filled, filled + sizeOf(chunk) * stride));
        filled += sizeOf(chunk) * stride;
      }
      state = await sweepers.run({
        ...job,
        spec,
        state: state as AggregateState,
        keyCount: keys,
        stride,
        outputs,
        horizon,
      });
      results.write(partition, from, to, job.results);
      await setImmediate(undefined, { signal: run.signal });
    }
    if (state) swept[partition] = { state, from: 0, to: keys };
  }

  // Two jobs for each thread, so that it never waits for its next.
  const waiting = range(firstKeys.length - 1).values();
  const lanes = Array.from({ length: Math.max(1, 2 * sweepers.size) }, async () => {
    const room = { rows: new Floats(SharedArrayBuffer), results: new Floats(SharedArrayBuffer) };
    for (const partition of waiting) await sweepPartition(partition, room);
  });
  await Promise.allSettled(lanes);
  await Promise.all(lanes);
  return joinKeys(spec, swept, end);
}
