// The rankers that are configurations of one network.

import { z } from "zod";
import { roundUp } from "../../../compute/matrix.ts";
import type { Ranker } from "../../model.ts";
import type { Shape } from "./encoding.ts";
import { type FittedNetwork, fitNetwork, loadNetwork } from "./fit.ts";

const wide = {
  iterations: z.int().min(1).max(10_000).default(40),
  learningRate: z.number().positive().default(0.1),
  /** The loss, summed over all rows, has ½ penalty × w² added for each wide weight. */
  penalty: z.number().min(0).default(2),
  pooling: z.enum(["mean", "sum"]).default("mean"),
};
const embedded = {
  ...wide,
  factors: z.int().min(1).max(256).default(16),
  factorPenalty: z.number().min(0).default(10),
  dropout: z.number().min(0).max(0.9).default(0.3),
};
const deep = {
  ...embedded,
  /** The first hidden layer's width. Each further layer has half as many. */
  units: z.int().min(2).max(2048).default(64),
  layers: z.int().min(1).max(6).default(2),
};

type Options = z.output<z.ZodObject<typeof wide>> & Partial<z.output<z.ZodObject<typeof deep>>>;

function networkRanker<Own extends Options>(options: z.ZodType<Own>, pairs: boolean): Ranker<Own, FittedNetwork> {
  const shapeOf = ({ factors = 0, units = 0, layers = 0, pooling }: Options): Shape => ({
    size: roundUp(factors, 8),
    pairs,
    hidden: Array.from({ length: layers }, (_, depth) => roundUp(units / 2 ** depth, 8)),
    pooling,
  });
  return {
    family: "networks",
    options,
    space: () => ({
      learningRate: { low: 0.02, high: 0.5, log: true },
      penalty: { low: 0.1, high: 50, log: true },
      ...(options.parse({}).factors && {
        factors: { choices: [8, 16, 32] },
        factorPenalty: { low: 0.1, high: 100, log: true },
        dropout: { low: 0, high: 0.6 },
      }),
    }),
    cost({ fields, training }, settings) {
      const { size, hidden } = shapeOf(settings);
      const cells = training.columns.reduce((sum, { values }) => sum + values.length, 0);
      const table = 12 * fields.reduce((sum, field) => sum + field.size * (field.crossed ? 1 : 1 + size), 0);
      const work = 10 * settings.iterations * cells * (10 + size * (1 + (hidden[0] ?? 0) / 4));
      return { bytes: table + 24 * cells, option: size > 0 && table > 24 * cells ? "factors" : undefined, work };
    },
    fit(data, settings, run) {
      const { iterations, learningRate, penalty, factorPenalty = 0, dropout = 0 } = settings;
      const rates = {
        wide: learningRate,
        // An embedding meets every other field, and a layer's weight every row, so their steps go further.
        table: learningRate / 5,
        perceptron: learningRate / 2,
        widePenalty: penalty,
        tablePenalty: factorPenalty,
      };
      return fitNetwork(data, shapeOf(settings), { iterations, dropout, rates }, run);
    },
    load: (fitted, settings) => loadNetwork(fitted, shapeOf(settings)),
  };
}

export const logistic = networkRanker(z.strictObject(wide), false);
/** A factorization machine (Rendle, 2010). */
export const fm = networkRanker(z.strictObject(embedded), true);
/** Wide and deep (Cheng and others, 2016). */
export const wideDeep = networkRanker(z.strictObject(deep), false);
/** DeepFM (Guo and others, 2017): the pairs and the perceptron share their embeddings. */
export const deepfm = networkRanker(z.strictObject(deep), true);
