// Fitting the second stage: a blend of the sources, and then a ranker on what it leaves.

import { nest } from "../../../../base/arrays.ts";
import type { Run } from "../../../../base/run.ts";
import { meanOf } from "../../../../metrics/classification.ts";
import { fitModel } from "../../../../models/fit.ts";
import type { Field } from "../../../../models/ranking/examples.ts";
import { logisticRegression } from "../../../../models/ranking/regression.ts";
import type { Registry } from "../../../../models/registry.ts";
import type { Ranking } from "../../../../pipeline/model.ts";
import { type BlendWeights, blended, isBlended, tamed } from "../../../../pipeline/rank/blend.ts";
import type { RecommendContents } from "../../report.ts";
import { USUAL_RATE } from "./design.ts";
import type { RequestExamples } from "./example-list.ts";
import { joinExamples } from "./example-list.ts";

import type { RankingExamples } from "./examples.ts";

/** The first stage with a ranker that learnt from the examples. With `validation` ones, it stops when those no longer
 * gain. With `haste`, it learns so many times as fast, and keeps the options for a later fit at the usual rate on more examples.
 */
export async function withScorer(
  { rankers }: Registry,
  contents: RecommendContents,
  parts: readonly Pick<RankingExamples, "ids" | "examples">[],
  run: Run,
  validation?: RankingExamples,
  haste = 1,
): Promise<RecommendContents> {
  const [{ ids }] = parts;
  const fields = ids.map((): Field => ({ type: "number", size: 1 }));
  const ranking = contents.settings.ranking as Ranking;
  const all = withMeanWeightOfOne(joinExamples(parts.map(({ examples }) => examples)));
  const ranker = rankers[ranking.model];
  // Only trees can start from given scores, and a network learns a smooth order by itself.
  const blend = ranker.family === "trees" ? await fitBlendWeights(ids, all) : new Float64Array(ids.length + 1);
  // LambdaRank counts each request once by itself.
  const isListwise = (ranking.options as { objective?: string }).objective === "lambdarank";
  const started = (examples: RequestExamples) => ({
    ...examples,
    starts: blended(blend, examples),
    ...(isListwise && { weights: examples.requestWeights }),
  });
  const data = { fields, training: started(all), validation: validation && started(validation.examples) };
  const options = ranker.options.parse(ranking.options) as { iterations: number; learningRate?: number };
  const { learningRate } = options;
  const isHasty = haste > 1 && ranker.family === "trees" && learningRate !== undefined;
  const scorer = await fitModel(
    ranking.model,
    ranker,
    data,
    isHasty
      ? { ...options, learningRate: haste * learningRate, iterations: Math.ceil(options.iterations / haste) }
      : options,
    run,
  );
  const [kept] = scorer.iterations;
  // One period is little to stop by, and more periods bear more trees.
  const iterations = isHasty
    ? Math.min(options.iterations, Math.round((haste * kept + USUAL_RATE / learningRate) / 2))
    : kept;
  return {
    ...contents,
    settings: {
      ...contents.settings,
      ranking: { ...ranking, options: { ...ranking.options, iterations } },
    },
    ranker: { ...contents.ranker, blend, ...nest({ scorer }) },
  };
}

const BLEND_ROWS = 100_000;

async function fitBlendWeights(
  ids: readonly string[],
  { length, columns, labels, weights }: RequestExamples,
): Promise<BlendWeights> {
  const stride = Math.ceil(length / BLEND_ROWS);
  const sampled = (values: Float32Array) =>
    new Float32Array(Math.ceil(length / stride)).map((_, place) => values[place * stride]);
  const fields = [...ids.keys()].filter((field) => isBlended(ids[field]));
  const inputs = [...fields.map((field) => tamed(sampled(columns[field].values))), sampled(labels).fill(1)];
  const found = await logisticRegression(
    inputs.map((values) => ({ values, mean: 0, precision: 1 })),
    sampled(labels),
    sampled(weights),
  );
  return Float64Array.of(...ids.map((_, field) => found[fields.indexOf(field)] ?? 0), found[fields.length]);
}

function withMeanWeightOfOne(examples: RequestExamples): RequestExamples {
  const scale = 1 / meanOf(examples.weights);
  return { ...examples, weights: examples.weights.map((weight) => weight * scale) };
}
