import { z } from "zod";
import { columnSums, copySparse, rescale, type Sparse, transpose } from "../../compute/sparse.ts";
import { Workspace } from "../../compute/workspace.ts";
import { BM25 } from "../../embed/terms.ts";
import type { Retriever } from "../model.ts";
import { nearest, neighbourBytes, pairCount } from "../neighbours.ts";
import { loadNeighbours } from "./linear.ts";
import { unitScale, weighInteractions, weightingFields, weightingSpace } from "./weighting.ts";

const SIMILARITIES = ["cosine", "tfidf", "bm25"] as const;

const options = z.strictObject({
  similarity: z.enum(SIMILARITIES).default("tfidf"),
  neighbours: z.int().min(1).default(100),
  /** Added to an item's sum of squares in a cosine, so that two items with one user between them are not twins. */
  shrinkage: z.number().min(0).default(0),
  ...weightingFields(0),
});
type Options = z.output<typeof options>;

const { k1: K1, b: B } = BM25;

/** Items are documents, and users their words. Two items are as alike as the dot product of their weights. */
function weighForSimilarity(interactions: Sparse, items: number, { similarity, shrinkage }: Options): void {
  const { offsets } = interactions;
  const scale = unitScale(interactions.values, 1);
  const rarity = Float64Array.from(offsets.subarray(1), (end, user) => Math.log((items + 1) / (end - offsets[user])));
  if (similarity === "bm25") {
    const lengths = columnSums(interactions, items).map(
      (sum) => 1 - B + (B * sum * scale * items) / interactions.values.length,
    );
    rescale(
      interactions,
      (value, user, item) => (rarity[user] * value * scale * (K1 + 1)) / (K1 * lengths[item] + value * scale),
    );
    return;
  }
  if (similarity === "tfidf") rescale(interactions, (value, user) => Math.sqrt(value) * rarity[user]);
  const added = shrinkage / unitScale(interactions.values, 2) ** 2;
  const norms = columnSums(interactions, items, 2).map((squares) => Math.sqrt(squares + added));
  rescale(interactions, (value, _, item) => value / norms[item]);
}

export const itemKnn: Retriever<Options, Sparse> = {
  options,
  space: (interactions) => ({
    similarity: { choices: SIMILARITIES },
    neighbours: { low: 20, high: 500, log: true, integer: true },
    shrinkage: { low: 0.1, high: 100, log: true },
    ...weightingSpace(interactions),
  }),
  cost: (interactions, { neighbours }) => ({
    bytes: neighbourBytes(interactions.itemCount, neighbours) + 16 * interactions.items.length,
    option: "neighbours",
    work: 15 * pairCount(interactions) + 3000 * interactions.itemCount * Math.min(neighbours, interactions.itemCount),
  }),
  fit: (interactions, settings, run) =>
    Workspace.with(run.threads, (workspace) => {
      const byUser = copySparse(workspace, weighInteractions(interactions, settings));
      weighForSimilarity(byUser, interactions.itemCount, settings);
      const byItem = transpose(workspace, byUser, interactions.itemCount);
      return nearest(
        workspace,
        [byItem, byUser],
        new Float64Array(interactions.itemCount).fill(1),
        settings.neighbours,
        run,
      );
    }),
  load: loadNeighbours,
};
