// The biases, plus the weighted mean of the user's residuals on the nearest items that they have rated (Koren, 2010).

import { z } from "zod";
import { type Arrays, nest, unnest } from "../../base/arrays.ts";
import { compressed, copySparse, type Sparse, transpose } from "../../compute/sparse.ts";
import { Workspace } from "../../compute/workspace.ts";
import type { Rater } from "../model.ts";
import { bestRows, neighbourBytes, pairCount } from "../neighbours.ts";
import { type Biases, biasFields, fitBiases, loadBiases, residuals } from "./baseline.ts";

const options = z.strictObject({
  /** How many rated items a prediction draws on, out of the `kept` that are stored for each item. */
  neighbours: z.int().min(1).default(30),
  kept: z.int().min(1).default(500),
  /** A correlation over n users is multiplied by (n − 1) / (n − 1 + shrinkage). */
  shrinkage: z.number().min(1e-3).default(100),
  /** Added to the sum of the weights, so that a few weak neighbours move the biases little. */
  damping: z.number().min(0).default(0.1),
  ...biasFields,
});

export const itemKnn: Rater<z.output<typeof options>, Arrays> = {
  options,
  space: () => ({
    neighbours: { low: 10, high: 100, log: true, integer: true },
    shrinkage: { low: 10, high: 1000, log: true },
    damping: { low: 0.005, high: 2, log: true },
  }),
  cost: (ratings, { kept }) => ({
    bytes: neighbourBytes(ratings.itemCount, kept) + 16 * ratings.values.length,
    option: "kept",
    work: 60 * pairCount(ratings) + 1000 * ratings.itemCount * Math.min(kept, ratings.itemCount),
  }),
  fit: (ratings, settings, run) =>
    Workspace.with(run.threads, async (workspace) => {
      const { itemCount } = ratings;
      const biases = fitBiases(ratings, settings);
      const rest = residuals(ratings, biases);
      const both = [
        ...compressed(transpose(workspace, rest, itemCount)),
        ...compressed(copySparse(workspace, rest)),
      ] as const;
      const { best, read } = bestRows(workspace, itemCount, settings.kept);
      const sums = workspace.allocate(Float32Array, workspace.threads * 4 * itemCount);
      await workspace.runInSteps(run, "correlatedRows", itemCount, 16, ...both, sums, settings.shrinkage, ...best);
      return nest({ biases, residuals: rest, nearest: read() });
    }),
  load(arrays, { neighbours, damping }) {
    const rest = unnest<Sparse>(arrays, "residuals");
    const nearest = unnest<Sparse>(arrays, "nearest");
    const biased = loadBiases(unnest<Biases>(arrays, "biases"));
    /** For each item, the place of the last residual met for it. It is the user's own if it lies in their row. */
    const places = new Int32Array(nearest.offsets.length).fill(-1);
    let marked = -1;
    return (user, item) => {
      if (user < 0 || item < 0) return biased(user, item);
      const first = rest.offsets[user];
      const last = rest.offsets[user + 1];
      if (user !== marked) for (let at = first; at < last; at++) places[rest.indices[at]] = at;
      marked = user;
      let sum = 0;
      let weights = damping;
      let found = 0;
      for (let at = nearest.offsets[item]; at < nearest.offsets[item + 1] && found < neighbours; at++) {
        const place = places[nearest.indices[at]];
        if (place < first || place >= last) continue;
        sum += nearest.values[at] * rest.values[place];
        weights += nearest.values[at];
        found++;
      }
      return biased(user, item) + (found > 0 ? sum / weights : 0);
    };
  },
};
