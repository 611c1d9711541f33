// Personalized PageRank. A walk starts at one of the user's items, and goes from an item to one of its users and on to one
// of that user's items, each in proportion to the positive's weight. It goes on with the chance `persistence`.

import { z } from "zod";
import { columnSums, compressed, copySparse, rescale, rowsIn, type Sparse, transpose } from "../../compute/sparse.ts";
import { Workspace } from "../../compute/workspace.ts";
import { isScannable, type Retriever } from "../model.ts";
import { linearScorer, REQUESTS } from "./linear.ts";
import { weighInteractions, weightingFields, weightingSpace } from "./weighting.ts";

const options = z.strictObject({
  persistence: z.number().min(0).max(0.99).default(0.3),
  /** Longer walks are cut off. Each step is a pass over the positives, for every request. */
  steps: z.int().min(1).max(1000).default(2),
  /** An item's visits are divided by its positives to this power, since every walk drifts to the popular. */
  damping: z.number().min(0).max(1).default(0.4),
  ...weightingFields(0),
});

/** With more, a request would take over ten milliseconds. */
const MOST_POSITIVES = 2_000_000;

export const pagerank: Retriever<z.output<typeof options>, Sparse & { totals: Float64Array }> = {
  options,
  suits: (data) => data.items.length <= MOST_POSITIVES && isScannable(data),
  space: (interactions) => ({
    persistence: { low: 0.02, high: 0.8 },
    damping: { low: 0, high: 0.9 },
    ...weightingSpace(interactions),
  }),
  cost: ({ items }, { steps }) => ({ bytes: 24 * items.length, work: REQUESTS * 20 * steps * items.length }),
  async fit(interactions, settings) {
    const graph = weighInteractions(interactions, settings);
    return { ...graph, totals: columnSums(graph, interactions.itemCount) };
  },
  load({ totals, ...graph }, settings) {
    const { persistence, steps, damping } = settings;
    const workspace = new Workspace();
    const users = rowsIn(graph);
    const items = totals.length;
    const toUsers = transpose(workspace, graph, items);
    const userTotals = columnSums(toUsers, users);
    rescale(toUsers, (weight, item) => weight / totals[item]);
    const toItems = rescale(copySparse(workspace, graph), (weight, user) => weight / userTotals[user]);
    const scales = totals.map((total) => (1 - persistence) / Math.max(total, 1) ** damping);
    const [atItems, atUsers] = [items, users].map((length) => workspace.allocate(Float32Array, length));
    const scores = new Float32Array(items);
    return linearScorer(atItems, settings, (into) => {
      scores.fill(0);
      for (let step = 0; step < steps; step++) {
        workspace.run("spreadRows", items, items, ...compressed(toUsers), atItems, atUsers.fill(0));
        workspace.run("spreadRows", users, users, ...compressed(toItems), atUsers, atItems.fill(0));
        const reached = persistence ** step;
        for (let item = 0; item < items; item++) scores[item] += reached * scales[item] * atItems[item];
      }
      return into.set(scores);
    });
  },
};
