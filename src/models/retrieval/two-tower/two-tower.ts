// Two towers, trained by an in-batch softmax that is corrected for popularity (Yi and others, 2019). An item is its id
// and its content features. A user is their content features and their items, through the same item tower, so anyone can be scored.

import { z } from "zod";
import { range } from "../../../base/grouping.ts";
import { seededRandom, shuffle } from "../../../base/random.ts";
import type { Run } from "../../../base/run.ts";
import { onDevice } from "../../../compute/device.ts";
import { roundUp } from "../../../compute/matrix.ts";
import { columnSums, rowsIn } from "../../../compute/sparse.ts";
import { entriesIn, entriesOf, indicesIn, isBlank } from "../../../embed/content-features.ts";
import { checkFinite, runEpochs } from "../../epochs.ts";
import {
  type CatalogueScorer,
  isScannable,
  itemFeatures,
  type Retriever,
  type RetrieverData,
  userFeatures,
} from "../../model.ts";
import { forStepsOf, pacer } from "../../steps.ts";
import { columnShares, USER_WEIGHTING, USUAL_WEIGHTING, weighFeatures } from "../content/weights.ts";
import { cosineFinder } from "../factors/cosines.ts";
import { ItemFactors } from "../factors/factors.ts";
import { unitScale, weighInteractions, weightingFields, weightingSpace } from "../weighting.ts";
import { TowerBatch } from "./batch.ts";
import { BATCH_ROWS, Tower } from "./tower.ts";

const options = z.strictObject({
  factors: z.int().min(1).max(1024).default(128),
  iterations: z.int().min(1).max(10_000).default(6),
  learningRate: z.number().positive().default(0.3),
  sharpness: z.number().positive().max(50).default(20),
  /** The chance that an item's id, or any one of its content features, is hidden in a step. */
  dropout: z.number().min(0).max(0.9).default(0.3),
  /** What an item's id weighs beside all its content features. The less, the more is learnt that holds for new items too. */
  idWeight: z.number().min(0).max(10).default(0.3),
  penalty: z.number().min(0).default(0.01),
  ...weightingFields(0),
});
type Options = z.output<typeof options>;

type Fitted = { vectors: Float32Array; biases: Float32Array; userTable: Float32Array };

/** At most so many of a user's positives go into a batch together. */
const RUN = 16;
/** So often, a user with content features is shown without their items, as a new one would be. */
const AS_NEW = 0.15;

export const twoTower: Retriever<Options, Fitted> = {
  reads: ["items", "users"],
  suits: (data) => Boolean(data.features?.items ?? data.features?.users) && isScannable(data),
  options,
  space: (interactions) => ({
    learningRate: { low: 0.05, high: 1, log: true },
    sharpness: { low: 6, high: 40, log: true },
    dropout: { low: 0, high: 0.6 },
    idWeight: { low: 0.05, high: 2, log: true },
    ...weightingSpace(interactions),
  }),
  cost(interactions, { factors, iterations }) {
    const sides = [itemFeatures(interactions), userFeatures(interactions)];
    const entries = sides.reduce((sum, features) => sum + entriesIn(features) / rowsIn(features), 1);
    const indices = sides.reduce((sum, features) => sum + indicesIn(features), rowsIn(sides[0]));
    return {
      bytes: 16 * indices * factors + 24 * (entriesIn(sides[0]) + entriesIn(sides[1]) + interactions.items.length),
      option: "factors",
      work: iterations * interactions.items.length * factors * (4 * BATCH_ROWS + 20 * entries),
    };
  },
  fit,
  load,
};

