// The top-N task.

import { RecsmithError, UsageError } from "../../base/errors.ts";
import { mapValues } from "../../base/grouping.ts";
import { lazy } from "../../base/lazy.ts";
import { type NotingRun, type Run, within } from "../../base/run.ts";
import { listed, quoted } from "../../base/words.ts";
import type { SideName } from "../../data/attributes/key.ts";
import { type Events, type EventTable, readEvents } from "../../data/events.ts";
import { readFacts } from "../../data/facts.ts";
import { loadHistories } from "../../data/histories.ts";
import type { Sheet } from "../../data/read/sheets.ts";
import { splitEvents } from "../../data/splits.ts";
import type { Engine } from "../../engine/engine.ts";
import { fetchRows } from "../../engine/query.ts";
import { definition } from "../../features/plan.ts";
import { fitModel } from "../../models/fit.ts";
import { RETRIEVER_NAMES, type RetrieverName, retrievers } from "../../models/retrievers.ts";
import {
  type ListContents,
  type ListEvaluation,
  type SourceRecall,
  TWO_STAGE,
} from "../../recommender/lists/contents.ts";
import { Lists } from "../../recommender/lists/lists.ts";
import { ListJudge } from "../../recommender/lists/measure.ts";
import { LIST_METRICS } from "../../recommender/lists/metrics.ts";
import { rulesIn } from "../../recommender/lists/rules/rules.ts";
import { checkPins } from "../../recommender/lists/rules/selection.ts";
import { packSide, Side } from "../../recommender/lists/side.ts";
import { chooseMetric } from "../contest.ts";
import { DEFAULT_CUT_OFF, type Settled } from "../options.ts";
import { type Task, trainTask } from "../protocol.ts";
import { readSides } from "../sides.ts";
import { type Choice, choose, wantsRanker } from "./choose.ts";
import { readConfig } from "./config.ts";
import { type Context, fitFirstStage, prepare } from "./fit.ts";
import { earlierHoldouts, School, withTrees } from "./ranker.ts";
import { showcase } from "./showcase.ts";

