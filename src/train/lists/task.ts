// The top-N task.

import type { Writable } from "../../base/arrays.ts";
import { RecsmithError } from "../../base/errors.ts";
import { mapValues } from "../../base/grouping.ts";
import { lazy } from "../../base/lazy.ts";
import { type NotingRun, type Run, within } from "../../base/run.ts";
import type { SideName } from "../../data/attributes/key.ts";
import type { Events } from "../../data/events.ts";
import { type EventTable, readEvents, withSoundUsers } from "../../data/events.ts";
import { readFacts } from "../../data/facts.ts";
import { loadHistories, numberEvents } from "../../data/histories.ts";
import type { Sheet } from "../../data/read/sheets.ts";
import { splitEvents } from "../../data/splits.ts";
import type { Engine } from "../../engine/engine.ts";
import { definition } from "../../features/plan.ts";
import { editsOf, hiddenUsers, NO_CHANGES } from "../../intake/changes.ts";
import { fitModel } from "../../models/fit.ts";
import type { AlsOptions } from "../../models/retrieval/als.ts";
import { RETRIEVER_NAMES, type RetrieverName, retrievers } from "../../models/retrievers.ts";
import { editedLists } from "../../recommender/lists/catalogue.ts";
import {
  type ListContents,
  type ListEvaluation,
  type ListSettings,
  type SourceRecall,
  TWO_STAGE,
} from "../../recommender/lists/contents.ts";
import { Lists } from "../../recommender/lists/lists.ts";
import { ListJudge } from "../../recommender/lists/measure.ts";
import { LIST_METRICS } from "../../recommender/lists/metrics.ts";
import { rulesIn } from "../../recommender/lists/rules/rules.ts";
import { packSide, Side } from "../../recommender/lists/side.ts";
import { masked } from "../../recommender/masked.ts";
import { chooseMetric } from "../contest.ts";
import { DEFAULT_CUT_OFF, type Settled } from "../options.ts";
import { type Task, trainTask } from "../protocol.ts";
import { countsOf, readSides } from "../sides.ts";
import { aimAsBefore, typesFrom } from "./aim.ts";
import { checkAsked, checkLearnable, checkRules } from "./checks.ts";
import { type Choice, choose, mostWork, wantsRanker } from "./choose.ts";
import { fitOnCluster, spillHistories } from "./cluster.ts";
import { readConfig } from "./config.ts";
import { type Context, fitFirstStage, prepare, withIndexes } from "./fit.ts";
import { affordable, earlierHoldouts, School } from "./ranker/school.ts";
import { withTrees } from "./ranker/trees.ts";
import { type Sampler, userSampler } from "./sample.ts";
import { showcase } from "./showcase.ts";

