// Fitting the second stage: a blend of the sources, and then trees on what it leaves.

import { nest } from "../../../../base/arrays.ts";
import type { Run } from "../../../../base/run.ts";
import { meanOf } from "../../../../metrics/classification.ts";
import { fitModel } from "../../../../models/fit.ts";
import { type Examples, type Field, joinInputs } from "../../../../models/ranking/examples.ts";
import { gbdt } from "../../../../models/ranking/gbdt/gbdt.ts";
import { logisticRegression } from "../../../../models/ranking/regression.ts";
import type { Ranking } from "../../../../pipeline/model.ts";
import { type BlendWeights, blended, isBlended, tamed } from "../../../../pipeline/rank/blend.ts";
import type { RecommendContents } from "../../report.ts";
import type { RankingExamples } from "./examples.ts";

/** The first stage with trees that learnt from the examples. With `validation` ones, they stop when those no longer gain. */
export async function withTrees(
  contents: RecommendContents,
  parts: readonly RankingExamples[],
  run: Run,
  validation?: RankingExamples,
): Promise<RecommendContents> {
  const [{ names }] = parts;
  const fields = names.map((): Field => ({ type: "number", size: 1 }));
  const ranking = contents.settings.ranking as Ranking;
  const all = joined(parts.map(({ examples }) => examples));
  const blend = await fitBlendWeights(names, all);
  const started = (examples: Examples) => ({ ...examples, starts: blended(blend, examples) });
  const data = { fields, training: started(all), validation: validation && started(validation.examples) };
  const forest = await fitModel("gbdt", gbdt, data, gbdt.options.parse(ranking.options), run);
  return {
    ...contents,
    settings: {
      ...contents.settings,
      ranking: { ...ranking, options: { ...ranking.options, iterations: forest.iterations[0] } },
    },
    ranker: { ...contents.ranker, features: names, blend, ...nest({ forest }) },
  };
}

const BLEND_ROWS = 300_000;

async function fitBlendWeights(
  names: readonly string[],
  { length, columns, labels, weights }: RankingExamples["examples"],
): Promise<BlendWeights> {
  const stride = Math.ceil(length / BLEND_ROWS);
  const sampled = (values: Float32Array) => values.filter((_, row) => row % stride === 0);
  const fields = [...names.keys()].filter((field) => isBlended(names[field]));
  const inputs = [...fields.map((field) => tamed(sampled(columns[field].values))), sampled(labels).fill(1)];
  const found = await logisticRegression(
    inputs.map((values) => ({ values, mean: 0, precision: 1 })),
    sampled(labels),
    sampled(weights),
  );
  return Float64Array.of(...names.map((_, field) => found[fields.indexOf(field)] ?? 0), found[fields.length]);
}

function joined(parts: readonly RankingExamples["examples"][]): RankingExamples["examples"] {
  const inputs = joinInputs(parts);
  const [labels, weights] = [0, 1].map(() => new Float32Array(inputs.length));
  const groups = new Int32Array(inputs.length);
  let rows = 0;
  let requests = 0;
  for (const part of parts) {
    labels.set(part.labels, rows);
    weights.set(part.weights, rows);
    groups.set(
      part.groups.map((group) => group + requests),
      rows,
    );
    rows += part.length;
    requests = groups[rows - 1] + 1;
  }
  const scale = 1 / meanOf(weights);
  return { ...inputs, labels, weights: weights.map((weight) => weight * scale), groups };
}
