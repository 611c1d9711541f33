import { z } from "zod";
import { RecsmithError } from "../base/errors.ts";
import { range } from "../base/grouping.ts";
import { indexIds } from "../base/ids.ts";
import { parseOptions } from "../base/options.ts";
import { checkpoint, type Run, type RunOptions, runFields, within } from "../base/run.ts";
import { counted } from "../base/words.ts";
import { continuedRoles, EVENT_ROLES, type ReadOptions, readEvents, readFields } from "../data/events.ts";
import { type Histories, loadHistories } from "../data/histories.ts";
import type { LabelRules } from "../data/labels.ts";
import { topType } from "../data/labels.ts";
import { RATING_ROLES, readRatings } from "../data/ratings.ts";
import { TYPE_COLUMN, withConstants } from "../data/read/sheets.ts";
import type { Source } from "../data/read/source.ts";
import type { FoundRoles, Sought } from "../data/roles.ts";
import { findRoles, openWithRoles } from "../data/roles.ts";
import { tidied } from "../data/tidy.ts";
import type { Engine } from "../engine/engine.ts";
import { withEngine } from "../engine/open.ts";
import { evaluateClicks, type LaterOptions } from "../recommender/click/files.ts";
import type { ListEvaluation } from "../recommender/lists/contents.ts";
import type { Lists } from "../recommender/lists/lists.ts";
import { ListJudge } from "../recommender/lists/measure.ts";
import { laterFields } from "../recommender/predict.ts";
import type { RatingEvaluation } from "../recommender/rating/contents.ts";
import type { Estimator } from "../recommender/rating/estimator.ts";
import { type Evaluation, partsOf, type Recommender, TASKS, type TaskName } from "../recommender/recommender.ts";
import { cutOffField, DEFAULT_CUT_OFF } from "./options.ts";

export interface EvaluateOptions extends LaterOptions, Pick<LabelRules, "events" | "minRating">, RunOptions {
  /** The length of the lists. Default 10. */
  readonly k?: number;
}

const forLists = z.strictObject({ ...readFields, ...runFields, k: cutOffField });
const forRatings = z.strictObject({ columns: readFields.columns, header: readFields.header, ...runFields });
const forClicks = z.strictObject({ ...laterFields, ...runFields });

/** Measures a model on rows that it was not trained on, read by the columns and rules of its training. */
export async function evaluate<Task extends TaskName>(
  recommender: Recommender<Task>,
  source: Source,
  given?: EvaluateOptions,
): Promise<Evaluation<Task>>;
export async function evaluate(
  recommender: Recommender,
  source: Source,
  given: EvaluateOptions = {},
): Promise<Evaluation> {
  const parts = partsOf(recommender, "be evaluated", ...TASKS);
  const subject = `options for the task "${parts.task}"`;
  if (parts.task === "click") {
    const options = parseOptions(forClicks, given, subject);
    return withEngine(options, (engine) => evaluateClicks(engine, parts.predictor, source, options, options));
  }
  if (parts.task === "rating") {
    const options = parseOptions(forRatings, given, subject);
    return withEngine(options, (engine) => evaluateRatings(engine, parts.predictor, source, options));
  }
  const options = parseOptions(forLists, given, subject);
  return withEngine(options, (engine) => evaluateLists(engine, parts.lists, source, options));
}

async function openLater(
  engine: Engine,
  source: Source,
  trained: FoundRoles,
  sought: Sought,
  options: ReadOptions & Run,
) {
  const files = await openWithRoles(engine, source, options, options, Object.values(trained));
  const columns = { ...continuedRoles(trained, files[0].names), ...options.columns };
  const roles = await findRoles(engine, files, columns, sought);
  return { sheets: await tidied(engine, files, roles, options), roles, columns };
}

async function evaluateLists(
  engine: Engine,
  lists: Lists,
  source: Source,
  options: ReadOptions & Run & { k?: number },
): Promise<ListEvaluation> {
  const { settings, histories } = lists.contents;
  await checkpoint(options, { stage: "Reading" });
  const { sheets: tidy, roles } = await openLater(engine, source, settings.roles, EVENT_ROLES, options);
  // As the export of a model whose types came from the store.
  const [type, isUntyped] = [topType(settings.rules), !roles.event && options.columns?.event !== null];
  const sheets = type && isUntyped ? tidy.map((sheet) => withConstants(engine, sheet, [[TYPE_COLUMN, type]])) : tidy;
  const { table, label } = await readEvents(engine, sheets, options, options, settings);
  const later = await loadHistories(engine, table);
  // Without times, a second purchase looks just like the first, and so it is kept.
  skipTrained(histories, later, label, false, options);
  const evaluation = await new ListJudge(lists, later, options.k ?? DEFAULT_CUT_OFF).evaluate(
    within(options, "Evaluating"),
  );
  if (evaluation.users > 0) return evaluation;
  throw new RecsmithError(
    `No user in ${label} can be evaluated: the model does not know ${counted(evaluation.coldUsers, "user")}, and the rest like nothing new. Give later events of the same users.`,
  );
}

async function evaluateRatings(
  engine: Engine,
  estimator: Estimator,
  source: Source,
  options: ReadOptions & Run,
): Promise<RatingEvaluation> {
  const { settings, histories } = estimator.contents;
  await checkpoint(options, { stage: "Reading" });
  const { sheets, columns } = await openLater(engine, source, settings.roles, RATING_ROLES, options);
  const { table, label } = await readRatings(engine, sheets, columns, options, settings.scale);
  const later = await loadHistories(engine, table);
  skipTrained(histories, later, label, true, options);
  return estimator.evaluate(later, options.seed);
}

/** Gives an amount of 0 to the events whose user, item, time and worth the model already holds, as a cumulative export repeats them. */
function skipTrained(held: Histories, later: Histories, label: string, evenUntimed: boolean, run: Run): void {
  const places = indexIds(held.users);
  const isTimed = [held, later].every(({ time }) => !Number.isNaN(time[0]));
  const eventsOf = ({ offsets }: Histories, user: number) =>
    Array.from(range(offsets[user + 1] - offsets[user]), (step) => offsets[user] + step);
  const identity = ({ items, item, time, worth }: Histories, event: number) =>
    `${isTimed ? time[event] : ""} ${worth[event]} ${items[item[event]]}`;
  const trained = later.users.flatMap((user, place) => {
    const own = places.get(user);
    const known = new Set(own === undefined ? [] : eventsOf(held, own).map((event) => identity(held, event)));
    return eventsOf(later, place).filter((event) => known.has(identity(later, event)));
  });
  if (trained.length > 0 && trained.length === later.item.length)
    throw new RecsmithError(`The model was trained on every row of ${label}. Give later events.`);
  const skipped = isTimed || evenUntimed ? trained : [];
  for (const event of skipped) later.amount[event] = 0;
  if (skipped.length > 0) run.onNote(`Skipped ${counted(skipped.length, "row")} that the model was trained on.`);
}
