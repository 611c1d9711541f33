// Training a top-N model.

import { RecsmithError } from "../../../base/errors.ts";
import { indexIds } from "../../../base/ids.ts";
import { option } from "../../../base/option-names.ts";
import { type Run, within } from "../../../base/run.ts";
import type { EventTable } from "../../../dataset/events.ts";
import { loadHistories } from "../../../dataset/histories.ts";
import { signInsOf } from "../../../dataset/identity.ts";
import { editsOf, hiddenUsers } from "../../../dataset/intake/changes.ts";
import { packSignIns } from "../../../dataset/sign-ins.ts";
import { fitModel } from "../../../models/fit.ts";
import { Dataset } from "../../../pipeline/dataset.ts";
import type { ListContents } from "../../../pipeline/model.ts";
import { openPipeline } from "../../../pipeline/pipeline.ts";
import { sourceNames } from "../../../pipeline/retrieve/sources.ts";
import { chooseMetric } from "../../../tune/selection.ts";
import { cutOffsOf, type TrainingOptions } from "../../shared/options.ts";
import { runProtocol, type TrainingSteps } from "../../shared/protocol.ts";
import type { Training, TrainingData } from "../../task.ts";
import { maskLists } from "../mask.ts";
import { measureLists } from "../measure/measure.ts";
import type { ListEvaluation, RecommendContents } from "../report.ts";
import { choose, chosenBefore, type ListChoice } from "./choose.ts";
import type { ListTraining, PreparedEvents } from "./context.ts";
import { fitFirstStage, prepare, withIndexes } from "./fit.ts";
import { noteLackedSources } from "./ranker/config.ts";
import { affordable } from "./ranker/cut-offs.ts";
import { rankerDistributions } from "./ranker/distributions.ts";
import { automaticRecipe } from "./ranker/plan.ts";
import { withScorer } from "./ranker/scorer.ts";
import { withShownIfBetter } from "./ranker/shown-choice.ts";
import { EVERYONE } from "./sample.ts";
import { sampleLists } from "./sample-lists.ts";
import { type Setup, setUp } from "./setup.ts";
import { typesFrom } from "./target.ts";

export async function trainLists(
  training: Training<RecommendContents>,
  data: TrainingData,
): Promise<RecommendContents> {
  const { engine, registry, options, run, reused } = training;
  const [k, ...otherK] = cutOffsOf(options);
  const metric = chooseMetric(registry.listMetrics, options.metric);
  if (reused?.report?.imported)
    run.onNote(
      `The earlier model's sources are kept, but not its ranker from ${reused.report.imported.library}: one is trained here in its place. To go on with yours, import it into the new model.`,
    );
  const setup = await setUp(training, data);
  const { context, parts, whole, sampler = EVERYONE } = setup;

  const steps: TrainingSteps<EventTable, ListChoice, RecommendContents, ListEvaluation> = {
    choose: async (holdouts) =>
      reused ? chosenBefore(setup, reused.settings, run) : choose(setup, holdouts, metric, options, run),
    fit: (rows, choice, stage) => fitStages(setup, rows, choice, options, stage),
    async measure(contents, rows, stage) {
      const table = sampler(rows);
      const { by } = parts.split;
      const { measured } = context.budget;
      const replay = by === "time" ? { rows: await context.config?.rowsOf(table), requests: measured / 3 } : undefined;
      const later = { table, histories: await loadHistories(engine, table), replay };
      return measureLists(
        engine,
        openPipeline(contents, registry),
        later,
        { k, otherK, users: measured, onlyLater: by === "items" },
        stage,
      );
    },
  };
  const { choice, test, fitted: refitted } = await runProtocol(steps, parts, run);
  const {
    design: { options: chosen, ranking, targetWeight },
    exampleCache,
  } = choice;
  const histories = { ...refitted.histories, ...(await whole.cluster?.histories(run)) };
  const fitted = { ...(await withIndexes(context, refitted, run)), histories };
  const { users, items, item } = histories;
  if (ranking) noteLackedSources(options.ranker, sourceNames(fitted, ranking), run);
  // A cluster's log may have more sessions than fit in memory.
  const signIns = whole.cluster ? [] : await signInsOf(engine, setup.events);

  const hidden = hiddenUsers(data.changes);
  const pipeline = openPipeline(
    hidden.size > 0 ? maskLists(fitted, { hidden }) : fitted,
    registry,
    editsOf(data.changes, "item"),
  );
  return {
    ...fitted,
    exported: data.exported,
    ...(signIns.length > 0 && { signIns: packSignIns(signIns, indexIds(users)) }),
    report: {
      task: "recommend",
      model: choice.model,
      options: ranking?.options ?? chosen,
      users: users.length,
      items: items.length,
      catalogued: fitted.items?.ids.length,
      events: item.length,
      aim: targetWeight === undefined ? undefined : typesFrom(context.settings.rules, targetWeight),
      seed: run.seed,
      split: parts.split,
      metric: metric.name,
      validation: choice.validation,
      test,
      recalls: (await exampleCache?.at(parts.test, run))?.recalls,
      importances: pipeline.reranker?.importances,
      features: ranking && !ranking.hasOwnFeatures ? automaticRecipe(new Dataset(fitted), registry).source : undefined,
      showcase: await sampleLists(pipeline, k, run),
      notes: run.notes,
    },
  };
}

/** The ranker learns from every holdout that lies within the `rows`. */
async function fitStages(
  { context, parts, sampler, whole, earlier }: Setup,
  rows: EventTable,
  { design, exampleCache, skipsEarlier, haste }: ListChoice,
  options: TrainingOptions,
  run: Run,
): Promise<RecommendContents> {
  const isLast = rows === parts.all;

  const examples = await exampleCache?.atEach(
    [
      ...(sampler || skipsEarlier ? [] : affordable(context, await earlier(), design, whole.interactions)),
      ...parts.validation,
      ...(isLast ? [parts.test] : []),
    ],
    run,
  );
  if (examples?.length === 0)
    throw new RecsmithError(
      `No held-out positive was among the candidates, so the ranker has nothing to learn from. Train without ${option("reuse")}.`,
    );
  const prepared = isLast ? whole : await prepare(context, rows, run);
  const firstStage = await fitFirstStage(context, prepared, design, run);
  if (!isLast) await exampleCache?.at(parts.test, run, firstStage);
  const learnt = examples && isLast ? await withShownIfBetter(context.registry, firstStage, examples, run) : examples;
  const ranked = learnt
    ? await withScorer(context.registry, firstStage, learnt, run, undefined, isLast ? 1 : haste)
    : firstStage;
  const described = examples && isLast && { distributions: rankerDistributions(examples, run) };
  return { ...ranked, ...described, ...(await fitTogether(context, prepared, options, run)) };
}

/** The cart page needs `together` whichever model makes the lists. Options that were tuned for those lists would not suit it. */
async function fitTogether(
  context: ListTraining,
  { interactions }: PreparedEvents,
  { named }: TrainingOptions,
  run: Run,
): Promise<Pick<ListContents, "together">> {
  if (!context.settings.roles.session) return {};
  const { together } = context.registry.retrievers;
  const settings = together.options.parse(named.find(({ model }) => model === "together")?.options ?? {});
  const fitted = await fitModel(
    "together",
    together,
    interactions,
    settings,
    within(run, "Finding what goes together"),
  );
  return { together: { ...fitted, options: [settings] } };
}
