// The metrics as the library exports them: on plain arrays, which are checked.

import { z } from "zod";
import { UsageError } from "../base/errors.ts";
import { numbering } from "../base/grouping.ts";
import { type Id, idField } from "../base/ids.ts";
import { parseOptions } from "../base/options.ts";
import { bootstrapMeans, type Interval } from "./bootstrap.ts";
import * as classification from "./classification.ts";
import { type RankingMetrics, rankingMetrics } from "./ranking.ts";
import { ratingMetrics, scoreErrors } from "./ratings.ts";
import { ndcgByList } from "./requests.ts";

type Numbers = ArrayLike<number>;
type Labels = ArrayLike<number | boolean>;

const share = z.number().min(0).max(1);
const asNumber = z.boolean().transform(Number);
const binary = z.union([asNumber, z.literal([0, 1])], "expected 0 or 1");
/** So that a prediction of exactly 0 or 1 has a finite loss. */
const LEAST_PROBABILITY = 1e-15;

function column<Cell>(name: string, given: ArrayLike<unknown>, cell: z.ZodType<Cell>, rows?: number): Cell[] {
  const cells = parseOptions(z.array(cell).min(1), Array.from(given ?? []), name);
  if (rows !== undefined && cells.length !== rows)
    throw new UsageError(`There are ${cells.length} ${name} for ${rows} predictions. Give one for each.`);
  return cells;
}

const numbers = (name: string, given: Labels, cell: z.ZodType<number> = z.number(), rows?: number): Float64Array =>
  Float64Array.from(column(name, given, cell, rows));

/** NDCG, precision, recall and the like of one list's first k items. `relevant` has the right items, or each with its gain. */
export function ofList(list: readonly Id[], relevant: Iterable<Id> | ReadonlyMap<Id, number>, k = 10): RankingMetrics {
  const graded = relevant instanceof Map ? [...relevant] : Array.from(relevant as Iterable<Id>, (item) => [item, 1]);
  const gains = new Map(column("relevant items", graded, z.tuple([idField, z.number().positive()])));
  return rankingMetrics(parseOptions(z.array(idField), list, "list"), gains, parseOptions(z.int().min(1), k, "k"));
}

/** The chance that a positive outscores a negative, where a tie counts half. Null unless there are both. */
export const auc = (scores: Numbers, labels: Labels): number | null =>
  classification.auc(numbers("scores", scores), numbers("labels", labels, binary, scores.length));

/** The mean of −ln P(label). */
export function logLoss(probabilities: Numbers, labels: Labels): number {
  const bound = classification.logit(LEAST_PROBABILITY);
  const margins = numbers("probabilities", probabilities, share).map((probability) =>
    Math.max(bound, Math.min(-bound, classification.logit(probability))),
  );
  return classification.logLoss(margins, numbers("labels", labels, z.union([asNumber, share]), margins.length));
}

/** The mean NDCG@10 within each request whose labels are not all equal. Null if there is none. */
export function ndcgByRequest(scores: Numbers, labels: Labels, requests: ArrayLike<Id>): number | null {
  const gains = numbers("labels", labels, z.union([asNumber, z.number().min(0)]), scores.length);
  const lists = Int32Array.from(column("requests", requests, idField, scores.length), numbering<string>());
  const { ndcgs } = ndcgByList(numbers("scores", scores), gains, lists);
  return ndcgs.length > 0 ? classification.meanOf(ndcgs) : null;
}

function errorsOf(predictions: Numbers, ratings: Numbers): Float64Array {
  const actual = numbers("ratings", ratings, z.number(), predictions.length);
  return numbers("predictions", predictions).map((prediction, row) => prediction - actual[row]);
}

/** The root mean squared error. */
export const rmse = (predictions: Numbers, ratings: Numbers): number =>
  scoreErrors(ratingMetrics.rmse, errorsOf(predictions, ratings));

/** The mean absolute error. */
export const mae = (predictions: Numbers, ratings: Numbers): number =>
  scoreErrors(ratingMetrics.mae, errorsOf(predictions, ratings));

/** The 95% percentile bootstrap interval of the values' mean. For a paired interval, give each user's difference. */
export const interval = (values: Numbers, seed = 0): Interval => bootstrapMeans([numbers("values", values)], seed)[0];
