// Someone else's lists on later events, alone or beside a model's.

import { z } from "zod";
import { RecsmithError, UsageError } from "../../../base/errors.ts";
import { keysOf } from "../../../base/grouping.ts";
import { option } from "../../../base/option-names.ts";
import { parseOptions } from "../../../base/options.ts";
import { type Run, type RunOptions, runFields, within } from "../../../base/run.ts";
import { counted, quoted } from "../../../base/words.ts";
import { type ReadOptions, readFields } from "../../../dataset/events.ts";
import { NO_CHANGES } from "../../../dataset/intake/changes.ts";
import { withEngine } from "../../../engine/open.ts";
import { queried } from "../../../io/queries.ts";
import type { Source } from "../../../io/source.ts";
import { bootstrapMeans } from "../../../metrics/bootstrap.ts";
import type { ListIntervals, ListMetrics } from "../../../metrics/lists.ts";
import { type PluginOptions, pluginsField, registryWith } from "../../../models/plugins/plugins.ts";
import type { Pipeline } from "../../../pipeline/pipeline.ts";
import { unwantedItems } from "../../../pipeline/user.ts";
import { displayed } from "../../../report/display.ts";
import { internalsOf, pipelineOf, type Recommender } from "../../recommender.ts";
import { cutOffField, cutOffsOf } from "../../shared/options.ts";
import { readLaterEvents } from "../evaluate.ts";
import { evaluateAtEach, ListEvaluator, type Lister } from "../measure/evaluator.ts";
import { SimpleRules } from "../measure/simple-rules.ts";
import type { GivenListsEvaluation } from "../report.ts";
import { givenListsSummary } from "../summary.ts";
import { fitPopularity } from "./popularity.ts";
import { type GivenLists, type ListColumns, listColumnsField, readLists } from "./read-lists.ts";

export interface EvaluateListsOptions extends ReadOptions, PluginOptions, RunOptions {
  /** The events that the lists were made from, which say who is known and what they have seen. */
  readonly train?: Source;
  /** In place of `train`, a model that was trained on those events. Its lists are compared with the given ones. */
  readonly against?: Recommender;
  /** The lists' own columns, where their names do not tell. With `rank: null`, they go by the order of their rows. */
  readonly listColumns?: ListColumns;
  /** The length of the lists, or several. Default 10. */
  readonly k?: number | readonly number[];
  /** With `train`, as for training. */
  readonly repeats?: boolean;
  readonly seen?: readonly string[];
  readonly force?: boolean;
}

/** A split may fall between two clicks of one second on one item. A test with a larger share of training's rows overlaps it. */
const DOUBLED_IN_A_SPLIT = 0.01;

const listsOptions = z.strictObject({
  ...readFields,
  ...runFields,
  train: z.custom<Source>().optional(),
  against: z.custom<Recommender>().optional(),
  listColumns: listColumnsField,
  k: cutOffField,
  plugins: pluginsField,
  repeats: z.boolean().optional(),
  force: z.boolean().optional(),
  seen: z.array(z.string()).min(1).optional(),
});

/** Measures anyone's lists, a table of users and items with a rank or a score, on the `test` events. */
export async function evaluateLists(
  lists: Source,
  test: Source,
  given: EvaluateListsOptions,
): Promise<GivenListsEvaluation> {
  const { train, against, plugins, listColumns = {}, ...options } = parseOptions(listsOptions, given, "options");
  const lengths = cutOffsOf(options);
  if ((train === undefined) === (against === undefined))
    throw new UsageError(
      `Give either the events that the lists were made from, with ${option("train")}, or a model that was trained on them.`,
    );
  if (against && (options.repeats !== undefined || options.seen))
    throw new UsageError(
      `The model says what counts as seen, so ${option("repeats")} and ${option("seen")} go only with ${option("train")}.`,
    );
  const model = against && pipelineOf(against, "be compared with lists");

  return withEngine(options, async (engine) => {
    const pipeline =
      model ?? (await fitPopularity(engine, registryWith(plugins), queried(train as Source, options), options));
    const own = await readLists(engine, lists, pipeline.contents.settings.roles, listColumns, options);
    const { histories, label } = await readLaterEvents(
      engine,
      pipeline,
      queried(test, options),
      { ...options, changes: against ? internalsOf(against).changes : NO_CHANGES },
      model ? 0 : DOUBLED_IN_A_SPLIT,
    );
    // The lists were made before the test began, so none can follow a later session's first events.
    const evaluators = lengths.map((k) => new ListEvaluator(pipeline, histories, k, { bySession: false }));
    const [evaluator] = evaluators;
    if (evaluator.cases.length === 0)
      throw new RecsmithError(`No user in ${label} has both training events and a new positive.`);
    const unlisted = countUnlisted(pipeline, evaluator, own, lengths[0], options);
    checkLengths(own, Math.max(...lengths), options);

    const run = within(options, "Evaluating");
    const lister = listerOf(own, pipeline);
    const rules = await SimpleRules.fit(pipeline.context, run);
    const evaluation = await evaluateAtEach(evaluators, evaluator.cases, rules, run, lister);
    const paired = against && { model: against.report.model, ...(await pair(pipeline, evaluator, lister, run)) };
    const all = { ...evaluation, unlisted, ...(paired && { against: paired }) };
    return displayed(all, () => ({ title: "evaluation", sections: givenListsSummary(all) }));
  });
}

