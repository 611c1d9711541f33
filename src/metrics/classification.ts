// Scores of predictions against labels of 0 and 1.

import { membersByCode, range } from "../base/grouping.ts";

type Numbers = Float32Array | Float64Array;

export const sigmoid = (margin: number): number => 1 / (1 + Math.exp(-margin));
export const logit = (probability: number): number => Math.log(probability / (1 - probability));

export function meanOf(values: Numbers, weights?: Numbers): number {
  let sum = 0;
  for (let row = 0; row < values.length; row++) sum += weights ? weights[row] * values[row] : values[row];
  return weights ? sum / values.length / meanOf(weights) : sum / values.length;
}

/** The mean of −ln P(label), from log-odds, so that a confident miss stays finite. */
export function logLoss(margins: Numbers, labels: Numbers, weights?: Numbers): number {
  let sum = 0;
  for (let row = 0; row < labels.length; row++) {
    const margin = margins[row];
    sum +=
      (weights?.[row] ?? 1) * (Math.log(1 + Math.exp(-Math.abs(margin))) + Math.max(margin, 0) - labels[row] * margin);
  }
  return sum / labels.length;
}

/** The chance that a positive outscores a negative, where a tie counts half. Null unless the rows have both. */
export function auc(scores: Numbers, labels: Numbers, rows: Int32Array = range(labels.length)): number | null {
  const sortedScores = (label: number) =>
    Float64Array.from(
      rows.filter((row) => labels[row] === label),
      (row) => scores[row],
    ).sort();
  const negatives = sortedScores(0);
  const positives = sortedScores(1);
  let below = 0;
  let atMost = 0;
  let wins = 0;
  for (const score of positives) {
    while (negatives[below] < score) below++;
    while (negatives[atMost] <= score) atMost++;
    wins += (below + atMost) / 2;
  }
  return positives.length * negatives.length > 0 ? wins / (positives.length * negatives.length) : null;
}

/** Half the width of an AUC's 95% interval (Hanley and McNeil, 1982). */
export function aucMargin(area: number, positives: number, negatives: number): number {
  // A perfect order of a few rows is no certainty, so the area is drawn a little towards a half.
  const fewer = Math.min(positives, negatives);
  const a = (area * fewer + 1) / (fewer + 2);
  const variance =
    a * (1 - a) + (positives - 1) * (a / (2 - a) - a * a) + (negatives - 1) * ((2 * a * a) / (1 + a) - a * a);
  return 1.96 * Math.sqrt(variance / (positives * negatives));
}

/** The shares of the negatives and of the positives that score at least some value, for about so many values. Undefined without both. */
export function rocCurve(scores: Numbers, labels: Numbers, points = 50): [number, number][] | undefined {
  const bins = calibrationBins(scores, labels, points).reverse();
  const positives = meanOf(labels) * labels.length;
  const reached = [0, 0];
  const curve = bins.map(({ rows, observed }): [number, number] => {
    reached[0] += (rows * (1 - observed)) / (labels.length - positives);
    reached[1] += (rows * observed) / positives;
    return [Number(reached[0].toFixed(4)), Number(reached[1].toFixed(4))];
  });
  return positives > 0 && positives < labels.length ? [[0, 0], ...curve] : undefined;
}

/** The AUC within each group that has both classes. A group is a code from 0; a row with -1 has none. */
export function aucByGroup(scores: Numbers, labels: Numbers, groups: Int32Array): number[] {
  const { offsets, members } = membersByCode(groups);
  return Array.from(offsets.subarray(1), (end, group) =>
    auc(scores, labels, members.subarray(offsets[group], end)),
  ).filter((value) => value !== null);
}

export interface CalibrationBin {
  readonly rows: number;
  /** The mean prediction. */
  readonly predicted: number;
  /** The share of positives. */
  readonly observed: number;
}

/** The rows by rising prediction, in bins of about equal size. Equal predictions stay together. */
export function calibrationBins(
  probabilities: Numbers,
  labels: Numbers,
  count = 10,
  weights?: Numbers,
): CalibrationBin[] {
  const order = range(labels.length).sort((a, b) => probabilities[a] - probabilities[b]);
  const bins: CalibrationBin[] = [];
  let rows = 0;
  let weight = 0;
  let predicted = 0;
  let observed = 0;
  order.forEach((row, place) => {
    rows++;
    const own = weights?.[row] ?? 1;
    weight += own;
    predicted += own * probabilities[row];
    observed += own * labels[row];
    if (rows < order.length / count && place + 1 < order.length) return;
    if (probabilities[order[place + 1]] === probabilities[row]) return;
    if (weight > 0) bins.push({ rows, predicted: predicted / weight, observed: observed / weight });
    rows = weight = predicted = observed = 0;
  });
  return bins;
}

/** Those that a click model can be tuned by. */
export const clickMetrics = { logLoss: { isLoss: true, of: logLoss }, auc: { isLoss: false, of: auc } };
