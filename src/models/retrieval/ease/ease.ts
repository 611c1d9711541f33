// EASE (Steck, 2019): the weights B, with a diagonal of zeros, that minimize |X − XB|² + λ|B|².
//
//   With P = (XᵀX + λI)⁻¹:            Bᵢⱼ = −Pᵢⱼ / Pⱼⱼ
//   With S = Xᵀ (XXᵀ + λI)⁻¹ X:       Bᵢⱼ = Sᵢⱼ / (1 − Sⱼⱼ), by Woodbury's identity
//
// The first inverts items by items, and the second users by users. B itself is never made: the inverse is what is kept.

import { z } from "zod";
import { type Arrays, nest, unnest } from "../../../base/arrays.ts";
import { range } from "../../../base/grouping.ts";
import type { Run } from "../../../base/run.ts";
import { onDevice } from "../../../compute/device.ts";
import { negateInverse } from "../../../compute/inverse.ts";
import {
  buildSparse,
  columnSums,
  compressed,
  copySparse,
  rowsIn,
  type Sparse,
  squareProduct,
  transpose,
} from "../../../compute/sparse.ts";
import { Workspace } from "../../../compute/workspace.ts";
import type { InteractionMatrix } from "../../../dataset/interactions.ts";
import type { CatalogueScorer, Retriever } from "../../model.ts";
import { pairCount } from "../../neighbours.ts";
import { placesOf, REQUESTS, weighedScorer } from "../linear.ts";
import { noiseLevel, unitScale, weighInteractions, weightingFields, weightingSpace } from "../weighting.ts";
import { multiplier, type Packed, packNegated } from "./symmetric.ts";

const options = z.strictObject({
  /** λ, as a multiple of the largest eigenvalue that chance alone would give XᵀX. */
  shrinkage: z.number().min(1e-3).max(1e4).default(1),
  /** A user's row counts as 1 / positives^userDamping, and an item's weights are penalized as positives^itemDamping. */
  userDamping: z.number().min(0).max(1).default(0.5),
  itemDamping: z.number().min(0).max(1).default(0.3),
  /** With more users than this and more items too, only this many of the commonest items are modelled. */
  head: z.int().min(2).default(8000),
  /** No more items than this are modelled, however few the users are. It bounds the time of a list. */
  mostItems: z.int().min(2).optional(),
  ...weightingFields(0),
});
type Options = z.output<typeof options>;

/** Of the modelled items: each one's number, what its column of X was multiplied by, and P's or S's diagonal. */
type Head = { items: Int32Array; scales: Float32Array; diagonal: Float32Array; catalogue: Int32Array };

/** The items' side scores much faster, so it is taken up to this many times the users'. */
const ITEM_SIDE_MARGIN = 1.25;
const CHUNK_ITEMS = 64;

function sizes(
  interactions: InteractionMatrix,
  { head, mostItems = interactions.itemCount }: Options,
): { items: number; side: number } {
  const users = rowsIn(interactions);
  const items = Math.min(interactions.itemCount, mostItems, users > head ? head : mostItems);
  return { items, side: items <= Math.min(ITEM_SIDE_MARGIN * users, head) ? items : users };
}

export const ease: Retriever<Options> = {
  options,
  space: (interactions) => ({
    shrinkage: { low: 0.1, high: 8, log: true },
    userDamping: { low: 0, high: 1 },
    itemDamping: { low: 0, high: 0.7 },
    ...weightingSpace(interactions),
  }),
  cost(interactions, settings) {
    const { items, side } = sizes(interactions, settings);
    const byUsers = side < items ? side * (3 * interactions.items.length + REQUESTS * side) : 0;
    return {
      bytes: 6 * side ** 2 + 32 * interactions.items.length,
      option: "head",
      work: side ** 3 / 2 + byUsers + 15 * pairCount(interactions),
    };
  },
  fit,
  load,
};

