// A rating model on later files.

import { checkpoint, type Run } from "../../base/run.ts";
import { counted } from "../../base/words.ts";
import { continuedRoles, type ReadOptions } from "../../dataset/events.ts";
import { loadHistories } from "../../dataset/histories.ts";
import { RATING_ROLES, readRatings } from "../../dataset/ratings.ts";
import { findRoles, openWithRoles } from "../../dataset/roles.ts";
import type { Engine } from "../../engine/engine.ts";
import { inOrder } from "../../engine/query.ts";
import { readColumns } from "../../io/columns.ts";
import { describeReading, rowCount } from "../../io/input-files.ts";
import type { Source } from "../../io/source.ts";
import { type LaterReading, openLater, skipMasked, skipTrained } from "../shared/later-events.ts";
import type { Predicted } from "../task.ts";
import type { RatingEvaluation } from "./contents.ts";
import { PAIR, type RatingPredictor } from "./predictor.ts";

/** A rating for every row, by its ordinal. */
export async function predictRatings(
  engine: Engine,
  predictor: RatingPredictor,
  source: Source,
  run: ReadOptions & Run,
): Promise<Predicted> {
  const earlier = predictor.contents.settings.roles;
  await checkpoint(run, { stage: "Reading" });
  const files = await openWithRoles(engine, source, run, run, [], earlier);
  run.onNote(describeReading(files));
  const wanted = { ...continuedRoles(earlier, files[0].names), ...run.columns };
  const roles = await findRoles(engine, files, wanted, { needed: ["user", "item"], optional: [] });
  const pairs = await readColumns(engine, files, PAIR, roles, run);
  const predictions = new Float64Array(rowCount(files));
  let done = 0;
  let cold = 0;
  for await (const { length, columns } of engine.stream(inOrder(pairs, Object.keys(PAIR).map(engine.dialect.name)))) {
    await checkpoint(run, { stage: "Predicting", done, total: predictions.length });
    const [users, items] = [columns.user, columns.item] as (string | null)[][];
    for (let row = 0; row < length; row++) {
      predictions[done++] = predictor.estimate(users[row], items[row]);
      if (!predictor.userIndex.has(users[row]) || !predictor.itemIndex.has(items[row])) cold++;
    }
  }
  if (cold > 0)
    run.onNote(
      `With a user or an item that the model does not know, and so from biases alone: ${counted(cold, "row")}.`,
    );
  return { files, predictions };
}

export async function evaluateRatings(
  engine: Engine,
  predictor: RatingPredictor,
  source: Source,
  options: LaterReading,
): Promise<RatingEvaluation> {
  const { settings, histories } = predictor.contents;
  await checkpoint(options, { stage: "Reading" });
  const { files, columns } = await openLater(engine, source, settings.roles, RATING_ROLES, options);
  const { table, label } = await readRatings(engine, files, columns, options, settings.scale);
  const later = await loadHistories(engine, table);
  skipTrained(histories, later, label, { evenUntimed: true }, options);
  skipMasked(later, options.changes, settings.roles);
  return predictor.evaluate(later, options.seed);
}
