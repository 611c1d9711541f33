import { parseOptions } from "../base/options.ts";
import type { RunOptions } from "../base/run.ts";
import type { LabelRules } from "../dataset/labels.ts";
import { withEngine } from "../engine/open.ts";
import { withQueries } from "../io/queries.ts";
import type { Source } from "../io/source.ts";
import { displayed } from "../report/display.ts";
import { internalsOf, type Recommender } from "./recommender.ts";
import type { LaterOptions } from "./shared/later-options.ts";
import { type Evaluation, summaryOf, type TaskName } from "./table.ts";

export interface EvaluateOptions extends LaterOptions, Pick<LabelRules, "events" | "minRating">, RunOptions {
  /** The length of the lists, or several. Default 10. */
  readonly k?: number | readonly number[];
  /** For lists: also scores them event by event, as a server would have given them. */
  readonly replay?: boolean;
}

/** Measures a model on rows that it was not trained on, read by the columns and rules of its training. */
export async function evaluate<Name extends TaskName>(
  recommender: Recommender<Name>,
  input: Source,
  given: EvaluateOptions = {},
): Promise<Evaluation<Name>> {
  const { task, model, stored, changes } = internalsOf(recommender);
  const { source, options } = withQueries(
    input,
    parseOptions(task.laterOptions, given, `options for the task "${stored.task}"`),
  );
  const test = await withEngine(options, (engine) => task.evaluate(engine, model, source, { ...options, changes }));
  const sections = () => summaryOf({ ...recommender.report, test }).evaluation;
  return displayed(test, () => ({ title: "evaluation", sections: sections() })) as Evaluation<Name>;
}
