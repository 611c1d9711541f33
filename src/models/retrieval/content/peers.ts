// A list for someone with no positives yet: what the users with the most similar attributes have had.

import { compressed, copySparse, rowsIn, transpose } from "../../../compute/sparse.ts";
import { Workspace } from "../../../compute/workspace.ts";
import type { InteractionMatrix } from "../../../dataset/interactions.ts";
import type { ContentFeatures } from "../../../embed/content-features.ts";
import type { CatalogueScorer } from "../../model.ts";
import { weighInteractions } from "../weighting.ts";
import { ContentSimilarity } from "./similarity.ts";
import { columnShares, USER_WEIGHTING, weighFeatures } from "./weights.ts";

/** A user counts as their similarity to this power. */
const SHARPNESS = 3;

/** `users` has a row for each row of the positives. An item's score is the weighted share of the peers who have had it. */
export function peerScorer(interactions: InteractionMatrix, users: ContentFeatures): CatalogueScorer {
  const byUser = weighInteractions(interactions, { emphasis: 0 });
  const shares = columnShares(users, transpose(new Workspace(), byUser, interactions.itemCount));
  const similarity = new ContentSimilarity(weighFeatures(users, USER_WEIGHTING, shares));
  const { workspace, weights } = similarity;
  const matrix = compressed(copySparse(workspace, byUser));
  const scores = workspace.allocate(Float32Array, interactions.itemCount);
  return {
    score(_, into, userFeatures) {
      if (!userFeatures) return into.clear(interactions.itemCount);
      const votes = similarity
        .entry(weighFeatures(userFeatures, USER_WEIGHTING, shares))
        .map((similarTo) => Math.max(similarTo, 0) ** SHARPNESS);
      const total = votes.reduce((sum, vote) => sum + vote, 0) || 1;
      weights.set(votes.map((vote) => vote / total));
      workspace.run("spreadRows", rowsIn(interactions), rowsIn(interactions), ...matrix, weights, scores.fill(0));
      return into.set(scores);
    },
  };
}
