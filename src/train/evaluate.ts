import { z } from "zod";
import { RecsmithError, UsageError } from "../base/errors.ts";
import { parseOptions } from "../base/options.ts";
import { type RunOptions, runFields, within } from "../base/run.ts";
import { counted } from "../base/words.ts";
import { type ReadOptions, readEvents, readFields } from "../data/events.ts";
import { type Histories, loadHistories } from "../data/histories.ts";
import type { Source } from "../data/read/source.ts";
import { withEngine } from "../engine/open.ts";
import type { Evaluation } from "../recommender/contents.ts";
import type { Lists } from "../recommender/lists.ts";
import { measureLists } from "../recommender/measure.ts";
import { internals, Recommender } from "../recommender/recommender.ts";
import { cutOffField } from "./train.ts";

export interface EvaluateOptions extends ReadOptions, RunOptions {
  /** The length of the lists. Default 10. */
  readonly k?: number;
}

const evaluateOptions = z.strictObject({ ...readFields, ...runFields, k: cutOffField });

/** Measures a recommender on events that it was not trained on, read by the columns and rules of its training. */
export async function evaluate(
  recommender: Recommender,
  source: Source,
  given: EvaluateOptions = {},
): Promise<Evaluation> {
  const options = parseOptions(evaluateOptions, given, "options");
  if (!(recommender instanceof Recommender)) throw new UsageError("Expected a recommender, from train or load.");
  const { contents, lists } = recommender[internals];
  return withEngine(options, async (engine) => {
    const { table, label } = await readEvents(engine, source, options, options, contents.settings);
    const later = await loadHistories(engine, table);
    const trainedOn = eventsTrainedOn(lists, later);
    if (trainedOn.length === later.item.length)
      throw new RecsmithError(`The model was trained on every row of ${label}. Give later events.`);
    // Without times, a second purchase looks just like the first, and so it is kept.
    const repeated = trainedOn.filter((event) => !Number.isNaN(later.time[event]));
    for (const event of repeated) later.amount[event] = 0;
    if (repeated.length > 0)
      options.onNote(`Skipped ${counted(repeated.length, "row")} that the model was trained on.`);
    const evaluation = await measureLists(lists, later, options.k, within(options, "Evaluating"));
    if (evaluation.users > 0) return evaluation;
    throw new RecsmithError(
      `No user in ${label} can be evaluated: the model does not know ${counted(evaluation.coldUsers, "user")}, and the rest like nothing new. Give later events of the same users.`,
    );
  });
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
