// What shares a session or an order. Item i's weight for j is
//
//   Σ over the baskets with both of 1 / (size − 1), divided by (i's baskets + shrinkage) × (j's baskets)^damping
//
// so every basket has one vote for each of its items, however large it is.

import { z } from "zod";
import { range } from "../../base/grouping.ts";
import { buildSparse, columnSums, copySparse, rescale, type Sparse, transpose } from "../../compute/sparse.ts";
import { Workspace } from "../../compute/workspace.ts";
import type { InteractionMatrix, Interactions } from "../../dataset/interactions.ts";
import type { LiveRetriever, Retriever } from "../model.ts";
import { nearest, neighbourBytes, pairCount } from "../neighbours.ts";
import { loadNeighbours, weighedScorer } from "./linear.ts";
import type { FittedPairs } from "./live/pair-counts.ts";
import { PairCounts } from "./live/pair-counts.ts";
import { halfLifeOf, weighInteractions, weightingFields, weightingSpace } from "./weighting.ts";

const options = z.strictObject({
  /** `next` counts only the items that came soon after, the sooner the more: "viewed next". */
  pairs: z.enum(["any", "next"]).default("any"),
  neighbours: z.int().min(1).default(100),
  damping: z.number().min(0).max(1).default(0.2),
  shrinkage: z.number().min(0).default(2),
  ...weightingFields(0),
});

type Options = z.output<typeof options>;

/** How many later items count as next. */
const REACH = 5;

/** 1 + 1/2 + … + 1/n */
const harmonic = (n: number): number => (n > 0 ? 1 / n + harmonic(n - 1) : 0);

const basketsOf = (data: Interactions): InteractionMatrix => data.baskets ?? data;

/** Who votes, and for what: the rows of the first have the voters' weights, and those of the second their shares. */
function anyPairs(baskets: Sparse): [Sparse, Sparse] {
  const { offsets } = baskets;
  const shares = { ...baskets, values: baskets.values.slice() };
  return [baskets, rescale(shares, (_, basket) => 1 / Math.max(1, offsets[basket + 1] - offsets[basket] - 1))];
}

/** A row for each item of each basket. */
function nextPairs({ offsets, indices, values }: Sparse, latest: Int32Array): [Sparse, Sparse] {
  const order = range(indices.length);
  const ends = new Int32Array(indices.length);
  for (let basket = 0; basket + 1 < offsets.length; basket++) {
    order.subarray(offsets[basket], offsets[basket + 1]).sort((a, b) => latest[a] - latest[b]);
    ends.fill(offsets[basket + 1], offsets[basket], offsets[basket + 1]);
  }
  const voters = buildSparse(order.length, order.length, (turn, add) => add(indices[order[turn]], values[order[turn]]));
  const shares = buildSparse(order.length, REACH * order.length, (turn, add) => {
    const steps = range(Math.min(REACH, ends[turn] - turn - 1));
    const total = harmonic(steps.length);
    for (const step of steps) add(indices[order[turn + step + 1]], 1 / (step + 1) / total);
  });
  return [voters, shares];
}

const damped = (baskets: number, { damping }: Options): number => Math.max(baskets, 1) ** -damping;

/** A basket's size is not known until it ends. So a pair gets the vote that it would have if the basket ended there. */
function follow(fitted: FittedPairs, settings: Options): LiveRetriever {
  const pairs = new PairCounts(fitted, { ...settings, halfLife: halfLifeOf(settings) });
  return {
    counts: pairs,
    observe({ item, time, session }, recent) {
      const basket = new Set(recent.flatMap((other) => (other.session === session ? other.item : [])));
      if (session === undefined || basket.has(item)) return;
      pairs.addToTotal(item, time, 1);
      const vote = (from: number, to: number, share: number) =>
        pairs.add(from, to, time, share * damped(fitted.totals[to] ?? 0, settings));
      for (const [step, other] of [...basket].reverse().entries())
        if (settings.pairs === "any") {
          vote(item, other, 1 / basket.size);
          vote(other, item, 1 / basket.size);
        } else if (step < REACH) vote(other, item, 1 / (step + 1) / harmonic(step + 1));
    },
    scorer: (itemCount) =>
      weighedScorer(settings, ({ items, weights }, into) => {
        into.clear(itemCount);
        for (let entry = 0; entry < items.length; entry++) pairs.spread(items[entry], weights[entry], into);
        return into;
      }),
  };
}

export const together: Retriever<Options, FittedPairs> = {
  needs: "session",
  options,
  space: (data) => ({
    damping: { low: 0, high: 0.7 },
    neighbours: { low: 30, high: 500, log: true, integer: true },
    ...weightingSpace(data),
  }),
  cost: (data, { neighbours }) => ({
    bytes: neighbourBytes(data.itemCount, neighbours) + 100 * basketsOf(data).items.length,
    option: "neighbours",
    work: 15 * pairCount(basketsOf(data)) + 3000 * data.itemCount * Math.min(neighbours, data.itemCount),
  }),
  fit: (data, settings, run) =>
    Workspace.with(run.threads, async (workspace) => {
      const baskets = weighInteractions(basketsOf(data), settings);
      const counts = columnSums(baskets, data.itemCount);
      const [voters, shares] =
        settings.pairs === "next" ? nextPairs(baskets, basketsOf(data).latest) : anyPairs(baskets);
      const byItem = rescale(
        transpose(workspace, voters, data.itemCount),
        (weight, item) => weight / (counts[item] + settings.shrinkage),
      );
      const scales = counts.map((count) => damped(count, settings));
      const weights = await nearest(
        workspace,
        [byItem, copySparse(workspace, shares)],
        scales,
        settings.neighbours,
        run,
      );
      return { ...weights, totals: Float32Array.from(counts), end: Float64Array.of(basketsOf(data).end) };
    }),
  load: loadNeighbours,
  follow,
};
