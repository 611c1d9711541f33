// A plan's features, through the sweep that transforms a table.

import type { Snapshot } from "../../aggregates/state.ts";
import { checkpoint, quiet, type Run } from "../../base/run.ts";
import { type Engine, ORDINAL } from "../../engine/engine.ts";
import { batchOf, filter, ordinal, rowsOf, select, union } from "../../engine/query.ts";
import { subtract } from "../../expr/arithmetic.ts";
import { atLeast, less } from "../../expr/conditions.ts";
import { column, columnsOf, literal, type Row, retyped, type Value } from "../../expr/tree.ts";
import { relationOf } from "../../features/execute/executors.ts";
import { REPEATED } from "../../features/execute/given-history.ts";
import { LivePlan } from "../../features/execute/live.ts";
import { fetchAll } from "../../features/execute/relation.ts";
import { resolve } from "../../features/execute/resolve.ts";
import { ownFeatures } from "../../features/execute/transform.ts";
import { timeInput } from "../../features/inputs.ts";
import { horizonOf, layoutOf, runnable } from "../../features/state.ts";
import { PLANNED } from "../../pipeline/rank/features/planned.ts";
import type { InputMapping } from "../input-mapping.ts";
import type { LoggedFeatures, LoggedRequest } from "../logged-request.ts";
import { UserMasks } from "../masks.ts";
import type { Served } from "../served.ts";
import type { Log } from "./log.ts";
import type { Recomputed } from "./tally.ts";

interface Arrival {
  readonly position: number;
  readonly row: Row;
}

/**
 * A row sees only what is earlier than itself. So samples can share one sweep for as long as no event that arrived
 * between them is earlier than a row of theirs. Each group has the number of events that had arrived by its end.
 */
function groupsOf(samples: readonly LoggedRequest[], events: readonly Arrival[], timesOf: (row: Row) => number[]) {
  const groups: { samples: LoggedRequest[]; arrived: number }[] = [];
  let arrived = 0;
  let latest = Number.POSITIVE_INFINITY;
  for (const sample of samples) {
    let isLate = groups.length === 0;
    for (; events[arrived]?.position <= sample.position; arrived++)
      isLate ||= Math.min(...timesOf(events[arrived].row)) < latest;
    if (isLate) groups.push({ samples: [], arrived });
    const group = groups[groups.length - 1];
    group.samples.push(sample);
    group.arrived = arrived;
    latest = Math.max(isLate ? Number.NEGATIVE_INFINITY : latest, ...(sample.rows ?? []).flatMap(timesOf));
  }
  return groups;
}

/** The samples are in the order of their positions. */
export async function* recomputePlan(
  engine: Engine,
  served: Served,
  log: Log,
  samples: readonly LoggedRequest[],
  run: Run,
): AsyncGenerator<Recomputed> {
  const inputMapping = served.inputMapping as InputMapping;
  const { settings, exprs, tables, snapshots } = inputMapping.state;
  const { inputs, joins, stateSpecs } = settings;
  const masks = new UserMasks(served, log.inherited);
  for (const change of log.changes) if (change.type !== "item") masks.apply(change);
  const events = log.events.flatMap((event): Arrival[] => {
    const row = inputMapping.eventOf(event, masks.alias);
    return row ? [{ position: event.position, row }] : [];
  });
  const stored = await engine.load(inputs, [
    batchOf(
      events.map(({ row }) => row),
      inputs,
    ),
  ]);
  const outputs = runnable(exprs, joins, tables, "other");
  const layout = layoutOf(inputMapping.state);
  const time = timeInput(inputs, exprs) ?? "";
  const horizon = horizonOf(inputMapping.state);
  const isLate = ({ row }: Arrival) => ((row[time] as number | null) ?? Number.NaN) < horizon;
  const inTime = stateSpecs.length > 0 ? filter(engine, stored, atLeast(column(time, "time"), horizon)) : stored;

  /** A sweep goes on from the histories' end, so the events from before that are put into them first. */
  function snapshotsWith(late: readonly Arrival[]): readonly Snapshot[] {
    if (late.length === 0) return snapshots;
    const plan = new LivePlan(inputMapping.state);
    for (const { row } of late) plan.add(row);
    return plan.snapshots();
  }

  /** The events are the given history, and the samples' rows are read but add nothing. */
  async function sweep(some: readonly LoggedRequest[], arrived: number): Promise<LoggedFeatures[]> {
    const marked = (repeated: boolean) => ({ ...columnsOf(inputs), [REPEATED]: literal(repeated, "boolean") });
    const earlier = { ...marked(false), [ORDINAL]: retyped(subtract(ordinal, arrived), "integer") };
    const rows = await engine.load(inputs, [
      batchOf(
        some.flatMap((sample) => sample.rows ?? []),
        inputs,
      ),
    ]);
    const both = union([
      select(engine, filter(engine, inTime, less(ordinal, arrived)), earlier),
      select(engine, rows, marked(true)),
    ]);
    const single = { ...quiet(run), threads: 1 };
    const context = {
      run: single,
      specs: stateSpecs,
      snapshots: snapshotsWith(events.slice(0, arrived).filter(isLate)),
    };
    const features = ownFeatures(await resolve(context, relationOf(engine, both, single), outputs), layout);
    const found = rowsOf(await fetchAll(features.relation, features.exprs));
    return some.map((sample) => {
      const own = found.splice(0, sample.rows?.length);
      const columns = Object.keys(features.exprs).map((name): [string, Value[]] => [name, own.map((row) => row[name])]);
      if (!sample.list) return Object.fromEntries(columns);
      const numbers = columns.map(
        ([name, values]) => [PLANNED + name, values.map((value) => (value === null ? null : Number(value)))] as const,
      );
      return Object.fromEntries(numbers.filter(([name]) => name in sample.features));
    });
  }

  const times = Object.keys(inputs).filter((name) => inputs[name] === "time");
  const groups = groupsOf(samples, events, (row) => times.flatMap((name) => (row[name] as number | null) ?? []));
  const complete = await sweep(samples, events.length);
  let done = 0;
  for (const group of groups) {
    await checkpoint(run, { stage: "Recomputing the plan's features", done, total: samples.length });
    for (const offline of await sweep(group.samples, group.arrived))
      yield { sample: samples[done], offline, complete: complete[done++] };
  }
}
