// Kernel ridge regression over the users. Two histories with a cosine c have the kernel (e^(sharpness c) − 1) / (e^sharpness − 1),
// so near neighbours count for more than a linear model can give them. With K the users' kernels, k a request's, and X the positives:
//
//   scores = Xᵀ (K + λI)⁻¹ k
//
// For the nearest user v that is Xᵀ (eᵥ + (K + λI)⁻¹ (k − Kᵥ − λ eᵥ)), which reads one row of the inverse if the history is v's own.

import { z } from "zod";
import { type Arrays, nest, unnest } from "../../base/arrays.ts";
import type { Run } from "../../base/run.ts";
import { onDevice } from "../../compute/device.ts";
import { negateInverse } from "../../compute/inverse.ts";
import {
  columnSums,
  compressed,
  copySparse,
  rescale,
  rowsIn,
  type Sparse,
  squareProduct,
  transpose,
} from "../../compute/sparse.ts";
import { type Device, Workspace } from "../../compute/workspace.ts";
import type { InteractionMatrix } from "../../dataset/interactions.ts";
import type { CatalogueScorer, Retriever } from "../model.ts";
import { multiplier, type Packed, packNegated } from "./ease/symmetric.ts";
import { linearScorer } from "./linear.ts";
import { Accumulator } from "./scores/accumulator.ts";
import { weighInteractions, weightingFields, weightingSpace } from "./weighting.ts";

const options = z.strictObject({
  sharpness: z.number().min(0.01).max(20).default(3.5),
  /** λ */
  penalty: z.number().min(1e-3).max(1e3).default(0.5),
  /** In a cosine, an item counts as 1 / positives^itemDamping. */
  itemDamping: z.number().min(0).max(1).default(0.15),
  /** A score is multiplied by the item's positives to this power. */
  popularity: z.number().min(-1).max(1).default(0),
  ...weightingFields(0),
});
type Options = z.output<typeof options>;

const MOST_USERS = 8000;
/** A cosine this near to 1 is rounding: the history is that user's. */
const SAME = 1 - 1e-5;

export const kernel: Retriever<Options> = {
  options,
  // In a log with times, most requests are for a history that has changed, and each of those reads the whole inverse.
  suits: (interactions) => rowsIn(interactions) <= MOST_USERS && Number.isNaN(interactions.end),
  space: (interactions) => ({
    sharpness: { low: 1.5, high: 5.5 },
    penalty: { low: 0.15, high: 2, log: true },
    popularity: { low: -0.2, high: 0.2 },
    ...weightingSpace(interactions),
  }),
  cost: (interactions) => ({
    bytes: 6 * rowsIn(interactions) ** 2 + 48 * interactions.items.length,
    work: rowsIn(interactions) ** 3 / 2 + 300 * rowsIn(interactions) ** 2,
  }),
  fit,
  load,
};

function kernelOf({ sharpness }: Options): (cosine: number) => number {
  const most = Math.expm1(sharpness);
  return (cosine) => cosine && (Math.exp(sharpness * cosine) - 1) / most;
}

/** The rows with their items damped, and then of length 1. */
function unitRows(device: Device, interactions: Sparse, dampings: Float32Array): Sparse {
  const squares = new Float64Array(rowsIn(interactions));
  const damped = rescale(copySparse(device, interactions), (weight, user, item) => {
    squares[user] += (weight * dampings[item]) ** 2;
    return weight * dampings[item];
  });
  return rescale(damped, (weight, user) => weight / Math.sqrt(squares[user]));
}

const powersOf = (totals: Float64Array, power: number): Float32Array =>
  Float32Array.from(totals, (total) => Math.max(total, 1) ** power);

function fit(data: InteractionMatrix, settings: Options, run: Run): Promise<Arrays> {
  return onDevice(run, async (device) => {
    const interactions = weighInteractions(data, settings);
    const users = rowsIn(interactions);
    const totals = columnSums(interactions, data.itemCount);
    const byUser = unitRows(device, interactions, powersOf(totals, -settings.itemDamping));
    const byItem = transpose(device, byUser, data.itemCount);
    const { square, width } = await squareProduct(device, byUser, byItem, run);
    const raise = kernelOf(settings);
    for (let at = 0; at < square.length; at++) square[at] = raise(square[at]);
    for (let at = 0; at < square.length; at += width + 1) square[at] += settings.penalty;
    await negateInverse(device, square, width, run);
    return { totals, ...nest({ interactions, inverse: packNegated(device.host, square, width, users) }) };
  });
}

function load(arrays: Arrays, settings: Options): CatalogueScorer {
  const interactions = unnest<Sparse>(arrays, "interactions");
  const totals = arrays.totals as Float64Array;
  const workspace = new Workspace();
  const users = rowsIn(interactions);
  const items = totals.length;
  const raise = kernelOf(settings);
  const [dampings, lifts] = [-settings.itemDamping, settings.popularity].map((power) => powersOf(totals, power));
  const byUser = unitRows(workspace, interactions, dampings);
  const toUsers = compressed(transpose(workspace, byUser, items));
  const toItems = compressed(rescale(copySparse(workspace, interactions), (weight, _, item) => weight * lifts[item]));
  const [weights, scores] = [0, 1].map(() => workspace.allocate(Float32Array, items));
  const [cosines, votes] = [0, 1].map(() => workspace.allocate(Float32Array, users));
  const solve = multiplier(workspace, unnest<Packed>(arrays, "inverse"), votes);
  const findCosines = () => workspace.run("spreadRows", items, items, ...toUsers, weights, cosines.fill(0));
  function count(voters: Float32Array): Float32Array {
    workspace.run("spreadRows", users, users, ...toItems, voters, scores.fill(0));
    return scores;
  }

  const { score } = linearScorer(weights, settings, (into) => {
    let squares = 0;
    for (let item = 0; item < items; item++) {
      weights[item] *= dampings[item];
      squares += weights[item] * weights[item];
    }
    if (squares === 0) return into.clear(items);
    findCosines();
    const length = Math.sqrt(squares);
    const nearest = cosines.reduce((best, cosine, user) => (cosine > cosines[best] ? user : best), 0);
    votes.fill(0);
    if (cosines[nearest] < SAME * length) {
      for (let user = 0; user < users; user++) votes[user] = raise(cosines[user] / length);
      weights.fill(0);
      for (let at = byUser.offsets[nearest]; at < byUser.offsets[nearest + 1]; at++)
        weights[byUser.indices[at]] = byUser.values[at];
      findCosines();
      for (let user = 0; user < users; user++) votes[user] -= raise(cosines[user]);
    }
    votes[nearest] -= settings.penalty;
    solve();
    votes[nearest]++;
    return into.set(count(votes));
  });
  const similarity = new Accumulator();
  return {
    score,
    /** How often others have an item along with these, over the root of its own positives. */
    similarTo(given) {
      weights.fill(0);
      for (const item of given) weights[item] = 1 / (given.length * dampings[item] * Math.sqrt(totals[item] || 1));
      findCosines();
      count(cosines);
      for (let item = 0; item < items; item++) scores[item] /= lifts[item] * Math.sqrt(totals[item] || 1);
      return similarity.set(scores);
    },
  };
}
