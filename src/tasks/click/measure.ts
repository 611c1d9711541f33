import { checkpoint, type Run } from "../../base/run.ts";
import { roleOf } from "../../dataset/examples/rows.ts";
import type { Engine, Table } from "../../engine/engine.ts";
import {
  auc,
  aucByGroup,
  calibrationBins,
  logit,
  logLoss,
  meanOf,
  rocCurve,
  sigmoid,
} from "../../metrics/classification.ts";
import type { ClickEvaluation } from "./contents.ts";
import { featuresOf, fetchLabels, streamFeatures, withinReach } from "./examples.ts";
import { inputsOf } from "./feature-columns.ts";
import type { ClickPredictor } from "./predictor.ts";

/** Scores the very predictions that these examples would get: none of their labels reaches a feature. */
export async function measureClicks(
  engine: Engine,
  predictor: ClickPredictor,
  all: Table,
  history: Table | undefined,
  run: Run,
): Promise<ClickEvaluation> {
  const { plan, settings } = predictor.contents;
  const { table, features } = await withinReach(
    engine,
    all,
    await featuresOf(engine, { plan, ...settings }, all, { labels: false, history }, run),
    run,
  );
  const { labels, groups } = await fetchLabels(engine, table, roleOf.user);
  const margins = new Float64Array(labels.length);
  let done = 0;
  for await (const batch of streamFeatures(features, settings.featureColumns)) {
    await checkpoint(run, { stage: "Measuring", done, total: labels.length });
    margins.set(predictor.margins(inputsOf(batch, settings.featureColumns)), done);
    done += batch.length;
  }

  const judge = (scores: Float64Array) => {
    const byUser = Float64Array.from(groups ? aucByGroup(scores, labels, groups) : []);
    const calibration = calibrationBins(scores.map(sigmoid), labels);
    const gaps = calibration.reduce(
      (sum, { rows, predicted, observed }) => sum + rows * Math.abs(predicted - observed),
      0,
    );
    const userAuc = byUser.length > 0 ? meanOf(byUser) : null;
    const metrics = {
      logLoss: logLoss(scores, labels),
      auc: auc(scores, labels),
      userAuc,
      calibrationError: gaps / labels.length,
    };
    return { users: byUser.length, metrics, calibration };
  };
  return {
    task: "click",
    examples: labels.length,
    positives: labels.reduce((sum, label) => sum + label, 0),
    baseRate: meanOf(labels),
    meanPrediction: meanOf(margins.map(sigmoid)),
    ...judge(margins),
    roc: rocCurve(margins, labels),
    baseline: judge(new Float64Array(labels.length).fill(logit(settings.baseRate))).metrics,
  };
}
