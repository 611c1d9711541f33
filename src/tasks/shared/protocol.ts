// The one way to train: choose on validation, report the test once, then refit on everything.

import { type Run, within } from "../../base/run.ts";
import type { Holdout, SplitParts } from "../../dataset/splits.ts";

export interface TrainingSteps<Rows, Choice extends { readonly model: string }, Fitted, Score> {
  /** Makes every choice that there is to make. It is handed nothing of the test part. */
  choose(validation: readonly Holdout<Rows>[], run: Run): Promise<Choice>;
  fit(rows: Rows, choice: Choice, run: Run): Promise<Fitted>;
  measure(fitted: Fitted, rows: Rows, run: Run): Promise<Score>;
}

export async function runProtocol<Rows, Choice extends { readonly model: string }, Fitted, Score>(
  steps: TrainingSteps<Rows, Choice, Fitted, Score>,
  parts: SplitParts<Rows>,
  run: Run,
): Promise<{ choice: Choice; test: Score; fitted: Fitted }> {
  const choice = await steps.choose(parts.validation, run);
  const testing = within(run, `Testing ${choice.model}`);
  const test = await steps.measure(await steps.fit(parts.test.known, choice, testing), parts.test.unseen, testing);
  return {
    choice,
    test,
    fitted: await steps.fit(parts.all, choice, within(run, `Refitting ${choice.model} on all the data`)),
  };
}