async function fit(interactions: InteractionMatrix, settings: Options, run: Run): Promise<Arrays> {
  const { offsets, indices, values } = weighInteractions(interactions, settings);
  const totals = columnSums({ offsets, indices, values }, interactions.itemCount);
  const { items: count, side } = sizes(interactions, settings);
  const items = range(interactions.itemCount)
    .sort((a, b) => totals[b] - totals[a] || a - b)
    .slice(0, count)
    .sort();
  const places = new Int32Array(interactions.itemCount).fill(-1);
  for (const [place, item] of items.entries()) places[item] = place;
  const scales = Float32Array.from(items, (item) => Math.max(totals[item], 1) ** (-settings.itemDamping / 2));
  const matrix = buildSparse(rowsIn(interactions), indices.length, (user, add) => {
    const share = (offsets[user + 1] - offsets[user]) ** (-settings.userDamping / 2);
    for (let at = offsets[user]; at < offsets[user + 1]; at++) {
      const place = places[indices[at]];
      if (place >= 0) add(place, share * scales[place] * values[at]);
    }
  });
  const penalty = (settings.shrinkage * noiseLevel(interactions) ** 2) / (unitScale(matrix.values, 2) || 1) ** 2;

  return onDevice(run, async (device) => {
    const byUser = copySparse(device, matrix);
    const byItem = transpose(device, byUser, count);
    const [left, right] = side === count ? [byItem, byUser] : [byUser, byItem];
    const { square, width } = await squareProduct(device, left, right, run);
    for (let at = 0; at < square.length; at += width + 1) square[at] += penalty;
    await negateInverse(device, square, width, run);

    const inverse = packNegated(device.host, square, width, side);
    const diagonal =
      side === count ? inverse.roots.map((root) => root * root) : diagonalOfS(device.host, byItem, square, width);
    const head: Head = { items, scales, diagonal, catalogue: Int32Array.of(interactions.itemCount) };
    return nest({ head, inverse, ...(side !== count && { interactions: matrix }) });
  });
}

function diagonalOfS(workspace: Workspace, byItem: Sparse, negated: Float32Array, width: number): Float32Array {
  const { offsets, indices, values } = byItem;
  const diagonal = new Float32Array(rowsIn(byItem));
  const products = workspace.allocate(Float32Array, CHUNK_ITEMS * width);
  for (let first = 0; first < diagonal.length; first += CHUNK_ITEMS) {
    const count = Math.min(CHUNK_ITEMS, diagonal.length - first);
    workspace.run("multiplySparse", count, 2, offsets.subarray(first), indices, values, negated, width, products);
    for (let item = first; item < first + count; item++)
      for (let at = offsets[item]; at < offsets[item + 1]; at++)
        diagonal[item] -= values[at] * products[(item - first) * width + indices[at]];
  }
  return diagonal;
}

function load(arrays: Arrays, settings: Options): CatalogueScorer {
  const { items, scales, diagonal, catalogue } = unnest<Head>(arrays, "head");
  const workspace = new Workspace();
  const vector = workspace.allocate(Float32Array, items.length);
  const inverse = unnest<Packed>(arrays, "inverse");
  const isByItems = inverse.roots.length === items.length;
  const multiply = isByItems
    ? multiplier(workspace, inverse, vector)
    : byWayOfUsers(workspace, unnest(arrays, "interactions"), inverse, vector);
  const outScales = workspace.copy(
    diagonal.map((own, place) => 1 / (isByItems ? -own : Math.max(1 - own, 1e-6)) / scales[place]),
  );
  const places = placesOf(items, catalogue[0]);
  return weighedScorer(settings, (positives, into) => {
    vector.fill(0);
    for (const [entry, item] of positives.items.entries())
      if (places[item] >= 0) vector[places[item]] = positives.weights[entry] * scales[places[item]];
    multiply();
    // An item's own weight must not count for it.
    for (const [entry, item] of positives.items.entries())
      if (places[item] >= 0)
        vector[places[item]] -= diagonal[places[item]] * positives.weights[entry] * scales[places[item]];
    workspace.run("scaleEach", items.length, items.length || 1, vector, outScales);
    return into.setSome(catalogue[0], items, vector);
  });
}

/** Gives a function that multiplies the vector, in place, by S. */
function byWayOfUsers(workspace: Workspace, interactions: Sparse, inverse: Packed, vector: Float32Array): () => void {
  const [toUsers, toItems] = [
    transpose(workspace, interactions, vector.length),
    copySparse(workspace, interactions),
  ].map(compressed);
  const atUsers = workspace.allocate(Float32Array, rowsIn(interactions));
  const multiply = multiplier(workspace, inverse, atUsers);
  return () => {
    workspace.run("spreadRows", vector.length, vector.length, ...toUsers, vector, atUsers.fill(0));
    multiply();
    workspace.run("spreadRows", atUsers.length, atUsers.length, ...toItems, atUsers, vector.fill(0));
  };
}
