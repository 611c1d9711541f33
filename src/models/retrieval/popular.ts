// The retrievers that give everyone the same scores.

import { z } from "zod";
import { millis } from "../../base/durations.ts";
import { columnSums } from "../../compute/sparse.ts";
import type { InteractionMatrix } from "../../dataset/interactions.ts";
import type { CatalogueScorer, Cost, Retriever } from "../model.ts";
import { ItemCounts } from "./live/item-counts.ts";
import { fixedScores } from "./scores/scores.ts";
import { halfLifeField, weighInteractions, weightingFields, weightingSpace } from "./weighting.ts";

const cost = ({ items }: InteractionMatrix): Cost => ({ bytes: 4 * items.length, work: 500 * items.length });

function forEveryone(values: Float32Array): CatalogueScorer {
  const scores = fixedScores(values);
  return { score: () => scores };
}

/** An item's score is the number of users who like it. One user's repeats cannot lift an item for everyone. */
export const popular: Retriever<Record<string, never>, { userCounts: Float32Array }> = {
  options: z.strictObject({}),
  space: () => ({}),
  cost,
  fit: async (interactions) => ({
    userCounts: Float32Array.from(columnSums(weighInteractions(interactions, { emphasis: 0 }), interactions.itemCount)),
  }),
  load: ({ userCounts }) => forEveryone(userCounts),
};

const options = z.strictObject({ ...weightingFields(0), halfLife: halfLifeField.default("14d") });

/** The same count, of users and of guests' orders, with each fading from when the item was last had. */
export const trending: Retriever<z.output<typeof options>, { counts: Float32Array; end: Float64Array }> = {
  needs: "time",
  impersonal: true,
  options,
  space: (interactions) => weightingSpace(interactions, [1 / 500, 1]),
  cost,
  async fit({ baskets, ...interactions }, settings) {
    const end = Math.max(...[interactions.end, baskets?.end ?? Number.NaN].filter(Number.isFinite));
    const counts = columnSums(weighInteractions(interactions, settings, end), interactions.itemCount);
    if (baskets) {
      const { offsets, indices, values } = weighInteractions(baskets, settings, end);
      for (let entry = offsets[baskets.firstGuest]; entry < indices.length; entry++)
        counts[indices[entry]] += values[entry];
    }
    return { counts: Float32Array.from(counts), end: Float64Array.of(end) };
  },
  load: ({ counts }) => forEveryone(counts),
  follow({ counts, end }, { halfLife }) {
    const live = new ItemCounts(counts, end[0], millis(halfLife));
    return {
      counts: live,
      // As in training, one user's repeats do not add up: a later event takes the place of their last with that item.
      observe({ item, time }, recent) {
        const last = recent.findLast((other) => other.item === item)?.time ?? Number.NEGATIVE_INFINITY;
        if (time > last) live.add(item, time, 1 - 2 ** ((last - time) / millis(halfLife)));
      },
      scorer: (itemCount) => ({ score: () => live.scores(itemCount) }),
    };
  },
};
