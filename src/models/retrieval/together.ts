// What shares a session or an order. Item i's weight for j is
//
//   Σ over the baskets with both of 1 / (size − 1), divided by (i's baskets + shrinkage) × (j's baskets)^damping
//
// so every basket has one vote for each of its items, however large it is.

import { z } from "zod";
import { range } from "../../base/grouping.ts";
import { buildSparse, columnSums, copySparse, rescale, type Sparse, transpose } from "../../compute/sparse.ts";
import { Workspace } from "../../compute/workspace.ts";
import type { InteractionMatrix, Interactions } from "../../dataset/interactions.ts";
import type { Retriever } from "../model.ts";
import { nearest, neighbourBytes, pairCount } from "../neighbours.ts";
import { loadNeighbours } from "./linear.ts";
import { weighInteractions, weightingFields, weightingSpace } from "./weighting.ts";

const options = z.strictObject({
  /** `next` counts only the items that came soon after, the sooner the more: "viewed next". */
  pairs: z.enum(["any", "next"]).default("any"),
  neighbours: z.int().min(1).default(100),
  damping: z.number().min(0).max(1).default(0.2),
  shrinkage: z.number().min(0).default(2),
  ...weightingFields(0),
});

/** How many later items count as next. */
const REACH = 5;

const basketsOf = (data: Interactions): InteractionMatrix => data.baskets ?? data;

/** Who votes, and for what: the rows of the first have the voters' weights, and those of the second their shares. */
function anyPairs(baskets: Sparse): [Sparse, Sparse] {
  const { offsets } = baskets;
  const shares = { ...baskets, values: baskets.values.slice() };
  return [baskets, rescale(shares, (_, basket) => 1 / Math.max(1, offsets[basket + 1] - offsets[basket] - 1))];
}

/** A row for each item of each basket. */
function nextPairs({ offsets, indices, values }: Sparse, latest: Int32Array): [Sparse, Sparse] {
  const order = range(indices.length);
  const ends = new Int32Array(indices.length);
  for (let basket = 0; basket + 1 < offsets.length; basket++) {
    order.subarray(offsets[basket], offsets[basket + 1]).sort((a, b) => latest[a] - latest[b]);
    ends.fill(offsets[basket + 1], offsets[basket], offsets[basket + 1]);
  }
  const voters = buildSparse(order.length, order.length, (turn, add) => add(indices[order[turn]], values[order[turn]]));
  const shares = buildSparse(order.length, REACH * order.length, (turn, add) => {
    const steps = range(Math.min(REACH, ends[turn] - turn - 1));
    const total = steps.reduce((sum, step) => sum + 1 / (step + 1), 0);
    for (const step of steps) add(indices[order[turn + step + 1]], 1 / (step + 1) / total);
  });
  return [voters, shares];
}

export const together: Retriever<z.output<typeof options>, Sparse> = {
  needs: "session",
  options,
  space: (data) => ({
    damping: { low: 0, high: 0.7 },
    neighbours: { low: 30, high: 500, log: true, integer: true },
    ...weightingSpace(data),
  }),
  cost: (data, { neighbours }) => ({
    bytes: neighbourBytes(data.itemCount, neighbours) + 100 * basketsOf(data).items.length,
    option: "neighbours",
    work: 15 * pairCount(basketsOf(data)) + 3000 * data.itemCount * Math.min(neighbours, data.itemCount),
  }),
  fit: (data, settings, run) =>
    Workspace.with(run.threads, (workspace) => {
      const baskets = weighInteractions(basketsOf(data), settings);
      const counts = columnSums(baskets, data.itemCount);
      const [voters, shares] =
        settings.pairs === "next" ? nextPairs(baskets, basketsOf(data).latest) : anyPairs(baskets);
      const byItem = rescale(
        transpose(workspace, voters, data.itemCount),
        (weight, item) => weight / (counts[item] + settings.shrinkage),
      );
      const scales = counts.map((count) => Math.max(count, 1) ** -settings.damping);
      return nearest(workspace, [byItem, copySparse(workspace, shares)], scales, settings.neighbours, run);
    }),
  load: loadNeighbours,
};
