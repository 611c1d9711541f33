// How well scores order the rows of each request.

import { rowsByCode } from "../base/grouping.ts";
import { sigmoid } from "./classification.ts";

type Numbers = Float32Array | Float64Array;

export const REQUEST_DEPTH = 10;

/** Σ gain / log₂(place + 1) over the first places. Rows with equal scores share their places, so their order says nothing. */
function dcg(list: Int32Array, scores: Numbers, gains: Numbers): number {
  const order = list.toSorted((a, b) => scores[b] - scores[a]);
  let sum = 0;
  for (let from = 0, to = 0; from < Math.min(order.length, REQUEST_DEPTH); from = to) {
    let gain = 0;
    let discount = 0;
    do {
      gain += gains[order[to]];
      if (to < REQUEST_DEPTH) discount += 1 / Math.log2(to + 2);
    } while (++to < order.length && scores[order[to]] === scores[order[from]]);
    sum += (gain * discount) / (to - from);
  }
  return sum;
}

/**
 * The mean, over positives, of −ln(the row's share of its list's predictions). Unlike the log loss, it gives nothing for
 * knowing how many of a list's rows are taken. `margins` are log-odds, and a row's weight scales its label and its prediction.
 */
export function listwiseLoss(margins: Numbers, labels: Numbers, lists: Int32Array, weights?: Numbers): number {
  const expected = (row: number) => (weights?.[row] ?? 1) * sigmoid(margins[row]);
  let loss = 0;
  let positives = 0;
  for (const list of rowsByCode(lists)) {
    const total = list.reduce((sum, row) => sum + expected(row), 0);
    for (const row of list) {
      const observed = (weights?.[row] ?? 1) * labels[row];
      if (observed > 0) loss -= observed * Math.log(expected(row) / total);
      positives += observed;
    }
  }
  return loss / (positives || 1);
}

/** The NDCG of each list whose gains are not all equal, and the mean weight of its rows. A list is a code from 0. */
export function ndcgByList(
  scores: Numbers,
  gains: Numbers,
  lists: Int32Array,
  rowWeights?: Numbers,
): { ndcgs: Float64Array; weights: Float64Array } {
  const telling = rowsByCode(lists).filter((list) => list.some((row) => gains[row] !== gains[list[0]]));
  const weightOf = (list: Int32Array) => list.reduce((sum, row) => sum + (rowWeights?.[row] ?? 1), 0) / list.length;
  return {
    ndcgs: Float64Array.from(telling, (list) => dcg(list, scores, gains) / dcg(list, gains, gains)),
    weights: Float64Array.from(telling, weightOf),
  };
}
