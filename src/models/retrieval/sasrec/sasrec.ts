// SASRec (Kang and McAuley, 2018): a causal transformer reads a user's last events, and its output for the last of them is the
// user's vector. An item has one vector for reading and for scoring: its id's, plus those of its content features.

import { z } from "zod";
import { onDevice } from "../../../compute/device.ts";
import { roundUp } from "../../../compute/matrix.ts";
import { rowsIn } from "../../../compute/sparse.ts";
import type { History } from "../../../dataset/histories.ts";
import { entriesIn, indicesIn } from "../../../embed/content-features.ts";
import { type CatalogueScorer, itemFeatures, type Retriever, type RetrieverData } from "../../model.ts";
import { makeUnits } from "../../ranking/network/perceptron.ts";
import { forStepsOf } from "../../steps.ts";
import { cosineFinder } from "../factors/cosines.ts";
import { ItemFactors, indexed, type StoredFactors } from "../factors/factors.ts";
import { latestEvents } from "../sequences.ts";
import { gapRow, ITEM_SCALE, typeRow } from "./contexts.ts";
import { corpusOf } from "./corpus.ts";
import { type FittedTransformer, fitTransformer } from "./fit.ts";
import { PART_TOKENS } from "./layers.ts";
import { type Shape, Transformer, weightCount } from "./transformer.ts";

const options = z.strictObject({
  factors: z.int().min(1).max(512).default(64),
  layers: z.int().min(1).max(12).default(2),
  heads: z.int().min(1).max(16).default(2),
  /** How many of a user's last events it reads. */
  length: z.int().min(1).max(256).default(50),
  /** The most epochs. */
  iterations: z.int().min(1).max(10_000).default(20),
  learningRate: z.number().positive().max(1).default(0.002),
  /** By default it is higher where there are few events for each item. */
  dropout: z.number().min(0).max(0.9).optional(),
  /** The weight decay. */
  penalty: z.number().min(0).max(10).default(0.05),
  negatives: z.int().min(1).max(8192).default(512),
  /** The events in one step. By default it grows with the log. */
  batch: z.int().min(1).max(65_536).optional(),
  /** What all of an item's content features weigh beside its id. */
  contentWeight: z.number().min(0).max(10).default(1),
});
type Options = z.output<typeof options>;

/** A history that comes with a request has no times, so training hides some gaps too. */
const HIDDEN_GAPS = 0.1;
const STEPS_AN_EPOCH = 300;
const LARGEST_BATCH = 4096;

const shapeOf = ({ factors, layers, heads, length }: Options): Shape => ({
  size: roundUp(factors, 8 * heads),
  layers,
  heads,
  length,
});

const batchOf = ({ events }: RetrieverData, { batch }: Options): number =>
  roundUp(batch ?? Math.min(LARGEST_BATCH, 1 + events.item.length / STEPS_AN_EPOCH), PART_TOKENS);

/** From 0.5 at 8 events an item down to 0.1 at 200. */
const dropoutOf = ({ events, itemCount }: RetrieverData, { dropout }: Options): number =>
  dropout ?? Math.min(0.5, Math.max(0.1, 0.5 - Math.log((1 + events.item.length) / (1 + itemCount) / 8) / 8));

export const sasrec: Retriever<Options, FittedTransformer & StoredFactors> = {
  needs: "time",
  reads: ["items"],
  // It costs many times what any other does, so only a budget of its own brings it in.
  suits: () => false,
  options,
  space: () => ({
    dropout: { low: 0.05, high: 0.6 },
    learningRate: { low: 0.0005, high: 0.005, log: true },
    penalty: { low: 0.01, high: 0.5, log: true },
  }),
  cost(data, settings) {
    const { layers, heads, length, negatives, iterations } = settings;
    const shape = shapeOf(settings);
    const { size } = shape;
    const items = itemFeatures(data);
    const entries = 1 + entriesIn(items) / Math.max(1, rowsIn(items));
    const window = Math.min(length, data.events.item.length / Math.max(1, rowsIn(data)));
    const tokenBytes = 8 * (layers * (12 * size + heads * length) + negatives) + (4 * weightCount(shape)) / PART_TOKENS;
    return {
      bytes:
        24 * (rowsIn(items) + indicesIn(items)) * size +
        batchOf(data, settings) * tokenBytes +
        30 * data.events.item.length,
      option: "factors",
      work:
        iterations *
        data.events.item.length *
        (3 * weightCount(shape) + size * (4 * negatives + 8 * layers * window + 40 * entries)),
    };
  },
  fit(data, settings, run) {
    const shape = shapeOf(settings);
    const corpus = corpusOf(data, settings.contentWeight);
    const resolved = {
      ...settings,
      batch: batchOf(data, settings),
      dropout: dropoutOf(data, settings),
      hiddenGaps: HIDDEN_GAPS,
      negatives: roundUp(settings.negatives, 8),
    };
    const stepWork = 3 * resolved.batch * (weightCount(shape) + shape.size * resolved.negatives);
    return onDevice(forStepsOf(stepWork, run), (device) => fitTransformer(device, corpus, shape, resolved, run));
  },
  index: (fitted, settings, run) => indexed(fitted, shapeOf(settings).size, run),
  load,
};

function load(fitted: FittedTransformer & StoredFactors, settings: Options): CatalogueScorer {
  const { contexts, types } = fitted;
  const shape = shapeOf(settings);
  const { size, length } = shape;
  const factors = new ItemFactors(fitted, size);
  const { workspace, items, vector } = factors;
  const input = makeUnits(workspace, roundUp(length, 4), size);
  const weights = { values: workspace.copy(fitted.weights), gradients: new Float32Array() };
  const transformer = new Transformer(workspace, shape, input, weights);
  function embed(history: History): void {
    const known = latestEvents(history, length + 1).filter((event) => history.item[event] < items.rows);
    const events = known.slice(0, length).reverse();
    vector.fill(0);
    if (events.length === 0) return;
    for (const [token, event] of events.entries()) {
      const item = history.item[event] * size;
      const before = known[events.length - token];
      const gap = gapRow(history.time[event] - history.time[before]) * size;
      const type = typeRow(types, history.eventWeight[event]) * size;
      for (let at = 0; at < size; at++)
        input.values[token * size + at] = ITEM_SCALE * items.data[item + at] + contexts[gap + at] + contexts[type + at];
    }
    transformer.forward(roundUp(events.length, 4));
    vector.set(transformer.output.values.subarray((events.length - 1) * size, events.length * size));
  }
  return { ...factors.scorer(embed), similarTo: cosineFinder(fitted.factors, size) };
}
