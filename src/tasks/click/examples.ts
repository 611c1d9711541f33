// From a table of examples, through a plan, to what rankers take.

import { mapValues } from "../../base/grouping.ts";
import type { Run } from "../../base/run.ts";
import { countExamples } from "../../dataset/examples/label.ts";
import { isExample, roleOf } from "../../dataset/examples/rows.ts";
import type { ExampleRules } from "../../dataset/examples/rules.ts";
import { type Engine, ORDINAL, type Table } from "../../engine/engine.ts";
import { fetchBatch, filter, inOrder, isDrawn, ordinal, select } from "../../engine/query.ts";
import { subtract } from "../../expr/arithmetic.ts";
import { asInteger, coalesce, when } from "../../expr/conditions.ts";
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
import { type Examples, type Inputs, joinInputs } from "../../models/ranking/examples.ts";
import { type FeatureColumn, inputsOf, sizeVectors } from "./feature-columns.ts";

/** More than any table has rows, so that taking it from an ordinal makes the row a given one. */
const ALL_ROWS = 2 ** 40;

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
    return readAs(kind, name === rules.known ? roleOf.known : asInteger(roleOf.label)).value;
  });
  const placed = when(own, ordinal, retyped(subtract(ordinal, ALL_ROWS), "integer"));
  const rows = select(engine, table, { ...cells, [ORDINAL]: placed });
  return {
    ...rows,
    relation: relationOf(engine, rows, run),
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
export function streamFeatures(
  { relation, exprs }: Outputs,
  featureColumns: readonly FeatureColumn[],
): AsyncIterable<Batch> {
  return relation.batches({
    [ORDINAL]: ordinal,
    ...Object.fromEntries(featureColumns.map(({ name }) => [name, exprs[name]])),
  });
}

/** The examples in memory, and the feature columns with the lengths that their vectors turned out to have. */
export async function fetchExamples(
  engine: Engine,
  all: Table,
  allFeatures: Outputs,
  given: readonly FeatureColumn[],
  run: Run,
): Promise<{ examples: Examples; featureColumns: readonly FeatureColumn[] }> {
  const { table, features } = await withinReach(engine, all, allFeatures, run);
  const parts: Inputs[] = [];
  let featureColumns = given;
  for await (const batch of streamFeatures(features, featureColumns)) {
    featureColumns = sizeVectors(featureColumns, batch);
    parts.push(inputsOf(batch, featureColumns));
  }
  const { labels, groups } = await fetchLabels(
    engine,
    table,
    coalesce(roleOf.query, coalesce(roleOf.session, roleOf.user)),
  );
  return { examples: { ...joinInputs(parts), labels, groups }, featureColumns };
}

/** The examples' labels in order, and their groups by this key, if any has one. */
export async function fetchLabels(
  engine: Engine,
  table: Table,
  key: Expr,
): Promise<Pick<Examples, "labels" | "groups">> {
  const wanted = select(engine, filter(engine, table, isExample), { label: asInteger(roleOf.label), key });
  const { columns } = await fetchBatch(engine, inOrder(wanted, ["label", "key"]), wanted.schema);
  const keys = columns.key as readonly (string | null)[];
  const groups = keys.some((one) => one !== null)
    ? codeValues(keys).codes.map((code, row) => (keys[row] === null ? -1 : code))
    : undefined;
  return { labels: Float32Array.from(columns.label as Float64Array), groups };
}
