// A list for someone with no likes yet: what the users with the most similar traits like.

import { compressed, copySparse, rowsIn, transpose } from "../../../compute/sparse.ts";
import { Workspace } from "../../../compute/workspace.ts";
import type { LikeMatrix } from "../../../data/likes.ts";
import type { Traits } from "../../../embed/traits.ts";
import type { CatalogueScorer } from "../../model.ts";
import { weighLikes } from "../weighting.ts";
import { Likeness } from "./likeness.ts";
import { columnShares, USER_WEIGHTING, weighTraits } from "./weights.ts";

/** A user counts as their likeness to this power. */
const SHARPNESS = 3;

/** `users` has a row for each row of the likes. An item's score is the weighted share of the peers who like it. */
export function peerScorer(likes: LikeMatrix, users: Traits): CatalogueScorer {
  const byUser = weighLikes(likes, { emphasis: 0 });
  const shares = columnShares(users, transpose(new Workspace(), byUser, likes.itemCount));
  const likeness = new Likeness(weighTraits(users, USER_WEIGHTING, shares));
  const { workspace, weights } = likeness;
  const [matrix, scores] = [
    compressed(copySparse(workspace, byUser)),
    workspace.allocate(Float32Array, likes.itemCount),
  ];
  return {
    score(_, into, person) {
      if (!person) return into.clear(likes.itemCount);
      const votes = likeness
        .like(weighTraits(person, USER_WEIGHTING, shares))
        .map((alike) => Math.max(alike, 0) ** SHARPNESS);
      const total = votes.reduce((sum, vote) => sum + vote, 0) || 1;
      weights.set(votes.map((vote) => vote / total));
      workspace.run("spreadRows", rowsIn(likes), rowsIn(likes), ...matrix, weights, scores.fill(0));
      return into.set(scores);
    },
  };
}
