// The one way to train: choose on validation, report the test once, then refit on everything.

import { type Run, within } from "../base/run.ts";

export interface Task<Rows, Candidate extends { readonly model: string }, Fitted, Score> {
  readonly all: Rows;
  readonly validation: { readonly known: Rows; readonly unseen: Rows };
  readonly test: { readonly known: Rows; readonly unseen: Rows };
  /** In order of preference, which settles ties. */
  readonly candidates: readonly Candidate[];
  fit(rows: Rows, candidate: Candidate, run: Run): Promise<Fitted>;
  measure(fitted: Fitted, rows: Rows, run: Run): Promise<Score>;
  /** Higher is better. */
  merit(score: Score): number;
}

export interface Outcome<Candidate, Fitted, Score> {
  /** Best first. Empty when there was nothing to choose. */
  readonly validation: readonly { readonly candidate: Candidate; readonly score: Score }[];
  readonly test: Score;
  readonly fitted: Fitted;
}

export async function trainTask<Rows, Candidate extends { readonly model: string }, Fitted, Score>(
  task: Task<Rows, Candidate, Fitted, Score>,
  run: Run,
): Promise<Outcome<Candidate, Fitted, Score>> {
  const trial = async (candidate: Candidate, part: "validation" | "test"): Promise<Score> => {
    const stage = within(run, `${part === "test" ? "Testing" : "Validating"} ${candidate.model}`);
    return task.measure(await task.fit(task[part].known, candidate, stage), task[part].unseen, stage);
  };
  const validation: { candidate: Candidate; score: Score }[] = [];
  if (task.candidates.length > 1) {
    for (const candidate of task.candidates)
      validation.push({ candidate, score: await trial(candidate, "validation") });
    validation.sort((a, b) => task.merit(b.score) - task.merit(a.score));
  }
  const chosen = validation[0]?.candidate ?? task.candidates[0];
  const test = await trial(chosen, "test");
  return {
    validation,
    test,
    fitted: await task.fit(task.all, chosen, within(run, `Refitting ${chosen.model} on all the data`)),
  };
}
