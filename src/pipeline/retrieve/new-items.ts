// An item with no events is known only by its content features. For a model that learns from events alone, it stands for the few
// known items that look most like it.

import { range } from "../../base/grouping.ts";
import { checkpoint, type Run } from "../../base/run.ts";
import { counted } from "../../base/words.ts";
import { buildSparse, columnSums, rowsIn, type Sparse, transpose } from "../../compute/sparse.ts";
import { Workspace } from "../../compute/workspace.ts";
import type { History } from "../../dataset/histories.ts";
import type { InteractionMatrix } from "../../dataset/interactions.ts";
import { type ContentFeatures, entriesIn } from "../../embed/content-features.ts";
import type { CatalogueScorer } from "../../models/model.ts";
import { ContentSimilarity } from "../../models/retrieval/content/similarity.ts";
import { columnShares, raritiesOf, USUAL_WEIGHTING, weighFeatures } from "../../models/retrieval/content/weights.ts";
import { Accumulator } from "../../models/retrieval/scores/accumulator.ts";
import { momentsOf, type RetrieverScores } from "../../models/retrieval/scores/scores.ts";
import { topN } from "../../models/retrieval/scores/top.ts";
import { weighInteractions } from "../../models/retrieval/weighting.ts";

/** A row for each new item, with its lookalikes' weights; and the columns' shares, by which they were found. */
export type NewItems = Sparse & { readonly shares: Float32Array };

export type Lookalikes = readonly (readonly [item: number, cosine: number])[];

const LOOKALIKES = 5;
/** Where each score has to be worked out, the mean and spread of the new items' are taken from so many of them. */
const MOMENTS_SAMPLE = 512;
/** The search is over all pairs. This much takes about half a minute. */
const MOST_WORK = 2e11;

export const contentSimilarity = (features: ContentFeatures, shares: Float32Array): ContentSimilarity =>
  new ContentSimilarity(weighFeatures(features, USUAL_WEIGHTING, shares));

/** The items from `positives.itemCount` on are new. */
export async function findLookalikes(
  positives: InteractionMatrix,
  features: ContentFeatures,
  run: Run,
  mostWork = MOST_WORK,
): Promise<NewItems> {
  const byUser = weighInteractions(positives, { emphasis: 0 });
  const shares = columnShares(features, byUser);
  const userCounts = columnSums(byUser, positives.itemCount);
  const count = rowsIn(features) - positives.itemCount;
  const skipped = Math.max(0, count - Math.floor(mostWork / (entriesIn(features) + 30 * rowsIn(features))));
  if (skipped > 0 && mostWork === MOST_WORK)
    run.onNote(
      `There are too many new items to match them all with known ones. Only content and two-tower can recommend the first ${counted(skipped, "item")} of them.`,
    );
  const similarity = contentSimilarity(features, shares);
  const found: Lookalikes[] = Array.from({ length: count }, () => []);
  for (let row = skipped; row < count; row++) {
    if (row % 500 === 0) await checkpoint(run, { stage: "Matching new items", done: row, total: count });
    found[row] = nearest(
      similarity
        .similarTo([positives.itemCount + row])
        .all()
        .subarray(0, positives.itemCount),
      userCounts,
    );
  }
  return { ...packLookalikes(found), shares };
}

/** Gives the function from the content features of an item that came after training to its lookalikes. */
export function lookalikeFinder(
  all: ContentFeatures,
  { shares }: NewItems,
  userCounts: Float32Array,
): (features: ContentFeatures) => Lookalikes {
  const similarity = contentSimilarity(all, shares);
  const rarities = raritiesOf(all, USUAL_WEIGHTING);
  return (features) =>
    nearest(similarity.cosines(weighFeatures(features, USUAL_WEIGHTING, shares, rarities)), userCounts);
}

function nearest(cosines: Float32Array, userCounts: ArrayLike<number>): Lookalikes {
  const best = topN(cosines, LOOKALIKES, { has: (item) => userCounts[item] === 0 });
  return best.flatMap((item) => (cosines[item] > 0 ? [[item, cosines[item]]] : []));
}

/** A mean in which the nearest count most, times about their cosine: a new item never outranks all its lookalikes. */
export function packLookalikes(found: readonly Lookalikes[]): Sparse {
  return buildSparse(found.length, found.length * LOOKALIKES, (row, add) => {
    const total = found[row].reduce((sum, [, cosine]) => sum + cosine ** 2, 0);
    for (const [item, cosine] of found[row]) add(item, cosine ** 3 / total);
  });
}

