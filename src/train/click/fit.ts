// Fitting a plan on a part of the examples.

import { RecsmithError } from "../../base/errors.ts";
import { quiet, type Run } from "../../base/run.ts";
import { counted } from "../../base/words.ts";
import { countExamples } from "../../data/examples/label.ts";
import type { ExampleRules } from "../../data/examples/rules.ts";
import type { Engine, Table } from "../../engine/engine.ts";
import { type Definition, fitPlan } from "../../features/fit.ts";
import type { JoinedTables } from "../../features/joins.ts";
import type { State } from "../../features/state.ts";
import type { Examples } from "../../models/examples.ts";
import { featuresOf, fetchExamples, planInput } from "../../recommender/click/examples.ts";
import { chooseFeeds, type Feed } from "../../recommender/click/feeds.ts";

/** What every fit of one training shares. */
export interface Context {
  readonly engine: Engine;
  readonly rules: ExampleRules;
  readonly tables: JoinedTables;
  /** How the file's columns were written, which holds for single rows too. */
  readonly habits: Readonly<Record<string, string>>;
}

interface Prepared {
  readonly plan: State;
  readonly feeds: readonly Feed[];
  readonly training: Examples;
}

export async function prepareTraining(
  { engine, rules, tables, habits }: Context,
  definition: Definition,
  rows: Table,
  run: Run,
): Promise<Prepared> {
  const { examples, positives } = await countExamples(engine, rows);
  if (positives === 0 || positives === examples) {
    throw new RecsmithError(
      `Once some examples are held out, the ${counted(examples, "example")} left to train on have only one class. Give more of the other, or try --split random.`,
    );
  }
  const delivered: Table[] = [];
  const plan = await fitPlan(
    engine,
    definition,
    {
      tables,
      read: async (schema) => ({
        ...planInput(engine, rows, rules, schema, { labels: true }),
        habits,
        places: rules.from,
      }),
      deliver: async (features) => void delivered.push(features),
    },
    quiet(run),
  );
  const [features] = delivered;
  const { examples: training, feeds } = await fetchExamples(
    engine,
    rows,
    features,
    chooseFeeds(definition, plan, rules, run),
  );
  return { plan, feeds, training };
}

export async function prepareUnseen(
  { engine, rules }: Context,
  { plan, feeds }: Prepared,
  rows: Table,
  run: Run,
): Promise<Examples> {
  const features = await featuresOf(engine, { plan, rules }, rows, { labels: false }, quiet(run));
  return (await fetchExamples(engine, rows, features, feeds)).examples;
}
