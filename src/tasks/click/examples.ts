// From a table of examples, through a plan, to what rankers take.

import { concatenated } from "../../base/floats.ts";
import { mapValues } from "../../base/grouping.ts";
import type { Run } from "../../base/run.ts";
import { countExamples } from "../../dataset/examples/label.ts";
import { listCodes } from "../../dataset/examples/requests.ts";
import { isExample, labelValue, roleOf } from "../../dataset/examples/rows.ts";
import type { ExampleRules } from "../../dataset/examples/rules.ts";
import { type Engine, ORDINAL, type Table } from "../../engine/engine.ts";
import { Frame } from "../../engine/frame.ts";
import { fetchBatch, filter, inOrder, isDrawn, ordinal, select } from "../../engine/query.ts";
import { subtract } from "../../expr/arithmetic.ts";
import { coalesce, when } from "../../expr/conditions.ts";
import { hashText } from "../../expr/text.ts";
import {
  type Batch,
  type Condition,
  column,
  columnsOf,
  type Expr,
  literal,
  retyped,
  type Schema,
} from "../../expr/tree.ts";
import { codeValues } from "../../features/auto/evidence.ts";
import { relationOf } from "../../features/execute/executors.ts";
import { withGivenHistory } from "../../features/execute/given-history.ts";
import type { Outputs } from "../../features/execute/relation.ts";
import { resolve } from "../../features/execute/resolve.ts";
import { ownFeatures } from "../../features/execute/transform.ts";
import type { Input } from "../../features/inputs.ts";
import { layoutOf, type PlanState, runnable } from "../../features/state.ts";
import { readAs } from "../../io/cells.ts";
import { type Inputs, joinInputs } from "../../models/ranking/examples.ts";
import { type FeatureColumn, inputsOf, planOutputs, sizeVectors } from "./feature-columns.ts";
import { withStandings } from "./standings.ts";

/** More than any table has rows, so that taking it from an ordinal makes the row a given one. */
const ALL_ROWS = 2 ** 40;
/** A log of impressions has dozens of histories, which are read once. Past this they go to a file, and leave memory to the rankers. */
const HISTORY_BYTES = 2 ** 27;

interface Showing {
  /** Whether the plan may read these rows' labels. */
  readonly labels: boolean;
  /** The rows that get features. The others are only history. Default: the examples. */
  readonly own?: Condition;
}

/** The table as a plan with these inputs reads it. */
export function planInput(
  engine: Engine,
  table: Table,
  rules: ExampleRules,
  schema: Schema,
  { labels, own = isExample }: Showing,
  run: Run,
): Input {
  const cells = mapValues(schema, (kind, name): Expr => {
    if (name !== rules.label && name !== rules.known) return column(name, kind);
    if (!labels) return literal(null, kind);
    if (name === rules.known) return readAs(kind, roleOf.known).value;
    return kind === "boolean" ? roleOf.label : readAs(kind, labelValue(rules)).value;
  });
  const placed = when(own, ordinal, retyped(subtract(ordinal, ALL_ROWS), "integer"));
  const rows = select(engine, table, { ...cells, [ORDINAL]: placed });
  const frame = rules.hasRequests && engine.scanner ? new Frame(engine, rows, undefined, HISTORY_BYTES) : undefined;
  return {
    ...rows,
    relation: relationOf(engine, rows, run, { frame }),
    label: "the examples",
    rows: ALL_ROWS,
    absent: labels ? [] : [rules.label, rules.known],
    columnFormats: {},
    places: {},
  };
}

export interface Continuing extends Showing {
  /** Other rows, with their labels, for the histories to see. */
  readonly history?: Table;
  /** Whether the histories start with these rows, and not from where training left them. */
  readonly afresh?: boolean;
}

/** The features of rows that the plan takes as new. */
export async function featuresOf(
  engine: Engine,
  { plan, rules }: { plan: PlanState; rules: ExampleRules },
  table: Table,
  how: Continuing,
  run: Run,
): Promise<Outputs> {
  const { inputs, joins, stateSpecs } = plan.settings;
  const input = planInput(engine, table, rules, inputs, how, run);
  const given =
    how.history && planInput(engine, how.history, rules, inputs, { labels: true, own: literal(true, "boolean") }, run);
  const rows = given ? relationOf(engine, await withGivenHistory(engine, input, given, run), run) : input.relation;
  const context = { run, specs: stateSpecs, snapshots: how.afresh ? undefined : plan.snapshots };
  const resolved = await resolve(context, rows, runnable(plan.exprs, joins, plan.tables, "new"));
  return ownFeatures(resolved, layoutOf(plan));
}

