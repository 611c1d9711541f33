// The one way to train: choose on validation, report the test once, then refit on everything.

import { type Run, within } from "../base/run.ts";
import type { Holdout, Parts } from "../data/splits.ts";

export interface Task<Rows, Choice extends { readonly model: string }, Fitted, Score> {
  /** Makes every choice that there is to make. It is handed nothing of the test part. */
  choose(validation: readonly Holdout<Rows>[], run: Run): Promise<Choice>;
  fit(rows: Rows, choice: Choice, run: Run): Promise<Fitted>;
  measure(fitted: Fitted, rows: Rows, run: Run): Promise<Score>;
}

export async function trainTask<Rows, Choice extends { readonly model: string }, Fitted, Score>(
  task: Task<Rows, Choice, Fitted, Score>,
  parts: Parts<Rows>,
  run: Run,
): Promise<{ choice: Choice; test: Score; fitted: Fitted }> {
  const choice = await task.choose(parts.validation, run);
  const testing = within(run, `Testing ${choice.model}`);
  const test = await task.measure(await task.fit(parts.test.known, choice, testing), parts.test.unseen, testing);
  return {
    choice,
    test,
    fitted: await task.fit(parts.all, choice, within(run, `Refitting ${choice.model} on all the data`)),
  };
}
