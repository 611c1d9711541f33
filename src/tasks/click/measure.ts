import { checkpoint, type Run } from "../../base/run.ts";
import { inUnits } from "../../dataset/examples/grades.ts";
import { isExample, roleOf } from "../../dataset/examples/rows.ts";
import type { Engine, Table } from "../../engine/engine.ts";
import { filter } from "../../engine/query.ts";
import { bootstrapMeans } from "../../metrics/bootstrap.ts";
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
import { ndcgByList } from "../../metrics/requests.ts";
import type { ClickEvaluation } from "./contents.ts";
import { featuresOf, fetchGroups, fetchLists, streamInputs, withinReach } from "./examples.ts";
import { fetchOutcomes } from "./outcomes.ts";
import type { ClickPredictor } from "./predictor.ts";

/** Scores the very predictions that these examples would get: none of their labels or positions reaches a feature. */
export async function measureClicks(
  engine: Engine,
  predictor: ClickPredictor,
  all: Table,
  history: Table | undefined,
  run: Run,
): Promise<ClickEvaluation> {
  const { plan, settings } = predictor.contents;
  const { rules } = settings;
  const { table, features } = await withinReach(
    engine,
    all,
    await featuresOf(engine, { plan, rules }, all, { labels: false, history }, run),
    run,
  );
  const examples = filter(engine, table, isExample);
  const { labels, positives, weights } = await fetchOutcomes(engine, examples, rules);
  const users = await fetchGroups(engine, examples, roleOf.user);
  const lists = rules.hasRequests ? await fetchLists(engine, examples) : undefined;
  const margins = new Float64Array(labels.length);
  let done = 0;
  for await (const { inputs } of streamInputs(engine, examples, features, settings.featureColumns)) {
    await checkpoint(run, { stage: "Measuring", done, total: labels.length });
    margins.set(predictor.margins(inputs), done);
    done += inputs.length;
  }

  const unscaled = (share: number) => inUnits(rules.grades, share);
  const values = Float64Array.from(labels, unscaled);
  const judge = (scores: Float64Array) => {
    const byUser = Float64Array.from(users ? aucByGroup(scores, positives, users) : []);
    const predictions = scores.map((margin) => unscaled(sigmoid(margin)));
    const calibration = calibrationBins(predictions, values, undefined, weights);
    const gaps = calibration.reduce(
      (sum, { rows, predicted, observed }) => sum + rows * Math.abs(predicted - observed),
      0,
    );
    const squares = predictions.map((prediction, row) => (prediction - values[row]) ** 2);
    const byList = lists && ndcgByList(scores, labels, lists, weights);
    const metrics = {
      ...(byList && { ndcg: byList.ndcgs.length > 0 ? meanOf(byList.ndcgs, byList.weights) : null }),
      ...(rules.grades && { rmse: Math.sqrt(meanOf(squares, weights)) }),
      logLoss: logLoss(scores, labels, weights),
      auc: auc(scores, positives),
      userAuc: byUser.length > 0 ? meanOf(byUser) : null,
      calibrationError: gaps / labels.length,
    };
    return { users: byUser.length, metrics, calibration, byList, meanPrediction: meanOf(predictions, weights) };
  };
  const { byList, ...judged } = judge(margins);
  // Half a row of each class keeps the log-odds finite.
  const { baseRate = (meanOf(labels) * labels.length + 0.5) / (labels.length + 1) } = settings;
  const baseline = judge(new Float64Array(labels.length).fill(logit(baseRate)));
  const usualWeight = byList ? meanOf(byList.weights) : 1;
  const leads = byList?.ndcgs.map(
    (ndcg, list) => ((ndcg - (baseline.byList?.ndcgs[list] ?? 0)) * byList.weights[list]) / usualWeight,
  );
  return {
    task: "click",
    examples: labels.length,
    positives: positives.reduce((sum, label) => sum + label, 0),
    baseRate: meanOf(values, weights),
    ...judged,
    ...(leads?.length && { requests: leads.length, ndcgLead: bootstrapMeans([leads], run.seed)[0] }),
    roc: rocCurve(margins, positives),
    baseline: baseline.metrics,
  };
}