export async function trainLists(
  engine: Engine,
  sheets: readonly Sheet[],
  options: Settled,
  run: NotingRun,
  reused?: ListContents,
): Promise<ListContents & { spilled?: Writable }> {
  const { repeats = false, k = DEFAULT_CUT_OFF } = options;
  const metric = chooseMetric(LIST_METRICS, options.metric);
  const events = await withSoundUsers(
    engine,
    await readEvents(engine, sheets, options, run, reused?.settings),
    options,
    run,
  );
  const { roles, rules } = events;
  await checkLearnable(engine, events);
  const lacked = (model: RetrieverName) =>
    [retrievers[model].needs].find((role) => role && !(role in roles || role in options.tables));
  checkAsked(options, events, lacked, reused);
  const parts = await splitEvents(engine, events, { ...options, repeats }, run);
  const { by } = parts.split;

  const sampler = await userSampler(engine, parts.all, options.sample, run);
  const everyone: Sampler = (rows) => rows;
  const sample = sampler ?? everyone;
  const inMemory = engine.cluster ? sample : everyone;
  const log = await loadHistories(engine, inMemory(parts.all), parts.all);
  const all = engine.cluster && (await numberEvents(engine, parts.all));
  const users = (all?.owners as string[] | undefined) ?? log.users;
  const loggedOf = async (side: SideName) => ({
    column: roles[side === "items" ? "item" : "user"],
    ids: await countsOf(engine, parts.all, side === "items" ? "item" : "user"),
  });
  const plan = options.features?.[definition];
  const mayRank = reused ? reused.settings.ranking !== undefined : wantsRanker(options, by);
  const context: Context = {
    engine,
    sample: inMemory,
    settings: {
      repeats,
      roles,
      rules,
      recency: recencyOf(events),
      listRules: { ...(!options.dropRules && reused?.settings.listRules), ...rulesIn(options) },
    },
    sides: mapValues(await readSides(engine, loggedOf, options, run), (table) => new Side(packSide(table))),
    facts: mayRank ? await readFacts(engine, sheets, options.columns ?? {}, run) : undefined,
    config: plan && (await readConfig(engine, sheets, roles, plan, options.tables, run)),
  };
  const whole = await prepare(context, parts.all, run, log);
  checkRules(new Lists(await fitFirstStage(context, whole, { model: "popular", options: {} }, run)), options, run);

  const field = {
    models: retrievers,
    names: RETRIEVER_NAMES.filter((model) => !lacked(model) && (retrievers[model].suits?.(whole.likes) ?? true)),
    metric,
    whole: whole.likes,
    mostWork: mostWork(whole.likes),
  };
  const heldEvents = log.item.length * Math.min(parts.split.size ?? 0.1, 0.1);
  const earlier = lazy(() => earlierHoldouts(context, events, parts, heldEvents, run));
  let tested: ListContents | undefined;
  let recalls: readonly SourceRecall[] | undefined;
  const task: Task<EventTable, Choice, ListContents, ListEvaluation> = {
    async choose([holdout]) {
      if (reused) return chosenBefore(context, reused.settings, by === "time", run);
      const choice = await choose({ ...context, sample }, holdout, { field, options, by, earlier }, run);
      // A sample's retrievers and counters are noisier than those that the trees will meet, so its lessons serve only to choose.
      return sampler && choice.school
        ? { ...choice, school: new School(context, choice.design, by === "time") }
        : choice;
    },
    // A fit learns from every holdout that lies within its own rows.
    async fit(rows, { design, school }, stage) {
      const isLast = rows === parts.all;
      if (isLast) recalls = (await school?.lesson(parts.test, stage, tested))?.recalls;
      const lessons = await school?.lessons(
        [
          ...(sampler ? [] : affordable(await earlier(), design, whole.likes)),
          ...parts.validation,
          ...(isLast ? [parts.test] : []),
        ],
        stage,
      );
      if (lessons?.length === 0)
        throw new RecsmithError(
          "No held-out like was among the candidates, so the ranker has nothing to learn from. Train without --reuse.",
        );
      const prepared = isLast ? whole : await prepare(context, rows, stage);
      if (all) {
        const fitted = await fitOnCluster(
          engine,
          isLast ? all : await numberEvents(engine, rows),
          design.options as AlsOptions,
          stage,
        );
        const rest = await fitFirstStage(context, prepared, { ...design, model: "popular", options: {} }, stage);
        return { ...rest, ...fitted, settings: { ...rest.settings, ...design } };
      }
      tested = await fitFirstStage(context, prepared, design, stage);
      return lessons ? withTrees(tested, lessons, stage) : tested;
    },
    measure: async (contents, rows, stage) =>
      new ListJudge(new Lists(contents), await loadHistories(engine, sample(rows)), k, by === "items").evaluate(stage),
  };
  const { choice, test, fitted: refitted } = await trainTask(task, parts, run);
  const fitted = await withIndexes(refitted, run);

  // The cart page needs `together` whichever model makes the lists. Options that were tuned for those lists would not suit it.
  const forCarts = retrievers.together.options.parse(options.model === "together" ? (options.options ?? {}) : {});
  const together =
    roles.session &&
    (await fitModel("together", retrievers.together, whole.likes, forCarts, within(run, "Finding what goes together")));
  const { changes = NO_CHANGES } = options;
  const lists = editedLists(masked(fitted, [], hiddenUsers(changes)) as ListContents, editsOf(changes, "item"));
  const { items, item } = fitted.histories;
  return {
    ...fitted,
    ...(together && { together }),
    ...(all && { spilled: await spillHistories(engine, all, run) }),
    report: {
      task: "recommend",
      model: choice.model,
      options: choice.design.ranking?.options ?? choice.design.options,
      users: users.length,
      items: items.length,
      catalogued: fitted.items?.ids.length,
      events: all?.offsets.at(-1) ?? item.length,
      aim: choice.design.aim === undefined ? undefined : typesFrom(rules, choice.design.aim),
      seed: run.seed,
      split: parts.split,
      metric,
      validation: choice.validation,
      test,
      recalls,
      importances: lists.reranker?.importances,
      showcase: await showcase(lists, k, run),
      notes: run.notes,
    },
  };
}

function chosenBefore(context: Context, earlier: ListSettings, isByTime: boolean, run: Run): Choice {
  const { model, options, ranking } = earlier;
  const design = { model, options, ranking, aim: aimAsBefore(context.settings.rules, earlier, run) };
  run.onNote("The choices are those of the earlier model, so nothing was searched or validated.");
  return {
    model: ranking ? TWO_STAGE : model,
    design,
    validation: [],
    school: ranking && new School(context, design, isByTime),
  };
}

/**
 * Within a visit, interest moves on from item to item. A customer's taste does not, so there the order only decides
 * between items that are otherwise level. A log with neither times nor sessions has no order to go by.
 */
function recencyOf({ roles, rules }: Events): number | undefined {
  if (rules.sessionsAreUsers || roles.user === roles.session) return 0.8;
  return roles.time || roles.session ? 0.999 : undefined;
}
