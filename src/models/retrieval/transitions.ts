// What comes next: a first-order Markov chain, smoothed over a few steps. Two events of one user that are d steps apart count
//
//   2^(−age / halfLife) / d, times `pause` if more than a visit's gap lies between them
//
// from the earlier item to the later, and `backward` times that the other way. An item's weight for another is that count,
// divided by all its counts and the shrinkage.

import { z } from "zod";
import type { Run } from "../../base/run.ts";
import { checkpoint } from "../../base/run.ts";
import { buildSparse } from "../../compute/sparse.ts";
import { VISIT_GAP } from "../../dataset/histories.ts";
import type { LiveEvent, LiveRetriever, Retriever, RetrieverData } from "../model.ts";
import { neighbourBytes } from "../neighbours.ts";
import { type FittedPairs, PairCounts } from "./live/pair-counts.ts";
import { Accumulator } from "./scores/accumulator.ts";
import { NOTHING } from "./scores/top.ts";
import { fadingsOf, forLatest, sequencesOf } from "./sequences.ts";
import { halfLifeField, halfLifeOf, weightingSpace } from "./weighting.ts";

const options = z.strictObject({
  /** The most steps between two events that count. */
  reach: z.int().min(1).max(20).default(5),
  backward: z.number().min(0).max(1).default(0.3),
  pause: z.number().min(0).max(1).default(0.5),
  /** In a history, what an event weighs beside the next. */
  recency: z.number().min(0).max(1).default(0.6),
  neighbours: z.int().min(1).default(150),
  shrinkage: z.number().min(0).default(5),
  halfLife: halfLifeField.optional(),
});
type Options = z.output<typeof options>;

export type { Options as TransitionOptions };

const closeness = (steps: number, gap: number, { pause }: Options): number => (gap > VISIT_GAP ? pause : 1) / steps;

export const transitions: Retriever<Options, FittedPairs> = {
  needs: "time",
  options,
  space(data) {
    const { halfLife } = weightingSpace(data, [1 / 100, 4]);
    return {
      recency: { low: 0.2, high: 0.95 },
      backward: { low: 0, high: 1 },
      reach: { low: 1, high: 20, log: true, integer: true },
      ...(halfLife && { halfLife }),
    };
  },
  cost: ({ itemCount, events }, { neighbours, reach }) => ({
    bytes: neighbourBytes(itemCount, neighbours) + 28 * events.item.length,
    option: "neighbours",
    work: events.item.length * reach * 400,
  }),
  fit,
  load: (fitted, settings) => follow(fitted, settings).scorer(fitted.totals.length),
  follow,
};

async function fit(data: RetrieverData, settings: Options, run: Run): Promise<FittedPairs> {
  const { reach, backward, neighbours, shrinkage } = settings;
  const sequences = sequencesOf(data);
  const { item, time, owner, byItem, end } = sequences;
  const fadings = fadingsOf(sequences, halfLifeOf(settings));
  const totals = new Float32Array(data.itemCount);
  const counts = new Accumulator();
  await checkpoint(run, { stage: "fitting" });
  const weights = buildSparse(
    data.itemCount,
    Math.min(data.itemCount * neighbours, 2 * reach * item.length),
    (own, add) => {
      counts.clear(data.itemCount);
      for (let at = byItem.offsets[own]; at < byItem.offsets[own + 1]; at++) {
        const event = byItem.members[at];
        for (let later = event + 1; later <= event + reach && owner[later] === owner[event]; later++)
          counts.add(item[later], fadings[later] * closeness(later - event, time[later] - time[event], settings));
        for (let earlier = event - 1; earlier >= event - reach && owner[earlier] === owner[event]; earlier--)
          counts.add(
            item[earlier],
            backward * fadings[event] * closeness(event - earlier, time[event] - time[earlier], settings),
          );
      }
      totals[own] = counts.moments().sum;
      for (const other of counts.best(neighbours, NOTHING, counts.all()))
        add(other, counts.of(other) / (totals[own] + shrinkage));
    },
  );
  return { ...weights, totals, end: Float64Array.of(end) };
}

function follow(fitted: FittedPairs, settings: Options): LiveRetriever {
  const { reach, backward, recency } = settings;
  const pairs = new PairCounts(fitted, { ...settings, halfLife: halfLifeOf(settings) });
  function count(from: number, to: number, time: number, weight: number): void {
    if (weight === 0) return;
    pairs.add(from, to, time, weight);
    pairs.addToTotal(from, time, weight);
  }
  function link(earlier: LiveEvent, later: LiveEvent, steps: number): void {
    const weight = closeness(steps, later.time - earlier.time, settings);
    count(earlier.item, later.item, later.time, weight);
    count(later.item, earlier.item, later.time, backward * weight);
  }
  return {
    counts: pairs,
    observe(event, recent) {
      pairs.advanceTo(event.time);
      const place = recent.findLastIndex(({ time }) => time <= event.time) + 1;
      for (let steps = 1; steps <= reach; steps++) {
        if (place - steps >= 0) link(recent[place - steps], event, steps);
        if (place + steps <= recent.length) link(event, recent[place + steps - 1], steps);
      }
    },
    scorer(itemCount) {
      const similarity = new Accumulator();
      return {
        score(history, into) {
          into.clear(itemCount);
          forLatest(history, recency, (item, weight) => pairs.spread(item, weight, into));
          return into;
        },
        similarTo(items) {
          similarity.clear(itemCount);
          for (const item of new Set(items)) pairs.spread(item, 1 / items.length, similarity);
          return similarity;
        },
      };
    },
  };
}
