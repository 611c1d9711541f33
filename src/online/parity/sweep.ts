// Logged rows' features, through the sweep that transforms a table.

import { OnlineState } from "../../aggregates/online.ts";
import type { Snapshot } from "../../aggregates/state.ts";
import { range } from "../../base/grouping.ts";
import type { Run } from "../../base/run.ts";
import { quiet } from "../../base/run.ts";
import type { Engine } from "../../engine/engine.ts";
import { batchOf, rowsOf } from "../../engine/query.ts";
import type { Exprs } from "../../expr/rewrite.ts";
import type { Expr, Row, Schema } from "../../expr/tree.ts";
import { relationOfBatch } from "../../features/execute/executors.ts";
import { isRepeated, REPEATED } from "../../features/execute/given-history.ts";
import { LiveHistories } from "../../features/execute/live-histories.ts";
import { fetchAll } from "../../features/execute/relation.ts";
import { resolve } from "../../features/execute/resolve.ts";
import { timeInput } from "../../features/inputs.ts";
import type { PlanState } from "../../features/state.ts";
import { horizonOf, runnable } from "../../features/state.ts";

/** Gives the trees' values for the `rows`, whose histories are the fitted ones and then the `events`. */
export async function sweepRows(
  engine: Engine,
  state: PlanState,
  trees: Exprs,
  events: readonly Row[],
  rows: readonly Row[],
  run: Run,
): Promise<Row[]> {
  const { context, relation } = toSweep(engine, state, events, rows, run);
  const resolved = await resolve(context, relation, trees);
  return rowsOf(await fetchAll(resolved.relation.where(isRepeated), resolved.outputs));
}

/** The plan with these of its `histories` carried on through the events. */
export async function sweepEvents(
  engine: Engine,
  state: PlanState,
  histories: readonly Expr[],
  events: readonly Row[],
  run: Run,
): Promise<PlanState> {
  const { context, relation } = toSweep(engine, state, events, [], run);
  const resolved = await resolve({ ...context, needsStates: true }, relation, {}, histories);
  const snapshots = [...context.snapshots];
  for (const [slot, snapshot] of resolved.snapshots) snapshots[slot] = await snapshot();
  return { ...state, snapshots };
}

function toSweep(engine: Engine, state: PlanState, events: readonly Row[], rows: readonly Row[], run: Run) {
  const { inputs, stateSpecs } = state.settings;
  const time = timeInput(inputs, state.exprs) ?? "";
  const horizon = horizonOf(state);
  const isLate = (event: Row) => ((event[time] as number | null) ?? Number.NaN) < horizon;
  const schema: Schema = { ...inputs, [REPEATED]: "boolean" };
  const inTime = stateSpecs.length > 0 ? events.filter((event) => !isLate(event)) : [];
  const batch = batchOf([...inTime, ...rows], schema);
  // The logged rows are read, and add nothing.
  const marks = Array.from(range(batch.length), (row) => row >= inTime.length);
  const single = { ...quiet(run), threads: 1 };
  return {
    relation: relationOfBatch(engine, { ...batch, columns: { ...batch.columns, [REPEATED]: marks } }, schema, single),
    context: { run: single, specs: stateSpecs, snapshots: snapshotsWith(state, events.filter(isLate)) },
  };
}

/** A sweep goes on from the histories' end, so the events from before that are put into them first. */
function snapshotsWith(
  { settings: { stateSpecs, joins }, exprs, tables, snapshots }: PlanState,
  late: readonly Row[],
): readonly Snapshot[] {
  if (late.length === 0) return snapshots;
  const states = stateSpecs.map((spec, slot) => new OnlineState(spec, snapshots[slot]));
  const histories = new LiveHistories(runnable(exprs, joins, tables, "other"), stateSpecs, states);
  for (const event of late) histories.add(event);
  return states.map((own) => own.snapshot());
}