export async function trainLists(
  engine: Engine,
  sheets: readonly Sheet[],
  options: Settled,
  run: NotingRun,
  reused?: ListContents,
): Promise<ListContents> {
  const { repeats = reused?.settings.repeats ?? false, k = reused?.report?.test.k ?? DEFAULT_CUT_OFF } = options;
  const metric = chooseMetric(LIST_METRICS, options.metric ?? reused?.report?.metric);
  const events = await readEvents(engine, sheets, options, run, reused?.settings);
  const { roles, rules } = events;
  await checkLearnable(engine, events);
  const lacked = (model: RetrieverName) =>
    [retrievers[model].needs].find((role) => role && !(role in roles || role in options.tables));
  checkAsked(options, events, lacked, reused);
  const parts = await splitEvents(engine, events, { ...options, repeats }, run);
  const { by } = parts.split;

  const log = await loadHistories(engine, parts.all);
  const loggedOf = async (side: SideName) => ({
    column: roles[side === "items" ? "item" : "user"],
    ids: new Set(log[side]),
  });
  const plan = options.features?.[definition];
  const mayRank = reused ? reused.settings.ranking !== undefined : wantsRanker(options, by);
  const context: Context = {
    engine,
    settings: { repeats, roles, rules, listRules: { ...reused?.settings.listRules, ...rulesIn(options) } },
    sides: mapValues(await readSides(engine, loggedOf, options, run), (table) => new Side(packSide(table))),
    facts: mayRank ? await readFacts(engine, sheets, options.columns ?? {}, run) : undefined,
    config: plan && (await readConfig(engine, sheets, roles, plan, options.tables, run)),
  };
  const whole = await prepare(context, parts.all, run, log);
  checkRules(new Lists(await fitFirstStage(context, whole, { model: "popular", options: {} }, run)), run);

  const isFed = (model: RetrieverName) => retrievers[model].reads?.some((side) => side in context.sides) ?? true;
  const field = {
    models: retrievers,
    names: RETRIEVER_NAMES.filter((model) => !lacked(model) && isFed(model)),
    metric,
    whole: whole.likes,
  };
  const earlier = lazy(() =>
    earlierHoldouts(context, events, parts, log.item.length * Math.min(parts.split.size ?? 0.1, 0.1), run),
  );
  let tested: ListContents | undefined;
  let recalls: readonly SourceRecall[] | undefined;
  const task: Task<EventTable, Choice, ListContents, ListEvaluation> = {
    choose: async ([holdout]) =>
      reused
        ? chosenBefore(context, reused, by === "time")
        : choose(context, holdout, { field, options, by, earlier }, run),
    // A fit learns from every holdout that lies within its own rows.
    async fit(rows, { design, school }, stage) {
      const isLast = rows === parts.all;
      if (isLast) recalls = (await school?.lesson(parts.test, stage, tested))?.recalls;
      const lessons = await school?.lessons(
        [...(await earlier()), ...parts.validation, ...(isLast ? [parts.test] : [])],
        stage,
      );
      if (lessons?.length === 0)
        throw new RecsmithError(
          "No held-out like was among the candidates, so the ranker has nothing to learn from. Train without --reuse.",
        );
      tested = await fitFirstStage(context, isLast ? whole : await prepare(context, rows, stage), design, stage);
      return lessons ? withTrees(tested, lessons, stage) : tested;
    },
    measure: async (contents, rows, stage) =>
      new ListJudge(new Lists(contents), await loadHistories(engine, rows), k, by === "items").evaluate(stage),
  };
  const { choice, test, fitted } = await trainTask(task, parts, run);

  // The cart page needs `together` whichever model makes the lists. Options that were tuned for those lists would not suit it.
  const forCarts = retrievers.together.options.parse(options.model === "together" ? (options.options ?? {}) : {});
  const together =
    roles.session &&
    (await fitModel("together", retrievers.together, whole.likes, forCarts, within(run, "Finding what goes together")));
  const lists = new Lists(fitted);
  const { users, items, item } = fitted.histories;
  return {
    ...fitted,
    ...(together && { together }),
    report: {
      task: "recommend",
      model: choice.model,
      options: choice.design.ranking?.options ?? choice.design.options,
      users: users.length,
      items: items.length,
      events: item.length,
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

function chosenBefore(
  context: Context,
  { settings: { model, options, aim, ranking } }: ListContents,
  isByTime: boolean,
): Choice {
  const design = { model, options, aim, ranking };
  return {
    model: ranking ? TWO_STAGE : model,
    design,
    validation: [],
    school: ranking && new School(context, design, isByTime),
  };
}

/** Refuses, before any work, what the options or an earlier model need and this training lacks. */
function checkAsked(
  options: Settled,
  { label, roles }: Events,
  lacked: (model: RetrieverName) => string | undefined,
  reused?: ListContents,
): void {
  const sources = reused ? [reused.settings, ...(reused.settings.ranking?.others ?? [])].map(({ model }) => model) : [];
  for (const model of RETRIEVER_NAMES.filter((name) => name === options.model || sources.includes(name))) {
    const role = lacked(model);
    if (role === "items") throw new UsageError(`${model} needs a catalogue. Give it with --items.`);
    if (role)
      throw new RecsmithError(
        `${model} needs a ${role} column, and none was found in ${label}. Name it with --columns ${role}=NAME.`,
      );
  }
  if ((options.options?.halfLife || reused?.settings.roles.time) && !roles.time)
    throw new RecsmithError(
      `${reused ? "The earlier model" : "A half-life"} needs a time column, and none was found in ${label}. Name it with --columns time=NAME.`,
    );
  if (
    (options.features || options.model === TWO_STAGE) &&
    (options.split?.by === "items" || !wantsRanker(options, "time"))
  )
    throw new UsageError(
      "A ranker, which a config's features are for, goes with neither a split by items nor a single --model.",
    );
  const given = { items: options.tables.items, users: options.tables.users, config: options.features };
  const had = { items: reused?.items, users: reused?.users, config: reused?.ranker?.["config.described"] };
  for (const flag of ["items", "users", "config"] as const)
    if (had[flag] && !given[flag]) throw new UsageError(`The earlier model was trained with --${flag}. Give it again.`);
}

function checkRules(lists: Lists, run: Run): void {
  const { world } = lists;
  const { listRules = {} } = lists.contents.settings;
  checkPins(world, listRules);
  const unknown = [...(listRules.allow ?? []), ...(listRules.deny ?? [])].filter((id) => !world.itemIndex.has(id));
  if (unknown.length > 0)
    run.onNote(`The rules name items that are in neither the log nor the catalogue: ${listed(unknown.map(quoted))}.`);
  const { barred } = lists.selection({});
  if (barred?.every(Boolean))
    throw new RecsmithError("The rules leave no item to recommend. Check --allow, --deny and --where.");
}

/** One user's events say nothing about what others would like, and one item leaves nothing to choose. */
async function checkLearnable(engine: Engine, { table, label, roles }: Events): Promise<void> {
  for (const role of ["user", "item"] as const) {
    const query = `SELECT min(events.${role}) AS first, max(events.${role}) AS last FROM ${table.sql} AS events`;
    const [{ first, last }] = await fetchRows<Record<"first" | "last", string | null>>(engine, query);
    if (first !== last) continue;
    if (first === null)
      throw new RecsmithError(
        `No row of ${label} has a user. To take each session for one, use --columns user=${roles.session}.`,
      );
    throw new RecsmithError(
      `There is only one ${role} in ${label} (${quoted(first)}), and training needs at least two. If column ${quoted(`${roles[role]}`)} is the wrong one, use --columns ${role}=NAME.`,
    );
  }
}
