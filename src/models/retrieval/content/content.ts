// A profile from the traits of the liked items, and of the items that others liked along with those. An item's score is
// its dot product with the profile, after the strongest themes of the catalogue have been flattened:
//
//   with the traits' singular values σ and vectors v over the items, Σ (σ² − σ² of the first one left out) v vᵀ is taken off.
//
// Ten tags that always come together then count about as one. It is what a ridge regression would do, at a low rank.

import { z } from "zod";
import { type Arrays, nest, unnest } from "../../../base/arrays.ts";
import { compressed, copySparse, rescale, rowsIn, type Sparse, transpose } from "../../../compute/sparse.ts";
import { Workspace } from "../../../compute/workspace.ts";
import { entriesIn, entriesOf, indicesIn, type Traits, vectorsAt, widthOf } from "../../../embed/traits.ts";
import { isScannable, itemTraits, type Retriever } from "../../model.ts";
import { itemKnn } from "../item-knn.ts";
import { linearScorer, REQUESTS } from "../linear.ts";
import { leadingVectors, singularCost } from "../singular.ts";
import { weightingFields, weightingSpace } from "../weighting.ts";
import { Likeness } from "./likeness.ts";
import { columnShares, USUAL_WEIGHTING, weighTraits } from "./weights.ts";

const options = z.strictObject({
  rarity: z.number().min(0).max(4).default(USUAL_WEIGHTING.rarity),
  evenness: z.number().min(0).max(1).default(0.9),
  /** How much the items that go with a liked one count, together, beside that item itself. */
  company: z.number().min(0).max(100).default(1),
  /** How many themes are flattened. */
  themes: z.int().min(0).max(512).default(128),
  ...weightingFields(0),
});
type Options = z.output<typeof options>;

const COMPANIONS = itemKnn.options.parse({ neighbours: 30 });
const ITERATIONS = 3;
/** Flattening more than this part of the traits' rank would leave nothing that items have in common. */
const MOST_OF_RANK = 1 / 100;

const themesIn = (traits: Traits, { themes }: Pick<Options, "themes">): number =>
  Math.min(themes, Math.floor(MOST_OF_RANK * Math.min(rowsIn(traits), indicesIn(traits))));

export const content: Retriever<Options> = {
  needs: "items",
  reads: ["items"],
  suits: isScannable,
  options,
  space(likes) {
    const most = themesIn(itemTraits(likes), { themes: 192 });
    return {
      rarity: { low: 0.5, high: 2.5 },
      evenness: { low: 0.5, high: 1 },
      company: { low: 0.1, high: 10, log: true },
      ...(most > 1 && { themes: { low: 1, high: most, log: true, integer: true } }),
      ...weightingSpace(likes),
    };
  },
  cost(likes, settings) {
    const traits = itemTraits(likes);
    const [themes, company] = [themesIn(traits, settings), itemKnn.cost(likes, COMPANIONS)];
    const flattening = singularCost(indicesIn(traits), rowsIn(traits), entriesIn(traits), themes, ITERATIONS);
    return {
      bytes: company.bytes + flattening.bytes + 24 * entriesIn(traits),
      option: "themes",
      work:
        company.work +
        flattening.work +
        REQUESTS * (entriesIn(traits) + 5 * traits.indices.length + themes * rowsIn(traits)),
    };
  },
  async fit(likes, settings, run) {
    const traits = itemTraits(likes);
    const shares = columnShares(traits, { offsets: likes.offsets, indices: likes.items });
    const company = await itemKnn.fit(likes, COMPANIONS, run);
    const totals = new Float64Array(likes.itemCount);
    rescale(company, (weight, item) => {
      totals[item] += weight;
      return weight;
    });
    rescale(company, (weight, item) => (settings.company * weight) / totals[item]);

    const rank = themesIn(traits, settings);
    const byTerm = transpose(new Workspace(), entriesOf(weighTraits(traits, settings, shares)), indicesIn(traits));
    const leading = rank > 0 ? await leadingVectors(byTerm, rowsIn(traits), rank, ITERATIONS, run) : undefined;
    const themes = leading?.factors.map((value, at) => value * leading.singularValues[at % rank]) ?? new Float32Array();
    return { shares, themes, ...nest({ company }) };
  },
  load(arrays: Arrays & { shares: Float32Array; themes: Float32Array }, settings, items) {
    const traits = weighTraits(items as Traits, settings, arrays.shares);
    const rank = arrays.themes.length / rowsIn(traits);
    const likeness = new Likeness(withVectors(traits, arrays.themes, rank), rank);
    const { workspace, weights } = likeness;
    const company = copySparse(workspace, unnest<Sparse>(arrays, "company"));
    const liked = workspace.allocate(Float32Array, weights.length);
    const { score } = linearScorer(liked, settings, (into) => {
      weights.set(liked);
      workspace.run("spreadRows", rowsIn(company), rowsIn(company), ...compressed(company), liked, weights);
      return into.set(likeness.scores());
    });
    return { score, alike: (given) => likeness.alike(given) };
  },
};

/** The traits with one more vector of `size` in each row. */
function withVectors(traits: Traits, more: Float32Array, size: number): Traits {
  const width = widthOf(traits) + size;
  const vectors = new Float32Array(rowsIn(traits) * width);
  for (let row = 0; row < rowsIn(traits); row++) {
    vectors.set(vectorsAt(traits, row), row * width);
    vectors.set(more.subarray(row * size, (row + 1) * size), (row + 1) * width - size);
  }
  return { ...traits, vectors, sizes: Int32Array.of(...traits.sizes, size) };
}
