// Training by AdamW. What is validated and kept is a running mean of the weights, which is better than any one step's.

import { normal, seededRandom } from "../../../base/random.ts";
import type { Run } from "../../../base/run.ts";
import type { Matrix } from "../../../compute/matrix.ts";
import type { Device } from "../../../compute/workspace.ts";
import { checkFinite, runEpochs } from "../../epochs.ts";
import { pacer } from "../../steps.ts";
import { contextRows, GAP_ROWS, ITEM_SCALE } from "./contexts.ts";
import { type Corpus, drawWindows, inBatches } from "./corpus.ts";
import { BLOCK_TOKENS } from "./layers.ts";
import { Loss, type LossSettings } from "./loss.ts";
import { initialize, type Shape, weightCount } from "./transformer.ts";
import { holdOut, itemVectors, validator } from "./validation.ts";

export interface FitSettings extends LossSettings {
  readonly iterations: number;
  readonly learningRate: number;
  readonly penalty: number;
}

export type FittedTransformer = Record<"weights" | "contexts" | "factors" | "types", Float32Array> & {
  iterations: Int32Array;
};

const FIRST_SPREAD = 0.02;
/** A row of the table takes a step only when a batch has it, so its steps are so many times as long. */
const TABLE_PACE = 5;
const WARM_UP_STEPS = 50;
/** 1 − β₁ and 1 − β₂. */
const MEAN_SHARE = 0.1;
const SQUARE_SHARE = 0.01;
/** The running mean reaches back over about this share of the steps so far, and is brought up to date so often in an epoch. */
const AVERAGED_SHARE = 0.2;
const AVERAGES_AN_EPOCH = 32;
const PATIENCE = 3;

export async function fitTransformer(
  device: Device,
  corpus: Corpus,
  shape: Shape,
  settings: FitSettings,
  run: Run,
): Promise<FittedTransformer> {
  const { size, length } = shape;
  const dense = weightCount(shape);
  const random = seededRandom(run.seed);
  const [weights, means, squares, averages] = [0, 1, 2, 3].map(() =>
    device.allocate(Float32Array, dense + corpus.tableRows * size),
  );
  initialize(weights, shape, random);
  for (let at = dense + contextRows(corpus.types) * size; at < weights.length; at++)
    weights[at] = FIRST_SPREAD * normal(random);
  averages.set(weights);
  const gradients = device.allocate(Float32Array, dense);
  const loss = new Loss(device, corpus, shape, { values: weights, gradients }, settings, random);
  const { training, held } = holdOut(corpus, length, random);
  const epochSteps = Math.ceil(training.reduce((sum, { from, to }) => sum + to - from, 0) / settings.batch);
  const stepsAnAverage = Math.ceil(epochSteps / AVERAGES_AN_EPOCH);

  const stateFrom = (at: number) =>
    [weights.subarray(at), means.subarray(at), squares.subarray(at), MEAN_SHARE, SQUARE_SHARE] as const;
  const pace = pacer(device, run);
  let steps = 0;
  async function epoch(): Promise<void> {
    for (const batch of inBatches(drawWindows(training, length, random), settings.batch, true)) {
      const table = loss.gradientsOf(batch);
      const rate = settings.learningRate * Math.min(1, ++steps / WARM_UP_STEPS);
      device.run("stepAdam", dense / size, BLOCK_TOKENS, 0, gradients, size, ...stateFrom(0), rate, settings.penalty);
      const { touched } = table;
      device.run(
        "stepAdam",
        touched.length,
        BLOCK_TOKENS,
        touched,
        table.gradients,
        size,
        ...stateFrom(dense),
        rate * TABLE_PACE,
        settings.penalty,
      );
      if (steps % stepsAnAverage === 0)
        device.run(
          "averageWeights",
          weights.length / 4,
          4096,
          weights,
          Math.min(1, stepsAnAverage / (AVERAGED_SHARE * steps)),
          averages,
        );
      await pace();
    }
  }

  const vectorsOf = itemVectors(device, corpus, averages.subarray(dense), size);
  let best = averages;
  const keep = async () => {
    await device.download(averages);
    best = averages.slice();
  };
  const validate = held.length > 0 && validator(device, corpus, shape, averages, held, vectorsOf);
  const stopping = validate ? { loss: async () => 1 - (await validate()), patience: PATIENCE, keep } : undefined;
  const kept = await runEpochs(settings.iterations, run, epoch, stopping);
  if (!stopping) await keep();
  checkFinite(best);
  averages.set(best);
  const contexts = best.slice(dense, dense + contextRows(corpus.types) * size);
  const factors = centred(vectorsOf(), corpus, contexts);
  return { weights: best.slice(0, dense), contexts, factors, types: corpus.types, iterations: Int32Array.of(kept) };
}

/**
 * A softmax leaves the level of the scores open, and a retriever's 0 means no evidence. So the mean item's vector moves from
 * every item's to every gap's, which changes no token and no order. An item with no events or content stays at 0.
 */
function centred(vectors: Matrix, { items: { offsets }, counts }: Corpus, contexts: Float32Array): Float32Array {
  const size = vectors.columns;
  const factors = vectors.toArray();
  const known = counts.reduce((sum, count) => sum + Math.sign(count), 0);
  const mean = new Float64Array(size);
  for (let at = 0; at < factors.length; at++)
    if (counts[Math.floor(at / size)] > 0) mean[at % size] += factors[at] / known;
  for (let at = 0; at < GAP_ROWS * size; at++) contexts[at] += ITEM_SCALE * mean[at % size];
  return factors.map((value, at) => {
    const item = Math.floor(at / size);
    return offsets[item] === offsets[item + 1] ? 0 : value - mean[at % size];
  });
}
