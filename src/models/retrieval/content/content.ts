// A profile from the content features of the user's items, and of the items that others had along with those. An item's score is
// its dot product with the profile, after the strongest themes of the catalogue have been flattened:
//
//   with the content features' singular values σ and vectors v over the items, Σ (σ² − σ² of the first one left out) v vᵀ is taken off.
//
// Ten tags that always come together then count about as one. It is what a ridge regression would do, at a low rank.

import { z } from "zod";
import { type Arrays, nest, unnest } from "../../../base/arrays.ts";
import { compressed, copySparse, rescale, rowsIn, type Sparse, transpose } from "../../../compute/sparse.ts";
import { Workspace } from "../../../compute/workspace.ts";
import {
  type ContentFeatures,
  entriesIn,
  entriesOf,
  indicesIn,
  vectorsAt,
  widthOf,
} from "../../../embed/content-features.ts";
import { isScannable, itemFeatures, type Retriever } from "../../model.ts";
import { itemKnn } from "../item-knn.ts";
import { linearScorer, REQUESTS } from "../linear.ts";
import { leadingVectors, singularCost } from "../singular.ts";
import { weightingFields, weightingSpace } from "../weighting.ts";
import { ContentSimilarity } from "./similarity.ts";
import { columnShares, USUAL_WEIGHTING, weighFeatures } from "./weights.ts";

const options = z.strictObject({
  rarity: z.number().min(0).max(4).default(USUAL_WEIGHTING.rarity),
  evenness: z.number().min(0).max(1).default(0.9),
  /** How much the items that go with one of the user's count, together, beside that item itself. */
  company: z.number().min(0).max(100).default(1),
  /** How many themes are flattened. */
  themes: z.int().min(0).max(512).default(128),
  ...weightingFields(0),
});
type Options = z.output<typeof options>;

const COMPANIONS = itemKnn.options.parse({ neighbours: 30 });
const ITERATIONS = 3;
/** Flattening more than this part of the content features' rank would leave nothing that items have in common. */
const MOST_OF_RANK = 1 / 100;

const themesIn = (features: ContentFeatures, { themes }: Pick<Options, "themes">): number =>
  Math.min(themes, Math.floor(MOST_OF_RANK * Math.min(rowsIn(features), indicesIn(features))));

export const content: Retriever<Options> = {
  needs: "items",
  reads: ["items"],
  suits: isScannable,
  options,
  space(interactions) {
    const most = themesIn(itemFeatures(interactions), { themes: 192 });
    return {
      rarity: { low: 0.5, high: 2.5 },
      evenness: { low: 0.5, high: 1 },
      company: { low: 0.1, high: 10, log: true },
      ...(most > 1 && { themes: { low: 1, high: most, log: true, integer: true } }),
      ...weightingSpace(interactions),
    };
  },
  cost(interactions, settings) {
    const features = itemFeatures(interactions);
    const themes = themesIn(features, settings);
    const company = itemKnn.cost(interactions, COMPANIONS);
    const flattening = singularCost(indicesIn(features), rowsIn(features), entriesIn(features), themes, ITERATIONS);
    return {
      bytes: company.bytes + flattening.bytes + 24 * entriesIn(features),
      option: "themes",
      work:
        company.work +
        flattening.work +
        REQUESTS * (entriesIn(features) + 5 * features.indices.length + themes * rowsIn(features)),
    };
  },
  async fit(interactions, settings, run) {
    const features = itemFeatures(interactions);
    const shares = columnShares(features, { offsets: interactions.offsets, indices: interactions.items });
    const company = await itemKnn.fit(interactions, COMPANIONS, run);
    const totals = new Float64Array(interactions.itemCount);
    rescale(company, (weight, item) => {
      totals[item] += weight;
      return weight;
    });
    rescale(company, (weight, item) => (settings.company * weight) / totals[item]);

    const rank = themesIn(features, settings);
    const byTerm = transpose(
      new Workspace(),
      entriesOf(weighFeatures(features, settings, shares)),
      indicesIn(features),
    );
    const leading = rank > 0 ? await leadingVectors(byTerm, rowsIn(features), rank, ITERATIONS, run) : undefined;
    const themes = leading?.factors.map((value, at) => value * leading.singularValues[at % rank]) ?? new Float32Array();
    return { shares, themes, ...nest({ company }) };
  },
  load(arrays: Arrays & { shares: Float32Array; themes: Float32Array }, settings, items) {
    const features = weighFeatures(items as ContentFeatures, settings, arrays.shares);
    const rank = arrays.themes.length / rowsIn(features);
    const similarity = new ContentSimilarity(withVectors(features, arrays.themes, rank), rank);
    const { workspace, weights } = similarity;
    const company = copySparse(workspace, unnest<Sparse>(arrays, "company"));
    const positiveItems = workspace.allocate(Float32Array, weights.length);
    const { score } = linearScorer(positiveItems, settings, (into) => {
      weights.set(positiveItems);
      workspace.run("spreadRows", rowsIn(company), rowsIn(company), ...compressed(company), positiveItems, weights);
      return into.set(similarity.scores());
    });
    return { score, similarTo: (given) => similarity.similarTo(given) };
  },
};

/** The content features with one more vector of `size` in each row. */
function withVectors(features: ContentFeatures, more: Float32Array, size: number): ContentFeatures {
  const width = widthOf(features) + size;
  const vectors = new Float32Array(rowsIn(features) * width);
  for (let row = 0; row < rowsIn(features); row++) {
    vectors.set(vectorsAt(features, row), row * width);
    vectors.set(more.subarray(row * size, (row + 1) * size), (row + 1) * width - size);
  }
  return { ...features, vectors, sizes: Int32Array.of(...features.sizes, size) };
}
