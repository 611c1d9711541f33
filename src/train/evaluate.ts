import { z } from "zod";
import { RecsmithError } from "../base/errors.ts";
import { parseOptions } from "../base/options.ts";
import { checkpoint, type Run, type RunOptions, runFields, within } from "../base/run.ts";
import { counted } from "../base/words.ts";
import { type ReadOptions, readEvents, readFields } from "../data/events.ts";
import { type Histories, loadHistories } from "../data/histories.ts";
import type { LabelRules } from "../data/labels.ts";
import type { Source } from "../data/read/source.ts";
import { openWithRoles } from "../data/roles.ts";
import type { Engine } from "../engine/engine.ts";
import { withEngine } from "../engine/open.ts";
import { evaluateClicks, type LaterOptions } from "../recommender/click/files.ts";
import type { ListEvaluation } from "../recommender/lists/contents.ts";
import type { Lists } from "../recommender/lists/lists.ts";
import { measureLists } from "../recommender/lists/measure.ts";
import { laterFields } from "../recommender/predict.ts";
import { type Evaluation, partsOf, type Recommender, TASKS, type TaskName } from "../recommender/recommender.ts";
import { cutOffField, DEFAULT_CUT_OFF } from "./options.ts";

export interface EvaluateOptions extends LaterOptions, LabelRules, RunOptions {
  /** The length of the lists. Default 10. */
  readonly k?: number;
}

const forLists = z.strictObject({ ...readFields, ...runFields, k: cutOffField });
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
  const options = parseOptions(forLists, given, subject);
  return withEngine(options, (engine) => evaluateLists(engine, parts.lists, source, options));
}

async function evaluateLists(
  engine: Engine,
  lists: Lists,
  source: Source,
  options: ReadOptions & Run & { k?: number },
): Promise<ListEvaluation> {
  const { settings } = lists.contents;
  await checkpoint(options, { stage: "Reading" });
  const sheets = await openWithRoles(engine, source, options, Object.values(settings.roles));
  const { table, label } = await readEvents(engine, sheets, options, options, settings);
  const later = await loadHistories(engine, table);
  const trainedOn = eventsTrainedOn(lists, later);
  if (trainedOn.length === later.item.length)
    throw new RecsmithError(`The model was trained on every row of ${label}. Give later events.`);
  // Without times, a second purchase looks just like the first, and so it is kept.
  const repeated = trainedOn.filter((event) => !Number.isNaN(later.time[event]));
  for (const event of repeated) later.amount[event] = 0;
  if (repeated.length > 0) options.onNote(`Skipped ${counted(repeated.length, "row")} that the model was trained on.`);
  const evaluation = await measureLists(lists, later, options.k ?? DEFAULT_CUT_OFF, within(options, "Evaluating"));
  if (evaluation.users > 0) return evaluation;
  throw new RecsmithError(
    `No user in ${label} can be evaluated: the model does not know ${counted(evaluation.coldUsers, "user")}, and the rest like nothing new. Give later events of the same users.`,
  );
}

/** The events whose user, item, time and worth the model already holds, as a cumulative export would repeat them. */
function eventsTrainedOn(lists: Lists, later: Histories): number[] {
  return later.users.flatMap((user, place) => {
    const { item, time, worth } = lists.history(user);
    const known = new Set(Array.from(item, (index, event) => `${index} ${time[event]} ${worth[event]}`));
    const events = Array.from(
      { length: later.offsets[place + 1] - later.offsets[place] },
      (_, step) => later.offsets[place] + step,
    );
    return events.filter((event) =>
      known.has(`${lists.itemIndex.get(later.items[later.item[event]])} ${later.time[event]} ${later.worth[event]}`),
    );
  });
}
