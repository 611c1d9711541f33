// Fitting a ranker on each fold, and scoring the fold's validation rows.

import type { Run } from "../../../base/run.ts";
import { logLoss, meanOf } from "../../../metrics/classification.ts";
import { listwiseLoss, ndcgByList } from "../../../metrics/requests.ts";
import { fitModel } from "../../../models/fit.ts";
import type { RowScorer } from "../../../models/model.ts";
import type { Examples } from "../../../models/ranking/examples.ts";
import type { Registry } from "../../../models/registry.ts";
import type { Member } from "../contents.ts";
import { type FeatureColumn, narrow, suits } from "../feature-columns.ts";
import type { ClickExamples } from "./fit.ts";

export type Entrant = Omit<Member, "weight">;

export interface ValidationFold {
  readonly featureColumns: readonly FeatureColumn[];
  readonly training: Examples;
  readonly validation: ClickExamples;
}

/** An entrant with the iterations that did best, and its scores for the validation rows of every fold in turn. */
export interface Validated extends Entrant {
  readonly scores: Float32Array;
  /** For trees: by feature, its shares of the folds' gains, added up. */
  readonly importances: ReadonlyMap<string, number>;
  /** Each fold's model. */
  readonly scorers: readonly RowScorer[];
}

export const joined = (parts: readonly Float32Array[]): Float32Array =>
  Float32Array.from(parts.flatMap((part) => Array.from(part)));

/** The labels and weights of the validation rows of every fold in turn. */
export function pooled(parts: readonly Pick<Examples, "labels" | "weights">[]): Pick<Examples, "labels" | "weights"> {
  return {
    labels: joined(parts.map(({ labels }) => labels)),
    weights: parts[0].weights && joined(parts.flatMap(({ weights }) => weights ?? [])),
  };
}

/** The loss that rankers minimize, which allows for positions and weights. */
export function lossOn(folds: readonly ValidationFold[], scores: Float32Array | Float64Array): number {
  const { labels, weights } = pooled(folds.map(({ validation }) => validation));
  return logLoss(scores, labels, weights);
}

/** The list of each validation row of every fold in turn. */
export function listsOn(folds: readonly ValidationFold[]): Int32Array {
  // A fold has no more lists than rows, so its first row's place keeps its codes apart from the earlier folds'.
  const lists = new Int32Array(folds.reduce((sum, { validation }) => sum + validation.length, 0));
  let first = 0;
  for (const { validation } of folds) {
    lists.set(
      (validation.groups as Int32Array).map((code) => first + code),
      first,
    );
    first += validation.length;
  }
  return lists;
}

/** As `lossOn`, but within each request. */
export function listwiseLossOn(folds: readonly ValidationFold[], scores: Float32Array): number {
  const { labels, weights } = pooled(folds.map(({ validation }) => validation));
  return listwiseLoss(scores, labels, listsOn(folds), weights);
}

/** The mean NDCG within each request, by the labels as they were logged. */
export function ndcgOn(folds: readonly ValidationFold[], scores: Float32Array | Float64Array): number {
  const { labels, weights } = pooled(folds.map(({ validation }) => validation.outcomes));
  const byList = ndcgByList(scores, labels, listsOn(folds), weights);
  return meanOf(byList.ndcgs, byList.weights) || 0;
}

export async function validate(
  { rankers }: Registry,
  { model, options }: Entrant,
  folds: readonly ValidationFold[],
  run: Run,
): Promise<Validated> {
  const ranker = rankers[model];
  const scores: Float32Array[] = [];
  const importances = new Map<string, number>();
  const scorers: RowScorer[] = [];
  let iterations = 0;
  for (const fold of folds) {
    const { featureColumns, training, validation } = narrowFold(fold, suits(ranker.family));
    const fitted = await fitModel(model, ranker, { fields: featureColumns, training, validation }, options, run);
    const scorer = ranker.load(fitted, options);
    scorers.push(scorer);
    scores.push(scorer.score(validation));
    for (const [field, { name }] of featureColumns.entries())
      importances.set(name, (importances.get(name) ?? 0) + (scorer.importances?.[field] ?? 0));
    iterations += fitted.iterations[0];
  }
  return {
    model,
    options: { ...options, iterations: Math.round(iterations / folds.length) },
    scores: joined(scores),
    importances,
    scorers,
  };
}

export function narrowFold(fold: ValidationFold, test: (featureColumn: FeatureColumn) => boolean): ValidationFold {
  const { featureColumns, pick } = narrow(fold.featureColumns, test);
  return { featureColumns, training: pick(fold.training), validation: pick(fold.validation) };
}
