// How much a positive counts: strength^emphasis × 2^(−age / halfLife). Every retriever that learns from positives has both options.

import { z } from "zod";
import { DAY, type Duration, isDuration, millis } from "../../base/durations.ts";
import type { Space } from "../../base/space.ts";
import type { Sparse } from "../../compute/sparse.ts";
import type { History } from "../../dataset/histories.ts";
import { type InteractionMatrix, positivesOf, spanOf } from "../../dataset/interactions.ts";

export interface Weighting {
  /** 0 counts every positive as 1, and 1 by its full strength. */
  readonly emphasis: number;
  readonly halfLife?: Duration;
}

export const halfLifeField = z.custom<Duration>(isDuration, 'expected a length of time such as "30d"');

export const weightingFields = (emphasis: number) => ({
  emphasis: z.number().min(0).max(2).default(emphasis),
  halfLife: halfLifeField.optional(),
});

/** Half-lives run between these shares of the log's span. Neither option is searched where the log gives it nothing to act on. */
export function weightingSpace(interactions: InteractionMatrix, [shortest, longest] = [1 / 25, 4]): Space {
  const { weights } = interactions;
  const days = spanOf(interactions) / DAY;
  const [low, high] = [shortest, longest].map((share) => Number((share * days).toPrecision(2)));
  return {
    ...(weights.some((weight) => weight !== weights[0]) && { emphasis: { low: 0, high: 1 } }),
    ...(low >= 1e-4 && { halfLife: { low, high, log: true, unit: "d" } }),
  };
}

/** No positive fades by more than so many halves, so that products of weights stay within 32 bits. */
export const MOST_HALVINGS = 30;

function weigh(
  strengths: Float32Array,
  times: Float64Array,
  now: number,
  { emphasis, halfLife }: Weighting,
): Float32Array {
  const weights = emphasis === 0 ? new Float32Array(strengths.length).fill(1) : strengths.slice();
  // exp and log together are faster than a power.
  if (emphasis !== 0 && emphasis !== 1)
    for (let entry = 0; entry < weights.length; entry++) weights[entry] = Math.exp(emphasis * Math.log(weights[entry]));
  if (!halfLife) return weights;
  const length = millis(halfLife);
  for (let entry = 0; entry < weights.length; entry++)
    weights[entry] *= Math.exp(-Math.LN2 * Math.min((now - times[entry]) / length || 0, MOST_HALVINGS));
  return weights;
}

/** Ages count from the log's end. The values are new, and may be changed. */
export function weighInteractions(
  { offsets, items, weights, times, end }: InteractionMatrix,
  weighting: Weighting,
  now = end,
): Sparse {
  return { offsets, indices: items, values: weigh(weights, times, now, weighting) };
}

/** Ages count from the history's own last positive, so that someone long absent still has a taste. Items are ascending. */
export function weighHistory(history: History, weighting: Weighting): { items: Int32Array; weights: Float32Array } {
  const { items, weights, latest } = positivesOf(history);
  const times = new Float64Array(weighting.halfLife ? latest.length : 0);
  // An event that a request adds has no time, and counts as the newest.
  let now = Number.NEGATIVE_INFINITY;
  for (let entry = 0; entry < times.length; entry++) {
    times[entry] = history.time[latest[entry]];
    if (times[entry] > now) now = times[entry];
  }
  const weighed = weigh(weights, times, now, weighting);
  const { given, item } = history;
  for (let entry = 0; given && entry < weighed.length; entry++)
    weighed[entry] *= given.recency ** Math.min(item.length - 1 - latest[entry], given.count, MOST_HALVINGS);
  return { items, weights: weighed };
}

/** What brings the values' mean, or with a power of 2 their mean square, to 1. */
export function unitScale(values: Float32Array, power: 1 | 2): number {
  let sum = 0;
  for (let at = 0; at < values.length; at++) sum += power === 1 ? values[at] : values[at] * values[at];
  return sum > 0 ? (values.length / sum) ** (1 / power) : 0;
}

/**
 * √(positives per user) + √(positives per item): the largest singular value of as many positives placed at random. A penalty in
 * these units suits logs of any size.
 */
export function noiseLevel({
  offsets,
  items,
  itemCount,
}: Pick<InteractionMatrix, "offsets" | "items" | "itemCount">): number {
  return Math.sqrt(items.length / (offsets.length - 1)) + Math.sqrt(items.length / itemCount) || 1;
}

/** In milliseconds, and infinite if nothing fades. */
export const halfLifeOf = ({ halfLife }: Pick<Weighting, "halfLife">): number =>
  halfLife ? millis(halfLife) : Number.POSITIVE_INFINITY;

/** That share of a span, to three digits, and a second at least. */
export function shareOfSpan(span: number, share: number): Duration {
  return `${Math.max(1 / 86_400, Number(((share * span) / DAY).toPrecision(3)))
    .toFixed(6)
    .replace(/\.?0+$/, "")}d` as Duration;
}
