// kernels/bpr.ts has the loss. Threads work on separate users and separate items (Gemulla and others, 2011), so no update
// is lost and the result does not depend on their number.

import { z } from "zod";
import { range } from "../../base/grouping.ts";
import { nextSeed, seededRandom, shuffle } from "../../base/random.ts";
import type { Run } from "../../base/run.ts";
import { Matrix } from "../../compute/matrix.ts";
import { compressed, rowsIn, type Sparse, transpose } from "../../compute/sparse.ts";
import { Workspace } from "../../compute/workspace.ts";
import type { InteractionMatrix } from "../../dataset/interactions.ts";
import { checkFinite, runEpochs } from "../epochs.ts";
import type { Retriever } from "../model.ts";
import { cosineFinder } from "./factors/cosines.ts";
import { factorBytes, ItemFactors, indexed, type StoredFactors } from "./factors/factors.ts";
import { unitScale, weighInteractions, weightingFields, weightingSpace } from "./weighting.ts";

const options = z.strictObject({
  /** The first is the item's bias. */
  factors: z.int().min(2).max(1024).default(64),
  learningRate: z.number().positive().default(0.05),
  penalty: z.number().min(0).max(1).default(0.01),
  iterations: z.int().min(1).max(100_000).default(60),
  ...weightingFields(0),
});
type Options = z.output<typeof options>;
type Fitted = StoredFactors & { perWeight: Float32Array };

/** The most threads that can work at once. */
const TASKS = 4;
/** A positive's weight multiplies its step, so it is capped. */
const HEAVIEST = 4;
/** A user's vector takes this many passes over their positives, and at least this many steps. */
const FOLD_IN_PASSES = 20;
const FOLD_IN_STEPS = 1000;
const FOLD_IN_RATE = 0.05;

export const bpr: Retriever<Options, Fitted> = {
  options,
  space: (interactions) => ({
    factors: { choices: [32, 64, 128] },
    learningRate: { low: 0.01, high: 0.15, log: true },
    penalty: { low: 5e-4, high: 0.05, log: true },
    ...weightingSpace(interactions),
  }),
  cost: (interactions, { factors, iterations }) => ({
    bytes: factorBytes(rowsIn(interactions), interactions.itemCount, interactions.items.length, factors),
    option: "factors",
    work: 12 * iterations * interactions.items.length * (factors + 32),
  }),
  fit,
  index: (fitted, { factors }, run) => indexed(fitted, factors, run),
  load(fitted, settings) {
    const { factors: vectors, perWeight } = fitted;
    const factors = new ItemFactors(fitted, settings.factors);
    const { workspace, items, vector } = factors;
    return {
      ...factors.scorer((history) => {
        const interactions = factors.start(history, settings, perWeight[0]);
        const [[, count], , weights] = interactions;
        for (let entry = 0; entry < count; entry++) weights[entry] = Math.min(weights[entry], HEAVIEST);
        vector[0] = 1;
        const steps = count && Math.max(FOLD_IN_PASSES * count, FOLD_IN_STEPS);
        const catalogue = [items.rows, vector, items.data, items.width] as const;
        workspace.run("foldInPairs", steps, steps || 1, ...interactions, ...catalogue, FOLD_IN_RATE, settings.penalty);
      }),
      // The first factor is the bias.
      similarTo: cosineFinder(vectors, settings.factors, (column) => Math.min(column, 1)),
    };
  },
};

function fit(interactions: InteractionMatrix, settings: Options, run: Run): Promise<Fitted> {
  const { factors, learningRate, penalty, iterations } = settings;
  return Workspace.with(run.threads, async (workspace) => {
    const random = seededRandom(run.seed);
    const userCount = rowsIn(interactions);
    const itemCount = interactions.itemCount;
    // Items take random slots, so that every part is a fair sample of the catalogue.
    const slots = shuffle(range(itemCount), random);
    const partSize = Math.ceil(itemCount / (2 * TASKS));
    const weighed = weighInteractions(interactions, settings);
    const perWeight = Float32Array.of(unitScale(weighed.values, 1));
    const slotted = {
      offsets: interactions.offsets,
      indices: interactions.items.map((item) => slots[item]),
      values: weighed.values.map((weight) => Math.min(weight * perWeight[0], HEAVIEST)),
    };
    const byPart = compressed(splitRows(workspace, slotted, itemCount, partSize));

    const [users, items] = [userCount, itemCount].map((rows) =>
      new Matrix(workspace, rows, factors).fill(() => (random() - 0.5) / factors),
    );
    for (let user = 0; user < userCount; user++) users.row(user)[0] = 1;
    const pairing = workspace.copy(range(2 * TASKS));
    const model = [
      pairing,
      partSize,
      itemCount,
      userCount,
      users.data,
      items.data,
      items.width,
      learningRate,
      penalty,
    ] as const;
    await runEpochs(iterations, run, () => {
      shuffle(pairing, random);
      const seed = nextSeed(random);
      for (let stage = 0; stage < TASKS; stage++)
        workspace.run("stepPairs", TASKS, 1, ...byPart, TASKS, stage, ...model, seed);
    });
    checkFinite(items.data);
    const vectors = new Float32Array(itemCount * factors);
    for (const [item, slot] of slots.entries()) vectors.set(items.row(slot), item * factors);
    return { factors: vectors, perWeight };
  });
}

/** A row for each user and part, ascending. Transposing twice is what sorts them. */
function splitRows(workspace: Workspace, interactions: Sparse, items: number, partSize: number): Sparse {
  const byItem = transpose(workspace, interactions, items);
  for (let item = 0; item < items; item++) {
    const part = Math.floor(item / partSize);
    for (let at = byItem.offsets[item]; at < byItem.offsets[item + 1]; at++)
      byItem.indices[at] = byItem.indices[at] * 2 * TASKS + part;
  }
  return transpose(workspace, byItem, rowsIn(interactions) * 2 * TASKS);
}
