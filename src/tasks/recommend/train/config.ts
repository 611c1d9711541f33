// The user's own plan, as more features for the ranker. It is fitted afresh at each cut-off, on the events before it.

import type { Arrays } from "../../../base/arrays.ts";
import { mapValues } from "../../../base/grouping.ts";
import type { Run } from "../../../base/run.ts";
import type { EventTable } from "../../../dataset/events.ts";
import type { FoundRoles } from "../../../dataset/roles.ts";
import { type Engine, ORDINAL, type Table } from "../../../engine/engine.ts";
import { fetchRows, inOrder } from "../../../engine/query.ts";
import type { Schema } from "../../../expr/tree.ts";
import { relationOf } from "../../../features/execute/executors.ts";
import { type Definition, fitPlan } from "../../../features/fit/fit.ts";
import type { Input } from "../../../features/inputs.ts";
import { columnsIn } from "../../../features/inputs.ts";
import { readJoins } from "../../../features/joins.ts";
import type { PlanState } from "../../../features/state.ts";
import { readColumns } from "../../../io/columns.ts";
import { findColumn, hasColumn, type InputFile, labelOf, rowCount } from "../../../io/input-files.ts";
import type { Source } from "../../../io/source.ts";
import { type PlanRoles, packConfig } from "../../../pipeline/config.ts";
import type { ConfigRows } from "../replay.ts";

export interface UserPlan {
  fit(events: EventTable, run: Run): Promise<Arrays>;
  /** The plan's inputs for these events, as `observe` takes them. */
  rowsOf(events: EventTable): Promise<ConfigRows>;
}

export async function readConfig(
  engine: Engine,
  files: readonly InputFile[],
  roles: FoundRoles,
  plan: Definition,
  sources: Readonly<Record<string, Source>>,
  run: Run,
): Promise<UserPlan> {
  const inputs = { ...columnsIn(plan.inputs, plan.outputs), ...(plan.id && { [plan.id]: plan.inputs[plan.id] }) };
  const { all, from, planRoles } = await readInputs(engine, files, roles, inputs, run);
  const joined = Object.entries(sources).filter(
    ([name]) => plan.joins.some((join) => join.name === name) || !["items", "users"].includes(name),
  );
  const tables = await readJoins(engine, plan.joins, Object.fromEntries(joined), {}, run);

  return {
    async fit(events, stage) {
      const about = {
        columnFormats: all.columnFormats,
        label: labelOf(files),
        rows: rowCount(files),
        absent: [],
        places: from,
      };
      async function read(schema: Schema): Promise<Input> {
        const part = partOf(all, events, schema);
        return { ...part, ...about, relation: relationOf(engine, part, stage) };
      }
      return packConfig(await fitPlan(engine, plan, { tables, read }, stage), planRoles);
    },
    rowsOf: (events) => rowsIn(engine, partOf(all, events, inputs)),
  };
}

/** As `rowsOf`, for a trained model's config and later files. */
export async function readConfigRows(
  engine: Engine,
  files: readonly InputFile[],
  roles: FoundRoles,
  { settings, exprs }: PlanState,
  events: EventTable,
  run: Run,
): Promise<ConfigRows> {
  const inputs = columnsIn(settings.inputs, exprs);
  const { all } = await readInputs(engine, files, roles, inputs, run);
  return rowsIn(engine, partOf(all, events, inputs));
}

async function readInputs(engine: Engine, files: readonly InputFile[], roles: FoundRoles, inputs: Schema, run: Run) {
  const [first] = files;
  // An input may be named after its role, whatever the log calls that column.
  const from = mapValues(inputs, (_, name) =>
    hasColumn(first, name) ? name : (roles[name as keyof FoundRoles] ?? name),
  );
  const all = await readColumns(engine, files, inputs, from, run);
  const inputFor = (column?: string) =>
    Object.keys(inputs).find((name) => first.names[findColumn(first, from[name])] === column);
  const planRoles: PlanRoles = { user: inputFor(roles.user), item: inputFor(roles.item), time: inputFor(roles.time) };
  return { all, from, planRoles };
}

const partOf = (all: Table, events: EventTable, schema: Schema): Table => ({
  schema,
  sql: `(SELECT * FROM ${all.sql} WHERE ${ORDINAL} IN (SELECT ${ORDINAL} FROM ${events.sql}))`,
});

async function rowsIn(engine: Engine, table: Table): Promise<ConfigRows> {
  const rows = await fetchRows(engine, inOrder(table, Object.keys(table.schema).map(engine.dialect.name)));
  return rows.map((row) =>
    mapValues(row, (cell, name) => (table.schema[name] === "time" && cell !== null ? new Date(cell as number) : cell)),
  );
}