function fit(interactions: RetrieverData, settings: Options, run: Run): Promise<Fitted> {
  const size = roundUp(settings.factors, 8);
  return onDevice(forStepsOf(3 * BATCH_ROWS ** 2 * size, run), async (device) => {
    const items = itemFeatures(interactions);
    const users = userFeatures(interactions);
    const { offsets, indices, values } = weighInteractions(interactions, settings);
    const userCounts = columnSums({ offsets, indices, values }, rowsIn(items), 0);
    const weighed = weighFeatures(items, USUAL_WEIGHTING, columnShares(items, { offsets, indices }));
    const idWeight = (row: number) => (userCounts[row] === 0 ? 0 : isBlank(items, row) ? 1 : settings.idWeight);
    const item = new Tower(device, entriesOf(weighed, idWeight), indicesIn(items) + rowsIn(items), size);
    const user = new Tower(device, entriesOf(weighFeatures(users, USER_WEIGHTING)), indicesIn(users), size);
    const random = seededRandom(run.seed);
    item.initialize(1, random);

    const logChances = userCounts.map(Math.log);
    const scale = unitScale(values, 1);
    const order = range(indices.length);
    const batch = new TowerBatch(device, item, user);
    const runs = Array.from(range(rowsIn(interactions))).flatMap((owner) => {
      const start = offsets[owner];
      const length = offsets[owner + 1] - offsets[owner];
      const count = length === 1 && isBlank(users, owner) ? 0 : Math.ceil(length / RUN);
      const edge = (part: number) => start + Math.round((part * length) / count);
      return Array.from({ length: count }, (_, part) => ({
        owner,
        members: order.subarray(edge(part), edge(part + 1)),
      }));
    });
    const keepPace = pacer(device, run);
    const step = () => {
      batch.step(settings, random);
      return keepPace();
    };
    await runEpochs(settings.iterations, run, async () => {
      for (let owner = 0; owner < rowsIn(interactions); owner++)
        shuffle(order.subarray(offsets[owner], offsets[owner + 1]), random);
      for (const turn of shuffle(range(runs.length), random)) {
        const { owner, members } = runs[turn];
        if (batch.length + members.length > BATCH_ROWS) await step();
        const weights = Float32Array.from(members, (entry) => scale * values[entry]);
        const asNew = !isBlank(users, owner) && random() < AS_NEW;
        batch.add(
          owner,
          members.map((entry) => indices[entry]),
          weights,
          logChances,
          asNew,
        );
      }
      if (batch.length > 0) await step();
    });

    const vectors = new Float32Array(rowsIn(items) * size);
    const biases = new Float32Array(rowsIn(items));
    const all = device.copy(range(rowsIn(items)));
    const scales = device.allocate(Float32Array, BATCH_ROWS);
    for (let first = 0; first < all.length; first += BATCH_ROWS) {
      const some = all.subarray(first, first + BATCH_ROWS);
      item.forward(some, 0, random);
      device.run("normalizeRows", some.length, some.length, item.units.values, size, scales);
      await device.download(item.units.values, item.biases);
      vectors.set(item.units.values.subarray(0, some.length * size), first * size);
      biases.set(item.biases.subarray(0, some.length), first);
    }
    checkFinite(biases);
    await device.download(user.table.weights);
    return { vectors, biases, userTable: user.table.weights.slice() };
  });
}

function load({ vectors, biases, userTable }: Fitted, settings: Options): CatalogueScorer {
  const size = roundUp(settings.factors, 8);
  const factors = new ItemFactors({ factors: vectors }, size);
  const { workspace, items, vector } = factors;
  return {
    score(history, into, userFeatures) {
      const [offsets, positiveItems, weights] = factors.start(history, settings, 1);
      workspace.run("multiplySparse", 1, 1, offsets, positiveItems, weights, items.data, size, vector);
      const total = weights.subarray(0, offsets[1]).reduce((sum, weight) => sum + weight, 0) || 1;
      for (let at = 0; at < size; at++) vector[at] /= total;
      const own = userFeatures && entriesOf(weighFeatures(userFeatures, USER_WEIGHTING));
      for (const [entry, index] of own?.indices.entries() ?? [])
        for (let at = 0; at < size; at++) vector[at] += (own?.values[entry] ?? 0) * userTable[index * size + at];
      const scores = factors.products();
      // As odds, so that an item with nothing to go on, which scores 0, comes last.
      for (let item = 0; item < scores.length; item++)
        scores[item] =
          scores[item] === 0 ? 0 : Math.exp(Math.min(settings.sharpness * scores[item] + biases[item], 80));
      return into.set(scores);
    },
    similarTo: cosineFinder(vectors, size),
  };
}
