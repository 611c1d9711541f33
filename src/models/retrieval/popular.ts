// The retrievers that give everyone the same scores.

import { z } from "zod";
import { columnSums } from "../../compute/sparse.ts";
import type { LikeMatrix } from "../../data/likes.ts";
import type { CatalogueScorer, Cost, Retriever } from "../model.ts";
import { fixedScores } from "../scores/scores.ts";
import { halfLifeField, weighLikes, weightingFields, weightingSpace } from "./weighting.ts";

const cost = ({ items }: LikeMatrix): Cost => ({ bytes: 4 * items.length, work: 500 * items.length });

function forEveryone(values: Float32Array): CatalogueScorer {
  const scores = fixedScores(values);
  return { score: () => scores };
}

/** An item's score is the number of users who like it. One user's repeats cannot lift an item for everyone. */
export const popular: Retriever<Record<string, never>, { likers: Float32Array }> = {
  options: z.strictObject({}),
  space: () => ({}),
  cost,
  fit: async (likes) => ({
    likers: Float32Array.from(columnSums(weighLikes(likes, { emphasis: 0 }), likes.itemCount)),
  }),
  load: ({ likers }) => forEveryone(likers),
};

const options = z.strictObject({ ...weightingFields(0), halfLife: halfLifeField.default("14d") });

/** The same count, of users and of guests' orders, with each fading from when the item was last liked. */
export const trending: Retriever<z.output<typeof options>, { counts: Float32Array }> = {
  needs: "time",
  impersonal: true,
  options,
  space: (likes) => weightingSpace(likes, [1 / 500, 1]),
  cost,
  async fit({ baskets, ...likes }, settings) {
    const end = Math.max(...[likes.end, baskets?.end ?? Number.NaN].filter(Number.isFinite));
    const counts = columnSums(weighLikes(likes, settings, end), likes.itemCount);
    if (baskets) {
      const { offsets, indices, values } = weighLikes(baskets, settings, end);
      for (let like = offsets[baskets.firstGuest]; like < indices.length; like++) counts[indices[like]] += values[like];
    }
    return { counts: Float32Array.from(counts) };
  },
  load: ({ counts }) => forEveryone(counts),
};
