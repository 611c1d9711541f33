import { z } from "zod";
import { RecsmithError } from "../base/errors.ts";
import { parseOptions } from "../base/options.ts";
import { type RunOptions, runFields, within } from "../base/run.ts";
import { counted } from "../base/words.ts";
import { type ReadOptions, readEvents, readFields } from "../data/events.ts";
import { loadHistories } from "../data/histories.ts";
import type { Source } from "../data/read/source.ts";
import { withEngine } from "../engine/open.ts";
import type { Evaluation } from "../recommender/contents.ts";
import { measureLists } from "../recommender/measure.ts";
import { internals, type Recommender } from "../recommender/recommender.ts";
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
  const { contents, lists } = recommender[internals];
  return withEngine(options, async (engine) => {
    const { table, label } = await readEvents(engine, source, options, options, contents.settings);
    const evaluation = await measureLists(
      lists,
      await loadHistories(engine, table),
      options.k,
      within(options, "Evaluating"),
    );
    if (evaluation.users > 0) return evaluation;
    throw new RecsmithError(
      `No user in ${label} can be evaluated: the model does not know ${counted(evaluation.coldUsers, "user")}, and the rest like nothing new. Give later events of the same users.`,
    );
  });
}
