// A plan's features, from the log's events.

import { groupBy } from "../../base/grouping.ts";
import { checkpoint, type Run } from "../../base/run.ts";
import { countAtMost } from "../../base/sorted.ts";
import { editsOf } from "../../dataset/intake/changes.ts";
import type { Engine } from "../../engine/engine.ts";
import type { Row, Value } from "../../expr/tree.ts";
import { columnExprs } from "../../features/outputs.ts";
import type { PlanState } from "../../features/state.ts";
import { layoutOf, runnable } from "../../features/state.ts";
import { EditedCatalogue } from "../../pipeline/catalogue.ts";
import { PLANNED } from "../../pipeline/rank/config-features.ts";
import { editedTables } from "../../pipeline/rank/config-items.ts";
import type { InputMapping } from "../input-mapping.ts";
import type { LoggedFeatures, LoggedRequest } from "../logged-request.ts";
import { UserMasks } from "../masks.ts";
import type { Served } from "../served.ts";
import type { Log } from "./log.ts";
import { sweepRows } from "./sweep.ts";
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

/** The samples are in the order of their positions. Those between two edits of items had the same joined tables. */
export async function* recomputePlan(
  engine: Engine,
  served: Served,
  log: Log,
  samples: readonly LoggedRequest[],
  run: Run,
): AsyncGenerator<Recomputed> {
  const { state } = served.inputMapping as InputMapping;
  const trained = served.ranking?.pipeline.context;
  const edits = trained ? log.changes.flatMap((change) => (change.type === "item" ? change : [])) : [];
  const positions = edits.map(({ position }) => position);
  for (const [count, some] of groupBy(samples, ({ position }) => countAtMost(positions, position))) {
    const standing = [...editsOf(log.inherited, "item"), ...edits.slice(0, count)];
    const tables = trained ? editedTables(state, new EditedCatalogue(trained, standing).context()) : state.tables;
    yield* recomputeWith(engine, served, { ...state, tables }, log, some, run);
  }
}

async function* recomputeWith(
  engine: Engine,
  served: Served,
  state: PlanState,
  log: Log,
  samples: readonly LoggedRequest[],
  run: Run,
): AsyncGenerator<Recomputed> {
  const inputMapping = served.inputMapping as InputMapping;
  const { inputs, joins } = state.settings;
  const masks = new UserMasks(served, log.inherited);
  for (const change of log.changes) if (change.type !== "item") masks.apply(change);
  const events = log.events.flatMap((event): Arrival[] => {
    const row = inputMapping.eventOf(event, masks.alias);
    return row ? [{ position: event.position, row }] : [];
  });
  const trees = columnExprs(layoutOf(state), runnable(state.exprs, joins, state.tables, "other"));

  async function sweep(some: readonly LoggedRequest[], arrived: number): Promise<LoggedFeatures[]> {
    const earlier = events.slice(0, arrived).map(({ row }) => row);
    const found = await sweepRows(
      engine,
      state,
      trees,
      earlier,
      some.flatMap((sample) => sample.rows ?? []),
      run,
    );
    return some.map((sample) => {
      const own = found.splice(0, sample.rows?.length);
      const columns = Object.keys(trees).map((name): [string, Value[]] => [name, own.map((row) => row[name])]);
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
