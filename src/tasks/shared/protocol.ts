// The one way to train: choose on validation, report the test once, then refit on everything.

import { during, type Run, within } from "../../base/run.ts";
import type { Holdout, SplitParts } from "../../dataset/splits.ts";

export interface TrainingSteps<Rows, Choice extends { readonly model: string }, Fitted, Score> {
  /** Makes every choice that there is to make. It is handed nothing of the test part. */
  choose(validation: readonly Holdout<Rows>[], run: Run): Promise<Choice>;
  fit(rows: Rows, choice: Choice, run: Run): Promise<Fitted>;
  measure(fitted: Fitted, rows: Rows, run: Run): Promise<Score>;
}

/** The usual shares of the work that are done after each step. */
const CHOSEN = 0.55;
const FITTED = 0.75;
const TESTED = 0.82;

export async function runProtocol<Rows, Choice extends { readonly model: string }, Fitted, Score>(
  steps: TrainingSteps<Rows, Choice, Fitted, Score>,
  parts: SplitParts<Rows>,
  run: Run,
): Promise<{ choice: Choice; test: Score; fitted: Fitted }> {
  const choice = await steps.choose(parts.validation, during(run, 0, CHOSEN));
  const testing = within(run, `Testing ${choice.model}`);
  const test = await steps.measure(
    await steps.fit(parts.test.known, choice, during(testing, CHOSEN, FITTED)),
    parts.test.unseen,
    during(testing, FITTED, TESTED),
  );
  return {
    choice,
    test,
    fitted: await steps.fit(
      parts.all,
      choice,
      during(within(run, `Refitting ${choice.model} on all the data`), TESTED, 1),
    ),
  };
}
