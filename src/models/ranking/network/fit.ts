// Training and loading a network, for the logistic loss.

import { type Arrays, nest, unnest } from "../../../base/arrays.ts";
import { range } from "../../../base/grouping.ts";
import { seededRandom, shuffle } from "../../../base/random.ts";
import type { Run } from "../../../base/run.ts";
import { onDevice } from "../../../compute/device.ts";
import { Workspace } from "../../../compute/workspace.ts";
import { logit, logLoss, meanOf } from "../../../metrics/classification.ts";
import { checkConverged, runEpochs } from "../../epochs.ts";
import type { RowScorer } from "../../model.ts";
import { forStepsOf, pacer } from "../../steps.ts";
import type { Examples, RankerData } from "../examples.ts";
import { countEntries, type Encoded, encode, layOut, type ScaledField, type Shape, scaleFields } from "./encoding.ts";
import { BATCH_ROWS, Network, type Rates, rowWork } from "./network.ts";

interface FitSettings {
  readonly iterations: number;
  readonly dropout: number;
  readonly rates: Rates;
}

/** Beside these are the parameters, as weights.0, weights.1, … */
export type FittedNetwork = Arrays & { fields: readonly ScaledField[]; iterations: Int32Array };

const PATIENCE = 3;
const USUAL_ENTRIES = 20;
/** A small table gets smaller batches, so that an epoch still has this many steps. */
const LEAST_STEPS = 64;

export async function fitNetwork(
  data: RankerData,
  shape: Shape,
  settings: FitSettings,
  run: Run,
): Promise<FittedNetwork> {
  const { training, validation } = data;
  const fields = scaleFields(data.fields, training);
  const batchRows = Math.min(BATCH_ROWS, Math.max(8, Math.ceil(training.length / LEAST_STEPS)));
  return onDevice(forStepsOf(batchRows * rowWork(layOut(fields, shape), shape), run), async (device) => {
    const network = new Network(device, fields, shape);
    const rows = network.encode(training);
    const decays = device.copy(decayShares(rows, network.layout.indices, training.length / batchRows));
    const random = seededRandom(run.seed);
    const bias = logit(meanOf(training.labels, training.weights));
    network.initialize(bias, (index) => decays[index] > 0, random);
    decays[decays.length - 1] = 0;

    // A step moves all of a row's entries the same way, so it must be shorter where rows have more.
    const pace = USUAL_ENTRIES / Math.max(USUAL_ENTRIES, rows.offsets[training.length] / training.length);
    const rates = { ...settings.rates, wide: pace * settings.rates.wide, table: pace * settings.rates.table };
    const order = device.copy(range(training.length));
    const targets = [device.copy(training.labels), training.weights ? device.copy(training.weights) : 0] as const;
    const keepPace = pacer(device, run);
    async function epoch(): Promise<void> {
      device.upload(shuffle(order, random));
      for (let first = 0; first < order.length; first += batchRows) {
        const batch = order.subarray(first, first + batchRows);
        const { margins, backward } = network.forward(rows, batch, settings.dropout, random);
        device.run("logisticGradients", batch.length, batch.length, batch, ...targets, margins);
        backward();
        network.step(rows, batch, decays, rates);
        await keepPace();
      }
    }
    function lossOn({ length, labels, weights }: Examples, encoded: Encoded): () => Promise<number> {
      const places = device.copy(range(length));
      const all = device.allocate(Float32Array, length);
      return async () => {
        for (let first = 0; first < length; first += BATCH_ROWS) {
          const { margins } = network.forward(encoded, places.subarray(first, first + BATCH_ROWS));
          device.run("copyColumn", margins.length, margins.length, margins, 1, all.subarray(first), 1);
          await keepPace();
        }
        await device.download(all);
        return logLoss(all, labels, weights);
      };
    }

    const learnt = network.parameters.map(({ weights }) => weights);
    let best: Float32Array[] = [];
    const keep = async () => {
      await device.download(...learnt);
      best = learnt.map((weights) => weights.slice());
    };
    const stopping = validation && { loss: lossOn(validation, network.encode(validation)), patience: PATIENCE, keep };
    const kept = await runEpochs(settings.iterations, run, epoch, stopping);
    if (!stopping) await keep();
    for (const [place, weights] of learnt.entries()) weights.set(best[place]);
    device.upload(...learnt);
    checkConverged(
      await lossOn(training, rows)(),
      logLoss(new Float32Array(training.length).fill(bias), training.labels, training.weights),
    );
    return { fields, iterations: Int32Array.of(kept), ...nest({ weights: Object.fromEntries(best.entries()) }) };
  });
}

/** For each index, 1 / the number of an epoch's batches that it is expected in, or 0 if it is in no row. */
function decayShares({ offsets, indices }: Encoded, length: number, batches: number): Float32Array {
  const counts = new Int32Array(length);
  for (let entry = 0; entry < offsets[offsets.length - 1]; entry++) counts[indices[entry]]++;
  return Float32Array.from(counts, (count) => count && 1 / (batches * -Math.expm1(-count / batches)));
}

export function loadNetwork(fitted: FittedNetwork, shape: Shape): RowScorer {
  const workspace = new Workspace();
  const network = new Network(workspace, fitted.fields, shape);
  const stored = unnest<Record<string, Float32Array>>(fitted, "weights");
  for (const [place, { weights }] of network.parameters.entries()) weights.set(stored[place]);
  const places = workspace.copy(range(BATCH_ROWS));
  let rows = network.allocate(BATCH_ROWS, 0);
  return {
    score(inputs) {
      const scores = new Float32Array(inputs.length);
      for (let from = 0; from < inputs.length; from += BATCH_ROWS) {
        const to = Math.min(from + BATCH_ROWS, inputs.length);
        const entries = countEntries(network.layout, inputs, from, to);
        if (entries > rows.indices.length) rows = network.allocate(BATCH_ROWS, 2 * entries);
        encode(network.layout, inputs, from, to, rows);
        scores.set(network.forward(rows, places.subarray(0, to - from)).margins, from);
      }
      return scores;
    },
  };
}
