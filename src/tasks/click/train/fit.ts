// Fitting a plan on a part of the examples.

import { RecsmithError } from "../../../base/errors.ts";
import { option } from "../../../base/option-names.ts";
import { quiet, type Run } from "../../../base/run.ts";
import { counted } from "../../../base/words.ts";
import { countExamples } from "../../../dataset/examples/label.ts";
import type { ExampleRules } from "../../../dataset/examples/rules.ts";
import type { Engine, Table } from "../../../engine/engine.ts";
import type { Outputs } from "../../../features/execute/relation.ts";
import { type Definition, fitPlan } from "../../../features/fit/fit.ts";
import type { JoinedTables } from "../../../features/joins.ts";
import type { PlanState } from "../../../features/state.ts";
import type { Examples } from "../../../models/ranking/examples.ts";
import type { Registry } from "../../../models/registry.ts";
import { featuresOf, fetchExamples, planInput } from "../examples.ts";
import { chooseFeatureColumns, type FeatureColumn } from "../feature-columns.ts";

/** What every fit of one training shares. */
export interface ClickTraining {
  readonly engine: Engine;
  readonly registry: Registry;
  readonly rules: ExampleRules;
  readonly tables: JoinedTables;
  /** How the file's columns were written, which holds for single rows too. */
  readonly columnFormats: Readonly<Record<string, string>>;
}

interface PreparedExamples {
  readonly plan: PlanState;
  readonly featureColumns: readonly FeatureColumn[];
  readonly training: Examples;
}

export async function prepareTraining(
  { engine, rules, tables, columnFormats }: ClickTraining,
  definition: Definition,
  rows: Table,
  run: Run,
): Promise<PreparedExamples> {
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
  const [features] = delivered;
  const { examples: training, featureColumns } = await fetchExamples(
    engine,
    rows,
    features,
    chooseFeatureColumns(definition, plan, rules, run),
    run,
  );
  return { plan, featureColumns, training };
}

export async function prepareUnseen(
  { engine, rules }: ClickTraining,
  { plan, featureColumns }: PreparedExamples,
  rows: Table,
  run: Run,
): Promise<Examples> {
  const features = await featuresOf(engine, { plan, rules }, rows, { labels: false }, quiet(run));
  return (await fetchExamples(engine, rows, features, featureColumns, run)).examples;
}
