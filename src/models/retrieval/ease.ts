// EASE (Steck, 2019): the weights B, with a diagonal of zeros, that minimize |X − XB|² + λ|B|².
//
//   With P = (XᵀX + λI)⁻¹:            Bᵢⱼ = −Pᵢⱼ / Pⱼⱼ
//   With S = Xᵀ (XXᵀ + λI)⁻¹ X:       Bᵢⱼ = Sᵢⱼ / (1 − Sⱼⱼ), by Woodbury's identity
//
// The first inverts items by items, and the second users by users. Only each item's largest weights are kept.

import { z } from "zod";
import { range } from "../../base/grouping.ts";
import { checkpoint, type Run } from "../../base/run.ts";
import { negateInverse } from "../../compute/inverse.ts";
import type { Best } from "../../compute/kernels.ts";
import { roundUp } from "../../compute/matrix.ts";
import {
  buildSparse,
  columnSums,
  compressed,
  copySparse,
  rowsIn,
  type Sparse,
  transpose,
} from "../../compute/sparse.ts";
import { Workspace } from "../../compute/workspace.ts";
import type { LikeMatrix } from "../../data/likes.ts";
import type { Retriever } from "../model.ts";
import { bestRows, neighbourBytes, pairCount } from "../neighbours.ts";
import { loadNeighbours } from "./linear.ts";
import { noiseLevel, unitScale, weighLikes, weightingFields, weightingSpace } from "./weighting.ts";

const options = z.strictObject({
  /** λ, as a multiple of the largest eigenvalue that chance alone would give XᵀX. */
  shrinkage: z.number().min(1e-3).max(1e4).default(1),
  /** With more users than this and more items too, only this many of the commonest items are modelled. */
  head: z.int().min(2).default(8000),
  neighbours: z.int().min(1).default(500),
  ...weightingFields(0),
});
type Options = z.output<typeof options>;

const CHUNK_ITEMS = 32;

/** How many items are modelled, and the side of the matrix to invert. */
function sizes(likes: LikeMatrix, { head }: Options): { items: number; side: number } {
  const items = rowsIn(likes) > head ? Math.min(likes.itemCount, head) : likes.itemCount;
  return { items, side: Math.min(rowsIn(likes), items) };
}

export const ease: Retriever<Options, Sparse> = {
  options,
  space: (likes) => ({ shrinkage: { low: 0.1, high: 10, log: true }, ...weightingSpace(likes) }),
  cost(likes, settings) {
    const { items, side } = sizes(likes, settings);
    const [dense, kept] = [4 * side ** 2, neighbourBytes(items, settings.neighbours)];
    const expanding = side < items ? 3 * (items + side) * likes.items.length : 0;
    const work = side ** 3 / 2 + expanding + 15 * pairCount(likes) + 100 * items ** 2;
    return { bytes: dense + kept + 16 * likes.items.length, option: dense > kept ? "head" : "neighbours", work };
  },
  async fit(likes, settings, run) {
    const all = weighLikes(likes, settings);
    const totals = columnSums(all, likes.itemCount);
    const commonest = range(likes.itemCount).sort((a, b) => totals[b] - totals[a] || a - b);
    const head = commonest.slice(0, sizes(likes, settings).items).sort();
    const places = new Int32Array(likes.itemCount).fill(-1);
    for (const [place, item] of head.entries()) places[item] = place;
    const scale = unitScale(all.values, 2);
    const matrix = buildSparse(rowsIn(all), all.indices.length, (user, add) => {
      for (let at = all.offsets[user]; at < all.offsets[user + 1]; at++)
        if (places[all.indices[at]] >= 0) add(places[all.indices[at]], scale * all.values[at]);
    });

    const penalty = settings.shrinkage * noiseLevel(likes) ** 2;
    const { offsets, indices, values } = await solve(matrix, head.length, penalty, settings.neighbours, run);
    return buildSparse(likes.itemCount, indices.length, (item, add) => {
      for (let at = offsets[places[item]]; at < offsets[places[item] + 1]; at++) add(head[indices[at]], values[at]);
    });
  },
  load: loadNeighbours,
};

function solve(likes: Sparse, items: number, penalty: number, neighbours: number, run: Run): Promise<Sparse> {
  return Workspace.with(run.threads, async (workspace) => {
    const byUser = copySparse(workspace, likes);
    const byItem = transpose(workspace, byUser, items);
    const [left, right] = rowsIn(byUser) < items ? [byUser, byItem] : [byItem, byUser];
    const width = roundUp(rowsIn(left), 8);
    const square = workspace.allocate(Float32Array, width * width);
    workspace.run("addSparseProduct", rowsIn(left), 16, ...compressed(left), ...compressed(right), square, width);
    for (let at = 0; at < square.length; at += width + 1) square[at] += penalty;
    await negateInverse(workspace, square, width, run);

    const { best, read } = bestRows(workspace, items, neighbours);
    if (left === byUser) await expandFromUsers(workspace, byItem, square, width, best, run);
    else {
      const scales = workspace.copy(Float32Array.from(range(items), (item) => -1 / square[item * (width + 1)]));
      workspace.run("keepLargest", items, 16, square, width, 0, scales, ...best);
    }
    return read();
  });
}

/** S is items by items, too large to hold, so it is made a few rows at a time: once for its diagonal, and once in full. */
async function expandFromUsers(
  workspace: Workspace,
  byItem: Sparse,
  negated: Float32Array,
  width: number,
  best: Best,
  run: Run,
): Promise<void> {
  const { offsets, indices, values } = byItem;
  const [items, height] = [rowsIn(byItem), roundUp(rowsIn(byItem), 4)];
  const [byUsers, turned] = [0, 1].map(() => workspace.allocate(Float32Array, CHUNK_ITEMS * width));
  const [columns, rows] = [0, 1].map(() => workspace.allocate(Float32Array, CHUNK_ITEMS * height));
  const scales = workspace.allocate(Float32Array, items);
  const startChunk = (first: number) => {
    const count = Math.min(CHUNK_ITEMS, items - first);
    workspace.run("multiplySparse", count, 1, offsets.subarray(first), indices, values, negated, width, byUsers);
    return count;
  };

  for (let first = 0; first < items; first += CHUNK_ITEMS) {
    for (let item = first, end = first + startChunk(first); item < end; item++) {
      let rest = 1;
      for (let at = offsets[item]; at < offsets[item + 1]; at++)
        rest += values[at] * byUsers[(item - first) * width + indices[at]];
      scales[item] = -1 / Math.max(rest, 1e-6);
    }
  }
  for (let first = 0; first < items; first += CHUNK_ITEMS) {
    await checkpoint(run, { stage: "expanding", done: first, total: items });
    const count = startChunk(first);
    workspace.run("transposeRows", CHUNK_ITEMS / 4, 4, byUsers, width, CHUNK_ITEMS, turned);
    workspace.run("multiplySparse", items, 256, ...compressed(byItem), turned, CHUNK_ITEMS, columns);
    workspace.run("transposeRows", height / 4, 32, columns, CHUNK_ITEMS, height, rows);
    workspace.run("keepLargest", count, 1, rows, height, first, scales, ...best);
  }
}
