// The rating task.

import { checkpoint, type NotingRun, type Run } from "../base/run.ts";
import { counted } from "../base/words.ts";
import { continuedRoles, type EventTable, withSoundUsers } from "../data/events.ts";
import { type Histories, loadHistories } from "../data/histories.ts";
import { latestRatings, type Ratings, readRatings } from "../data/ratings.ts";
import type { Sheet } from "../data/read/sheets.ts";
import { splitEvents } from "../data/splits.ts";
import type { Engine } from "../engine/engine.ts";
import { meanOf } from "../metrics/classification.ts";
import { fitModel } from "../models/fit.ts";
import { RATER_NAMES, type RaterName, raters } from "../models/raters.ts";
import {
  RATING_METRICS,
  type RatingContents,
  type RatingEvaluation,
  type RatingReport,
  type Scale,
} from "../recommender/rating/contents.ts";
import { Estimator, errorMetrics } from "../recommender/rating/estimator.ts";
import { chooseMetric, chooseModel } from "./contest.ts";
import type { Settled } from "./options.ts";
import { type Task, trainTask } from "./protocol.ts";

type Choice = Pick<RatingReport, "model" | "options" | "validation">;

interface Prepared {
  readonly histories: Histories;
  readonly scale: Scale;
  /** With a mean of 0 and a deviation of 1. */
  readonly ratings: Ratings;
}

async function prepareRatings(engine: Engine, rows: EventTable, run: Run): Promise<Prepared> {
  await checkpoint(run, { stage: "Preparing" });
  const histories = await loadHistories(engine, rows);
  const ratings = latestRatings(histories);
  const { values } = ratings;
  const mean = meanOf(values);
  const deviation = Math.sqrt(meanOf(Float64Array.from(values, (value) => (value - mean) ** 2))) || 1;
  // Seven digits are all that a 32-bit rating has.
  const [low, high] = [Math.min, Math.max].map((extreme) =>
    Number(values.reduce((a, b) => extreme(a, b)).toPrecision(7)),
  );
  return {
    histories,
    scale: { low, high, mean, deviation },
    ratings: { ...ratings, values: values.map((value) => (value - mean) / deviation) },
  };
}

export async function trainRatings(
  engine: Engine,
  sheets: readonly Sheet[],
  options: Settled,
  run: NotingRun,
  reused?: RatingContents,
): Promise<RatingContents> {
  const metric = chooseMetric(RATING_METRICS, options.metric);
  if (Object.keys(options.tables).length > 0)
    run.onNote("Rating models learn from ratings alone, so --items and --users are not used.");
  const events = await readRatings(
    engine,
    sheets,
    { ...(reused && continuedRoles(reused.settings.roles, sheets[0].names)), ...options.columns },
    run,
  );
  await withSoundUsers(engine, events, { ...options, keepBots: true }, run);
  const parts = await splitEvents(engine, events, { ...options, repeats: false }, run);

  const whole = await prepareRatings(engine, parts.all, run);
  run.onNote(`Ratings run from ${whole.scale.low} to ${whole.scale.high}, and so will predictions.`);

  async function fitOn(
    { histories, scale, ratings }: Prepared,
    model: RaterName,
    settings: object,
    stage: Run,
  ): Promise<RatingContents> {
    const rater = await fitModel(model, raters[model], ratings, settings, stage);
    return { task: "rating", settings: { model, options: settings, roles: events.roles, scale }, histories, rater };
  }
  const task: Task<EventTable, Choice, RatingContents, RatingEvaluation> = {
    choose: async ([{ known, unseen }]) =>
      reused
        ? { model: reused.settings.model, options: reused.settings.options, validation: [] }
        : chooseModel({ models: raters, names: RATER_NAMES, metric, whole: whole.ratings }, options, run, async () => {
            const [prepared, later] = [await prepareRatings(engine, known, run), await loadHistories(engine, unseen)];
            return {
              cases: later.item.length,
              dataFor: () => prepared.ratings,
              evidence: [prepared.histories, later],
              async *estimate(model, settings, stage) {
                yield errorMetrics(new Estimator(await fitOn(prepared, model, settings, stage)).errors(later).errors)[
                  metric
                ];
              },
            };
          }),
    fit: async (rows, choice, stage) =>
      fitOn(
        rows === parts.all ? whole : await prepareRatings(engine, rows, stage),
        choice.model,
        choice.options,
        stage,
      ),
    measure: async (contents, rows) => new Estimator(contents).evaluate(await loadHistories(engine, rows), run.seed),
  };

  const { choice, test, fitted } = await trainTask(task, parts, run);
  const { users, items, item } = fitted.histories;
  const ratings = whole.ratings.values.length;
  if (ratings < item.length)
    run.onNote(
      `Skipped ${counted(item.length - ratings, "rating")} that the same user's later one of that item replaces.`,
    );
  const sizes = { users: users.length, items: items.length, ratings };
  return {
    ...fitted,
    report: { task: "rating", ...choice, ...sizes, seed: run.seed, split: parts.split, metric, test, notes: run.notes },
  };
}
