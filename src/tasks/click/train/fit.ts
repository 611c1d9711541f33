// Fitting a plan on a part of the examples.

import { RecsmithError } from "../../../base/errors.ts";
import { option } from "../../../base/option-names.ts";
import { quiet, type Run } from "../../../base/run.ts";
import { counted } from "../../../base/words.ts";
import { countExamples } from "../../../dataset/examples/label.ts";
import { isExample, roleOf } from "../../../dataset/examples/rows.ts";
import type { ExampleRules } from "../../../dataset/examples/rules.ts";
import type { Engine, Table } from "../../../engine/engine.ts";
import { filter } from "../../../engine/query.ts";
import { coalesce } from "../../../expr/conditions.ts";
import type { PositionBias } from "../../../features/auto/position-bias.ts";
import type { Outputs } from "../../../features/execute/relation.ts";
import { fitPlan } from "../../../features/fit/fit.ts";
import type { JoinedTables } from "../../../features/joins.ts";
import type { PlanState } from "../../../features/state.ts";
import type { Examples } from "../../../models/ranking/examples.ts";
import type { Registry } from "../../../models/registry.ts";
import { featuresOf, fetchGroups, fetchInputs, fetchLists, planInput, withinReach } from "../examples.ts";
import { chooseFeatureColumns, type FeatureColumn } from "../feature-columns.ts";
import { fetchOutcomes, type Outcomes, targetOf } from "../outcomes.ts";
import { standingsFor, withStandings } from "../standings.ts";
import type { FeaturePlan } from "./features.ts";

/** What every fit of one training shares. */
export interface ClickTraining {
  readonly engine: Engine;
  readonly registry: Registry;
  readonly rules: ExampleRules;
  readonly tables: JoinedTables;
  readonly positionBias: PositionBias;
  /** How the file's columns were written, which holds for single rows too. */
  readonly columnFormats: Readonly<Record<string, string>>;
}

/** Beside what rankers learn from, what they are measured against. */
export interface ClickExamples extends Examples {
  readonly outcomes: Outcomes;
}

export interface PreparedExamples {
  readonly plan: PlanState;
  readonly featureColumns: readonly FeatureColumn[];
  readonly training: ClickExamples;
  /** A code for each example's user or guest. */
  fetchOwners(): Promise<Int32Array | undefined>;
}

/** Ranks and gaps make networks slower, and no better. */
const standingColumn = ({ name, standing }: Required<Pick<FeatureColumn, "name" | "standing">>): FeatureColumn => ({
  name,
  standing,
  type: "number",
  size: 1,
  offset: 0,
  only: standing.as === "length" ? undefined : "trees",
});

export async function prepareTraining(
  context: ClickTraining,
  { plan: definition, standings: chosen }: FeaturePlan,
  rows: Table,
  run: Run,
): Promise<PreparedExamples> {
  const { engine, rules, tables, columnFormats } = context;
  const { examples, positives } = await countExamples(engine, rows);
  if (positives === 0 || positives === examples) {
    throw new RecsmithError(
      `Once some examples are held out, the ${counted(examples, "example")} left to train on have only one class. Give more of the other, or try ${option("split", { by: "random" })}.`,
    );
  }
  const delivered: Outputs[] = [];
  const plan = await fitPlan(
    engine,
    definition,
    {
      tables,
      read: async (schema) => ({
        ...planInput(engine, rows, rules, schema, { labels: true }, quiet(run)),
        columnFormats,
        places: rules.from,
      }),
      deliver: async (features) => void delivered.push(features),
    },
    quiet(run),
  );
  const outputs = chooseFeatureColumns(definition, plan, rules, run);
  const {
    examples: own,
    featureColumns: sized,
    fetchOwners,
  } = await fetchExamples(context, rows, delivered[0], outputs, run);
  const standings = (rules.hasRequests && own.groups ? standingsFor(sized, own, own.groups) : []).filter(
    ({ name }) => chosen?.includes(name) ?? true,
  );
  const featureColumns = [...sized, ...standings.map(standingColumn)];
  return { plan, featureColumns, training: completed(own, featureColumns), fetchOwners };
}

export async function prepareUnseen(
  context: ClickTraining,
  { plan, featureColumns }: PreparedExamples,
  rows: Table,
  run: Run,
): Promise<ClickExamples> {
  const features = await featuresOf(
    context.engine,
    { plan, rules: context.rules },
    rows,
    { labels: false },
    quiet(run),
  );
  return completed((await fetchExamples(context, rows, features, featureColumns, run)).examples, featureColumns);
}

const completed = (examples: ClickExamples, featureColumns: readonly FeatureColumn[]): ClickExamples =>
  examples.groups ? { ...examples, ...withStandings(examples, featureColumns, examples.groups) } : examples;

/** The examples in memory, without standings, and the feature columns with the lengths that their vectors turned out to have. */
async function fetchExamples(
  { engine, rules, positionBias }: ClickTraining,
  all: Table,
  allFeatures: Outputs,
  given: readonly FeatureColumn[],
  run: Run,
): Promise<{ examples: ClickExamples } & Pick<PreparedExamples, "featureColumns" | "fetchOwners">> {
  const { table, features } = await withinReach(engine, all, allFeatures, run);
  const { inputs, featureColumns } = await fetchInputs(features, given);
  const rows = filter(engine, table, isExample);
  const outcomes = await fetchOutcomes(engine, rows, rules);
  const groups = rules.hasRequests
    ? await fetchLists(engine, rows)
    : await fetchGroups(engine, rows, coalesce(roleOf.query, coalesce(roleOf.session, roleOf.user)));
  const fetchOwners = () => fetchGroups(engine, rows, coalesce(roleOf.user, roleOf.session));
  return {
    examples: { ...inputs, ...targetOf(outcomes, rules, positionBias), groups, outcomes },
    featureColumns,
    fetchOwners,
  };
}
