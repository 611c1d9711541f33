// The positives' leading right singular vectors V.
// A history x is scored as x V W Vᵀ. With W = I that is PureSVD (Cremonesi, Koren and Turrin, 2010). Here W is
// 1 − (σ of the first vector left out / σ)², so a vector counts only as far as it stands above those that do not.

import { z } from "zod";
import { rowsIn } from "../../compute/sparse.ts";
import type { InteractionMatrix } from "../../dataset/interactions.ts";
import type { Retriever } from "../model.ts";
import { cosineFinder } from "./factors/cosines.ts";
import { ItemFactors, indexed } from "./factors/factors.ts";
import { type Leading, leadingVectors, singularCost } from "./singular.ts";
import { weighInteractions, weightingFields, weightingSpace } from "./weighting.ts";

const options = z.strictObject({
  factors: z.int().min(1).max(1024).default(64),
  iterations: z.int().min(1).max(100).default(4),
  ...weightingFields(0),
});

/** At full rank V Vᵀ is the identity, which recommends nothing. So at most this share of it is kept. */
const MOST_OF_RANK = 1 / 8;
const mostRank = (interactions: InteractionMatrix): number =>
  Math.max(1, Math.ceil(MOST_OF_RANK * Math.min(rowsIn(interactions), interactions.itemCount)));

export const svd: Retriever<z.output<typeof options>, Leading> = {
  options,
  space: (interactions) => ({
    ...(mostRank(interactions) > 4 && {
      factors: {
        low: Math.min(16, mostRank(interactions) >> 1),
        high: Math.min(256, mostRank(interactions)),
        log: true,
        integer: true,
      },
    }),
    ...weightingSpace(interactions),
  }),
  cost: (interactions, { factors, iterations }) => ({
    ...singularCost(rowsIn(interactions), interactions.itemCount, interactions.items.length, factors, iterations),
    option: "factors",
  }),
  fit: (interactions, { factors, iterations, ...weighting }, run) =>
    leadingVectors(
      weighInteractions(interactions, weighting),
      interactions.itemCount,
      Math.min(factors, mostRank(interactions)),
      iterations,
      run,
    ),
  index: (fitted, _, run) => indexed(fitted, fitted.singularValues.length, run),
  load(fitted, settings) {
    const { factors: vectors, singularValues } = fitted;
    const rank = singularValues.length;
    const factors = new ItemFactors(fitted, rank);
    const { workspace, items, vector } = factors;
    return {
      ...factors.scorer((history) => {
        workspace.run("multiplySparse", 1, 1, ...factors.start(history, settings, 1), items.data, items.width, vector);
      }),
      /** The rows of V Σ have about the cosines of the items' own columns, as far as this rank can. */
      similarTo: cosineFinder(vectors, rank, (column) => singularValues[column]),
    };
  },
};