/** A scorer of the first `logged` items, as one of them all. With `samplesAll`, the moments come from a sample even where scores are at hand. */
export function withNewItems(
  scorer: CatalogueScorer,
  logged: number,
  lookalikes: Sparse,
  samplesAll = false,
): CatalogueScorer {
  if (rowsIn(lookalikes) === 0) return scorer;
  const { offsets, indices, values } = lookalikes;
  const all = new Float32Array(logged + rowsIn(lookalikes));
  function standing(item: number, scoreOf: (item: number) => number): number {
    let sum = 0;
    for (let at = offsets[item - logged]; at < offsets[item - logged + 1]; at++)
      sum += values[at] * scoreOf(indices[at]);
    return Math.fround(sum);
  }
  function extend(scores: Float32Array): Float32Array {
    const scoreOf = (item: number) => scores[item];
    all.set(scores);
    for (let item = logged; item < all.length; item++) all[item] = standing(item, scoreOf);
    return all;
  }
  const followers = transpose(new Workspace(), lookalikes, logged);
  const isLookalike = (item: number) => followers.offsets[item] < followers.offsets[item + 1];
  const merged = new Accumulator();
  const matched = range(rowsIn(lookalikes))
    .filter((row) => offsets[row] < offsets[row + 1])
    .map((row) => logged + row);
  const stride = Math.ceil(matched.length / MOMENTS_SAMPLE);
  const sample = matched.filter((_, place) => place % stride === 0);
  const drawn = new Float32Array(matched.length);
  function extended(own: RetrieverScores): RetrieverScores {
    const scoreOf = (item: number) => own.of(item);
    const of = (item: number) => (item < logged ? own.of(item) : standing(item, scoreOf));
    return {
      of,
      all: () => extend(own.all()),
      moments() {
        const counted = own instanceof Accumulator && !samplesAll ? matched : sample;
        for (let place = 0; place < counted.length; place++) drawn[place] = of(counted[place]);
        const known = own.moments();
        const others = momentsOf(drawn.subarray(0, counted.length));
        const weight = matched.length / counted.length || 0;
        return { sum: known.sum + weight * others.sum, squares: known.squares + weight * others.squares };
      },
      // A new item can be among the best only if a lookalike is, or would be if it were not blocked.
      best(n, blocked, ties) {
        if (matched.length === 0) return own.best(n, blocked, ties);
        const asked = new Set<number>();
        const best = own.best(n, { has: (item) => asked.add(item) && blocked.has(item) }, ties);
        const bar = best.length === n ? own.of(best[n - 1]) : 0;
        const hopeful = new Set(best);
        for (const item of asked)
          if (isLookalike(item) && own.of(item) >= bar)
            for (let at = followers.offsets[item]; at < followers.offsets[item + 1]; at++)
              hopeful.add(logged + followers.indices[at]);
        if (hopeful.size === best.length) return best;
        merged.clear(all.length);
        for (const item of hopeful) merged.add(item, of(item));
        return merged.best(n, blocked, ties);
      },
    };
  }
  const standIn = (item: number) =>
    item < logged ? item : offsets[item - logged] < offsets[item - logged + 1] ? indices[offsets[item - logged]] : -1;
  function withStandIns(history: History): History {
    if (history.item.every((item) => item < logged)) return history;
    const item = history.item.map(standIn);
    return {
      ...history,
      item: item.map((own) => Math.max(own, 0)),
      quantity: history.quantity.map((quantity, event) => (item[event] < 0 ? 0 : quantity)),
    };
  }
  const { similarTo, products } = scorer;
  return {
    score: (history, into, userFeatures) => extended(scorer.score(withStandIns(history), into, userFeatures)),
    ...(similarTo && { similarTo: (items) => extended(similarTo(items.map(standIn).filter((item) => item >= 0))) }),
    products: products && {
      items: products.items,
      isLookalike: (item) => isLookalike(item) || Boolean(products.isLookalike?.(item)),
      vectorOf: (history, userFeatures) => products.vectorOf(withStandIns(history), userFeatures),
      scoresOf: (vector, shortlist) => extended(products.scoresOf(vector, shortlist)),
    },
  };
}