function listerOf({ byUser, areScores }: GivenLists, { dataset }: Pipeline): Lister {
  return ({ n, userContext: { user, history } }) => {
    const items = byUser.get(user as string) ?? [];
    if (!areScores) return items.slice(0, n).map((item) => ({ item }));
    const unwanted = unwantedItems(dataset, history, dataset.contents.settings.repeats);
    const open = [...new Set(items)].filter((item) => !unwanted.has(dataset.itemIndex.get(item) ?? -1));
    return open.slice(0, n).map((item) => ({ item }));
  };
}

/** How many of the evaluated users have no list. It refuses ids that cannot be the events', and notes what else lowers the figures. */
function countUnlisted(
  { dataset }: Pipeline,
  { cases }: ListEvaluator,
  lists: GivenLists,
  k: number,
  run: Run,
): number {
  const { byUser, label, areScores } = lists;
  const { settings, histories } = dataset.contents;
  let unlisted = 0;
  let known = 0;
  let seen = 0;
  for (const { userContext } of cases) {
    const items = byUser.get(userContext.user as string);
    if (!items) unlisted++;
    const numbers = items?.slice(0, k).flatMap((item) => dataset.itemIndex.get(item) ?? []) ?? [];
    const unwanted = unwantedItems(dataset, userContext.history, settings.repeats);
    known += numbers.length;
    seen += numbers.filter((item) => unwanted.has(item)).length;
  }
  if (unlisted === cases.length)
    throw new RecsmithError(
      `No user in ${label} is among those to evaluate, whose ids look like ${quoted(cases[0].userContext.user as string)}.`,
    );
  if (known === 0)
    throw new RecsmithError(
      `No item in ${label} is among the training events', whose ids look like ${quoted(histories.items[0])}.`,
    );
  if (unlisted > 0) run.onNote(`With no list, and so with no hit: ${counted(unlisted, "user")}.`);
  if (seen > 0 && !areScores)
    run.onNote(`Listed for a user who had seen them, and so counted as misses: ${counted(seen, "item")}.`);
  return unlisted;
}

/** Lists that were cut short of k would lose to their own source. */
function checkLengths({ byUser, label }: GivenLists, k: number, run: Run): void {
  const lengths = Int32Array.from(byUser.values(), ({ length }) => length).sort();
  const short = lengths.filter((length) => length < k).length;
  if (short > 0)
    run.onNote(
      `Of ${counted(lengths.length, "list")} in ${label}, ${short.toLocaleString("en-US")} have fewer than ${k} items, and their empty places count as misses. The median has ${lengths[lengths.length >> 1]}. Change with ${option("k", "N")}.`,
    );
}

/** The model's metrics on the same users, and the interval of the mean difference, which is far narrower than those of two means. */
async function pair(
  pipeline: Pipeline,
  evaluator: ListEvaluator,
  lister: Lister,
  run: Run,
): Promise<{ metrics: ListMetrics; lead: ListIntervals }> {
  const { listMetrics } = pipeline.context.registry;
  const perUser = keysOf(listMetrics).filter((name) => listMetrics[name].ofUser);
  const given = await evaluator.score(pipeline, evaluator.cases, run, perUser, lister);
  const model = await evaluator.score(pipeline, evaluator.cases, run, perUser);
  const differences = perUser.map((name) =>
    Float64Array.from(given, ({ values }, user) => (values[name] ?? 0) - (model[user].values[name] ?? 0)),
  );
  const intervals = bootstrapMeans(differences, run.seed);
  return {
    metrics: evaluator.means(model),
    lead: Object.fromEntries(perUser.map((name, place) => [name, intervals[place]])) as ListIntervals,
  };
}
