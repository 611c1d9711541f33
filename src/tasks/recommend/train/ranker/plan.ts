// The ranker's plan: the automatic one or a config's, fitted on the events before a cut-off.

import type { Arrays } from "../../../../base/arrays.ts";
import { mapValues } from "../../../../base/grouping.ts";
import type { Run } from "../../../../base/run.ts";
import { quiet } from "../../../../base/run.ts";
import type { EventTable } from "../../../../dataset/events.ts";
import { topWeight } from "../../../../dataset/labels.ts";
import { select } from "../../../../engine/query.ts";
import { divide } from "../../../../expr/arithmetic.ts";
import { and, greater, isNull, not } from "../../../../expr/conditions.ts";
import type { Exprs } from "../../../../expr/rewrite.ts";
import type { Schema } from "../../../../expr/tree.ts";
import { columnsOf, literal } from "../../../../expr/tree.ts";
import { rankingRecipe } from "../../../../features/auto/ranking.ts";
import { relationOf } from "../../../../features/execute/executors.ts";
import { withFolds } from "../../../../features/execute/request/folds.ts";
import { fitPlan } from "../../../../features/fit/fit.ts";
import type { Input } from "../../../../features/inputs.ts";
import { definition } from "../../../../features/plan.ts";
import type { Registry } from "../../../../models/registry.ts";
import { Dataset } from "../../../../pipeline/dataset.ts";
import type { ListContents, Ranking } from "../../../../pipeline/model.ts";
import { plainNumbers } from "../../../../pipeline/rank/config-features.ts";
import { describingColumns, itemColumns } from "../../../../pipeline/rank/items.ts";
import { itemTables, packRankerPlan } from "../../../../pipeline/rank/plan.ts";
import { sourceNames } from "../../../../pipeline/retrieve/sources.ts";
import type { ListTraining } from "../context.ts";

/** As `features print` gives it. */
export function automaticRecipe(dataset: Dataset, { retrievers }: Registry): ReturnType<typeof rankingRecipe> {
  const ranking = dataset.contents.settings.ranking as Ranking;
  const isImpersonal = (name: string) =>
    ranking.others.some((other) => other.name === name && retrievers[other.model].impersonal);
  return rankingRecipe({
    halfLives: ranking.halfLives,
    sources: sourceNames(dataset.contents, ranking).map((name) => ({
      name,
      isPersonal: !isImpersonal(name),
      lastItems: ranking.others.find((other) => other.name === name)?.lastItems,
    })),
    follows: dataset.contents.settings.follows,
    ...describingColumns(itemColumns(dataset)),
  });
}

/** `contents` are the first stage's, with the facts about items. */
export async function fitRankerPlan(
  { engine, registry, ranker }: ListTraining,
  contents: ListContents,
  events: EventTable,
  run: Run,
): Promise<Arrays> {
  const dataset = new Dataset(contents);
  const { plan, labels = {} } = ranker?.features
    ? { plan: ranker.features[definition], labels: ranker.labels }
    : automaticRecipe(dataset, registry);
  const { user, item, time, eventWeight, quantity } = columnsOf(events.schema);
  const inputs: Exprs = {
    user,
    item,
    time: contents.settings.roles.time ? time : literal(0, "time"),
    weight: divide(eventWeight, topWeight(contents.settings.rules)),
    quantity,
  };
  async function read(schema: Schema): Promise<Input> {
    const cells = mapValues(schema, (kind, name) => inputs[name] ?? literal(null, kind));
    const table = select(engine, events, cells, and(greater(quantity, 0), not(isNull(user))));
    const about = {
      label: "the events",
      rows: contents.histories.item.length,
      absent: [],
      places: {},
      columnFormats: {},
    };
    return { ...table, ...about, relation: relationOf(engine, table, run) };
  }
  const folded = { ...plan, outputs: withFolds(plan.outputs, "user") };
  const state = await fitPlan(
    engine,
    folded,
    { tables: itemTables(dataset, plan.joins), read, isForNewRows: true },
    quiet(run),
  );
  const named = plainNumbers(state).map((id) => [id, Object.hasOwn(labels, id) ? labels[id] : id]);
  return packRankerPlan({ state, labels: Object.fromEntries(named) });
}
