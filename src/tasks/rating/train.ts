// Training a rating model.

import { keysOf } from "../../base/grouping.ts";
import { option } from "../../base/option-names.ts";
import { checkpoint, type Run } from "../../base/run.ts";
import { counted } from "../../base/words.ts";
import { continuedRoles, type EventTable, withSoundUsers } from "../../dataset/events.ts";
import { type Histories, loadHistories } from "../../dataset/histories.ts";
import { latestRatings, RATING_ROLES, type Ratings, readRatings } from "../../dataset/ratings.ts";
import { type Holdout, splitEvents } from "../../dataset/splits.ts";
import type { Engine } from "../../engine/engine.ts";
import type { InputFile } from "../../io/input-files.ts";
import { meanOf } from "../../metrics/classification.ts";
import { scoreErrors } from "../../metrics/ratings.ts";
import { fitModel } from "../../models/fit.ts";
import type { RaterName } from "../../models/registry.ts";
import { chooseMetric, chooseModel, type ValidationSet } from "../../tune/selection.ts";
import { roleFinder, settleRoles, takeLog } from "../shared/intake.ts";
import { runProtocol, type TrainingSteps } from "../shared/protocol.ts";
import type { Training, TrainingData } from "../task.ts";
import type { RatingContents, RatingEvaluation, RatingReport, Scale } from "./contents.ts";
import { RatingPredictor } from "./predictor.ts";

type Choice = Pick<RatingReport, "model" | "options" | "validation">;

interface PreparedRatings {
  readonly histories: Histories;
  readonly scale: Scale;
  /** With a mean of 0 and a deviation of 1. */
  readonly ratings: Ratings;
}

async function prepareRatings(engine: Engine, rows: EventTable, run: Run): Promise<PreparedRatings> {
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

export async function readRatingLog(
  training: Training<RatingContents>,
  files: readonly InputFile[],
): Promise<TrainingData> {
  const { engine, options, run, reused } = training;
  const search = { find: roleFinder(engine, files, RATING_ROLES), earlier: reused?.settings.roles };
  return takeLog(training, files, await settleRoles(engine, files, search, options, run));
}

export async function trainRatings(
  { engine, registry, options, run, reused }: Training<RatingContents>,
  { files }: TrainingData,
): Promise<RatingContents> {
  const { raters, ratingMetrics } = registry;
  const metric = chooseMetric(ratingMetrics, options.metric);
  if (Object.keys(options.tables).length > 0)
    run.onNote(`Rating models learn from ratings alone, so ${option("items")} and ${option("users")} are not used.`);
  const events = await readRatings(
    engine,
    files,
    { ...(reused && continuedRoles(reused.settings.roles, files[0].names)), ...options.columns },
    run,
  );
  await withSoundUsers(engine, events, { ...options, keepBots: true }, run);
  const parts = await splitEvents(engine, events, { ...options, repeats: false }, run);

  const whole = await prepareRatings(engine, parts.all, run);
  run.onNote(`Ratings run from ${whole.scale.low} to ${whole.scale.high}, and so will predictions.`);

  async function fitOn(
    { histories, scale, ratings }: PreparedRatings,
    model: RaterName,
    settings: object,
    stage: Run,
  ): Promise<RatingContents> {
    const rater = await fitModel(model, raters[model], ratings, settings, stage);
    return { task: "rating", settings: { model, options: settings, roles: events.roles, scale }, histories, rater };
  }
  /** A trial is scored on the ratings of all the folds together, and may be pruned after each. */
  async function validationSetOf(holdouts: readonly Holdout<EventTable>[]): Promise<ValidationSet<RaterName, Ratings>> {
    const folds: { prepared: PreparedRatings; later: Histories }[] = [];
    for (const { known, unseen } of holdouts)
      folds.push({ prepared: await prepareRatings(engine, known, run), later: await loadHistories(engine, unseen) });
    return {
      cases: folds.reduce((sum, { later }) => sum + later.item.length, 0),
      dataFor: () => folds[folds.length - 1].prepared.ratings,
      evidence: folds.map(({ prepared, later }) => [prepared.histories, later]),
      async *estimate(model, settings, stage) {
        let errors: number[] = [];
        for (const { prepared, later } of folds) {
          const predictor = new RatingPredictor(await fitOn(prepared, model, settings, stage), registry);
          errors = errors.concat(Array.from(predictor.errors(later).errors));
          if (errors.length > 0) yield scoreErrors(ratingMetrics[metric.name], Float64Array.from(errors));
        }
      },
    };
  }
  const steps: TrainingSteps<EventTable, Choice, RatingContents, RatingEvaluation> = {
    choose: async (holdouts) =>
      reused
        ? { model: reused.settings.model, options: reused.settings.options, validation: [] }
        : chooseModel({ models: raters, names: keysOf(raters), metric, whole: whole.ratings }, options, run, () =>
            validationSetOf(holdouts),
          ),
    fit: async (rows, choice, stage) =>
      fitOn(
        rows === parts.all ? whole : await prepareRatings(engine, rows, stage),
        choice.model,
        choice.options,
        stage,
      ),
    measure: async (contents, rows) =>
      new RatingPredictor(contents, registry).evaluate(await loadHistories(engine, rows), run.seed),
  };

  const { choice, test, fitted } = await runProtocol(steps, parts, run);
  const { users, items, item } = fitted.histories;
  const ratings = whole.ratings.values.length;
  if (ratings < item.length)
    run.onNote(
      `Skipped ${counted(item.length - ratings, "rating")} that the same user's later one of that item replaces.`,
    );
  const sizes = { users: users.length, items: items.length, ratings };
  return {
    ...fitted,
    report: {
      task: "rating",
      ...choice,
      ...sizes,
      seed: run.seed,
      split: parts.split,
      metric: metric.name,
      test,
      notes: run.notes,
    },
  };
}
