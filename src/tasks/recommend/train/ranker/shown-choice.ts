// Whether a ranker gains from the logged lists. It is fitted with them and without, and both are scored on other users.

import { unnest } from "../../../../base/arrays.ts";
import { rowsByCode } from "../../../../base/grouping.ts";
import { type Run, within } from "../../../../base/run.ts";
import { saltedHash } from "../../../../base/salted.ts";
import { counted } from "../../../../base/words.ts";
import type { Registry } from "../../../../models/registry.ts";
import type { Ranking } from "../../../../pipeline/model.ts";
import { type BlendWeights, blended } from "../../../../pipeline/rank/blend.ts";
import type { RecommendContents } from "../../report.ts";
import { examplesOf, joinExamples, type RequestExamples } from "./example-list.ts";
import type { RankingExamples } from "./examples.ts";
import { withScorer } from "./scorer.ts";

const LEAST_CHOICES = 300;
const HASTE = 2;
/** The usual examples are labelled by what earlier lists showed too, so a small loss on them says little. */
const TOLERATED_LOSS = 0.02;

/** The parts to learn from: with the logged lists' examples as one more, if that validates better. */
export async function withShownIfBetter(
  registry: Registry,
  firstStage: RecommendContents,
  parts: readonly RankingExamples[],
  run: Run,
): Promise<readonly RankingExamples[]> {
  const count = parts.reduce((sum, { shown }) => sum + shown.users.length, 0);
  const choices = `the ${counted(count, "item")} that users took from logged lists`;
  if (count < LEAST_CHOICES) {
    if (count > 0) run.onNote(`The ranker does not learn from ${choices}: it needs ${LEAST_CHOICES}.`);
    return parts;
  }
  const isHeld = (user: string) => saltedHash(`${run.seed}`, user).charCodeAt(0) % 3 === 0;
  const usual = joinExamples(parts.map(({ examples }) => examples));
  const shown = joinExamples(parts.map((part) => part.shown));
  const [training, held] = [false, true].map((side) =>
    [usual, shown].map((all) => examplesOf(all, (user) => isHeld(user) === side)),
  );
  if ([...training, ...held].some(({ length }) => length === 0)) return parts;
  async function scoresWith(own: readonly RequestExamples[]): Promise<number[]> {
    const given = own.map((examples) => ({ ids: parts[0].ids, examples }));
    const fitted = await withScorer(
      registry,
      firstStage,
      given,
      within(run, "Validating the logged lists"),
      undefined,
      HASTE,
    );
    return held.map((examples) => ndcgOn(registry, fitted, examples));
  }
  const [usualWithout, shownWithout] = await scoresWith(training.slice(0, 1));
  const [usualWith, shownWith] = await scoresWith(training);
  const isBetter = shownWith > shownWithout && usualWith >= (1 - TOLERATED_LOSS) * usualWithout;
  const change = (from: number, to: number) => `${from.toFixed(4)} to ${to.toFixed(4)}`;
  run.onNote(
    `The saved ranker ${isBetter ? "also learns" : "does not learn"} from ${choices}. For held-out users, they took NDCG from ${change(shownWithout, shownWith)} within those lists, and from ${change(usualWithout, usualWith)} among the usual candidates.`,
  );
  return isBetter ? [...parts, { ...parts[0], examples: shown }] : parts;
}

function ndcgOn(
  { rankers }: Registry,
  { settings, ranker = {} }: RecommendContents,
  examples: RequestExamples,
): number {
  const { model, options } = settings.ranking as Ranking;
  const starts = blended(ranker.blend as BlendWeights, examples);
  const scores = rankers[model]
    .load(unnest(ranker, "scorer"), options)
    .score(examples)
    .map((margin, row) => margin + starts[row]);
  const { labels, requestWeights, groups } = examples;
  // Ties count against the order.
  const dcg = (rows: Int32Array, by: Float32Array) =>
    rows
      .toSorted((a, b) => by[b] - by[a] || labels[a] - labels[b])
      .reduce((sum, row, place) => sum + labels[row] / Math.log2(place + 2), 0);
  let sum = 0;
  let weights = 0;
  for (const rows of rowsByCode(groups)) {
    sum += (requestWeights[rows[0]] * dcg(rows, scores)) / dcg(rows, labels);
    weights += requestWeights[rows[0]];
  }
  return sum / weights;
}
