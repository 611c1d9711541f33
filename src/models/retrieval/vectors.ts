// Item vectors that were made elsewhere. A user's vector is the weighted sum of their items', and a score is the dot product with it.

import { z } from "zod";
import type { Retriever } from "../model.ts";
import { cosineFinder, directionsOf } from "./factors/cosines.ts";
import { ItemFactors, indexed, type StoredFactors } from "./factors/factors.ts";
import { weightingFields, weightingSpace } from "./weighting.ts";

const options = z.strictObject({
  /** With "cosine", each item's vector is first brought to a length of 1. */
  similarity: z.enum(["cosine", "dot"]).default("cosine"),
  ...weightingFields(0),
});

export const vectors: Retriever<z.output<typeof options>, StoredFactors & { size: Int32Array }> = {
  needs: "vectors",
  // The catalogue's new items have their own vectors.
  reads: ["items"],
  isGiven: true,
  options,
  space: (interactions) => ({ similarity: { choices: ["cosine", "dot"] }, ...weightingSpace(interactions) }),
  cost(interactions) {
    const numbers = interactions.vectors?.values.length ?? 0;
    return { bytes: 8 * numbers, work: 100 * numbers };
  },
  async fit(interactions, { similarity }) {
    const { values, size } = interactions.vectors as Required<typeof interactions>["vectors"];
    const factors = similarity === "cosine" ? directionsOf(values, size, () => 1) : values;
    return { factors, size: Int32Array.of(size) };
  },
  index: (fitted, _, run) => indexed(fitted, fitted.size[0], run),
  load(fitted, settings) {
    const [size] = fitted.size;
    const factors = new ItemFactors(fitted, size);
    const { workspace, items, vector } = factors;
    return {
      ...factors.scorer((history) => {
        workspace.run("multiplySparse", 1, 1, ...factors.start(history, settings, 1), items.data, items.width, vector);
      }),
      similarTo: cosineFinder(fitted.factors, size),
    };
  },
};
