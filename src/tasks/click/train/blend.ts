// The weights of the rankers in the blend.

import { rowsByCode } from "../../../base/grouping.ts";
import { meanOf } from "../../../metrics/classification.ts";
import { type Blend, blendScores, fitBlend } from "../../../models/ranking/blend.ts";
import { listsOn, lossOn, pooled, type ValidationFold } from "./validate.ts";

/** The share of the log loss that a better order within lists may cost. */
const LEEWAY = 0.002;

/** `scores` has each ranker's, for the validation rows of every fold in turn. */
export async function blendRankers(
  folds: readonly ValidationFold[],
  scores: readonly Float32Array[],
  { areLogOdds, hasRequests }: { areLogOdds: boolean; hasRequests?: boolean },
): Promise<Blend> {
  const { labels, weights } = pooled(folds.map(({ validation }) => validation));
  const fit = (given: readonly Float32Array[]) => fitBlend(given, labels, areLogOdds, weights);
  if (!hasRequests || scores.length === 1) return fit(scores);

  // Most of the log loss is in how many of a list's rows are taken, and not which. So the mix is found within lists, and then calibrated.
  const mix = await fit(levelled(folds, scores));
  const total = mix.weights.reduce((sum, weight) => sum + weight, 0);
  const shares = mix.weights.map((weight) => weight / total);
  const { bias, weights: scales } = await fit([new Float32Array(blendScores({ bias: 0, weights: shares }, scores))]);
  const forLists = { bias, weights: shares.map((share) => share * scales[0]) };
  const forRows = await fit(scores);
  const lossOf = (blend: Blend) => lossOn(folds, blendScores(blend, scores));
  return lossOf(forLists) <= lossOf(forRows) * (1 + LEEWAY) ? forLists : forRows;
}

/** The rankers' scores, moved so that all agree on each list's mean. */
function levelled(folds: readonly ValidationFold[], scores: readonly Float32Array[]): Float32Array[] {
  const moved = scores.map((own) => own.slice());
  for (const list of rowsByCode(listsOn(folds))) {
    const means = scores.map((own) => list.reduce((sum, row) => sum + own[row], 0) / list.length);
    const level = meanOf(Float64Array.from(means));
    for (const [place, own] of moved.entries()) for (const row of list) own[row] += level - means[place];
  }
  return moved;
}