/** The examples that come into memory, and their features: past the engine's limit a sample, with each list whole. */
export async function withinReach(
  engine: Engine,
  table: Table,
  features: Outputs,
  run: Run,
): Promise<{ table: Table; features: Outputs }> {
  const share = Number.isFinite(engine.fetchLimit)
    ? engine.fetchLimit / (await countExamples(engine, table)).examples
    : 1;
  if (share >= 1) return { table, features };
  const drawn = filter(
    engine,
    table,
    isDrawn(coalesce(hashText(coalesce(roleOf.query, roleOf.session)), ordinal), share),
  );
  const all = await features.relation.table(features.exprs);
  const sql = `(SELECT * FROM ${all.sql} WHERE ${ORDINAL} IN (SELECT ${ORDINAL} FROM ${drawn.sql}))`;
  return {
    table: drawn,
    features: { relation: relationOf(engine, { ...all, sql }, run), exprs: columnsOf(all.schema) },
  };
}

/** The feature columns and the ordinals, in order. */
function streamFeatures({ relation, exprs }: Outputs, featureColumns: readonly FeatureColumn[]): AsyncIterable<Batch> {
  return relation.batches({
    [ORDINAL]: ordinal,
    ...Object.fromEntries(planOutputs(featureColumns).map(({ name }) => [name, exprs[name]])),
  });
}

/** The plan's outputs in memory with their ordinals, and the feature columns with the lengths that their vectors turned out to have. */
export async function fetchInputs(
  features: Outputs,
  given: readonly FeatureColumn[],
): Promise<{ inputs: Inputs; ordinals: Float64Array; featureColumns: readonly FeatureColumn[] }> {
  const parts: Inputs[] = [];
  const ordinals: Float64Array[] = [];
  let featureColumns = given;
  for await (const batch of streamFeatures(features, featureColumns)) {
    featureColumns = sizeVectors(featureColumns, batch);
    parts.push(inputsOf(batch, featureColumns));
    ordinals.push((batch.columns[ORDINAL] as Float64Array).slice());
  }
  return { inputs: joinInputs(parts), ordinals: concatenated(ordinals), featureColumns };
}

/** What rankers take for the `rows` that have these features, in order. Standings need whole lists, and so come in one part. */
export async function* streamInputs(
  engine: Engine,
  rows: Table,
  features: Outputs,
  featureColumns: readonly FeatureColumn[],
): AsyncIterable<{ inputs: Inputs; ordinals: Float64Array }> {
  if (featureColumns.some(({ standing }) => standing)) {
    const { inputs, ordinals } = await fetchInputs(features, featureColumns);
    yield { inputs: withStandings(inputs, featureColumns, await fetchLists(engine, rows)), ordinals };
    return;
  }
  for await (const batch of streamFeatures(features, featureColumns))
    yield { inputs: inputsOf(batch, featureColumns), ordinals: batch.columns[ORDINAL] as Float64Array };
}

/** Each row's list, in order. */
export async function fetchLists(engine: Engine, rows: Table): Promise<Int32Array> {
  const wanted = select(engine, rows, { id: roleOf.query, moment: roleOf.time });
  const { columns } = await fetchBatch(engine, inOrder(wanted, ["id", "moment"]), wanted.schema);
  return listCodes(columns.id, columns.moment);
}

/** Each row's code for this key, in order, or -1. Undefined if no row has the key. */
export async function fetchGroups(engine: Engine, rows: Table, key: Expr): Promise<Int32Array | undefined> {
  const wanted = select(engine, rows, { key });
  const { columns } = await fetchBatch(engine, inOrder(wanted, ["key"]), wanted.schema);
  const keys = columns.key as readonly (string | null)[];
  if (keys.every((one) => one === null)) return undefined;
  return codeValues(keys).codes.map((code, row) => (keys[row] === null ? -1 : code));
}
