// A linear model of the next item, in closed form (after SLIST: Choi and others, 2021, and TALE: Park and others, 2025).
// Before each event t, a user's earlier items make a vector in which each weighs g times the next:
//
//   sₜ = eₜ₋₁ + gₜ₋₁ sₜ₋₁,    where g is `recency`, times `pause` across a visit's gap
//
// The weights B minimize Σ wₜ |eₜ − sₜ B|² + λ|B|², where w fades with the event's age. So B = (SᵀWS + λI)⁻¹ SᵀWE. Unlike a count
// of transitions, it gives each earlier item only the credit that the others do not explain.
//
// S is never made. Two events a ≤ b add (the product of the g between them) × Rᵦ to SᵀWS, where Rᵦ = wᵦ₊₁ + gᵦ₊₁² Rᵦ₊₁.

import { z } from "zod";
import { range } from "../../base/grouping.ts";
import type { Run } from "../../base/run.ts";
import { checkpoint } from "../../base/run.ts";
import { onDevice } from "../../compute/device.ts";
import { negateInverse } from "../../compute/inverse.ts";
import { roundUp } from "../../compute/matrix.ts";
import { Workspace } from "../../compute/workspace.ts";
import { type History, VISIT_GAP } from "../../dataset/histories.ts";
import type { CatalogueScorer, Retriever, RetrieverData } from "../model.ts";
import { placesOf } from "./linear.ts";
import { Accumulator } from "./scores/accumulator.ts";
import { fadingsOf, type Sequences, sequencesOf } from "./sequences.ts";
import { halfLifeField, halfLifeOf, weightingSpace } from "./weighting.ts";

const options = z.strictObject({
  recency: z.number().min(0).max(0.95).default(0.7),
  pause: z.number().min(0).max(1).default(0.8),
  /** λ for an item with one event. It grows as the item's events^itemDamping. */
  shrinkage: z.number().min(0.1).max(1e5).default(30),
  itemDamping: z.number().min(0).max(1).default(0.3),
  /** Only this many of the commonest items are modelled. */
  head: z.int().min(2).default(4000),
  halfLife: halfLifeField.optional(),
});
type Options = z.output<typeof options>;

/** Of the modelled items: each one's number, and its row of B in steps of its unit. */
type Fitted = { items: Int32Array; weights: Int16Array; units: Float32Array; catalogue: Int32Array };

const LARGEST_SHORT = 32_767;
const CHUNK_ITEMS = 64;
/** Smaller cells of SᵀWE, as a share of an event, would cost much of the time and change no list. */
const LEAST_CREDIT = 0.03;

const stepOf = (gap: number, { recency, pause }: Options): number => (gap > VISIT_GAP ? recency * pause : recency);
/** Products below this are left out, which keeps SᵀWS positive definite whatever the sequences are. */
const negligible = ({ recency }: Options): number => (1 - recency) ** 2 / 8;

export const slist: Retriever<Options, Fitted> = {
  needs: "time",
  options,
  space(data) {
    const { halfLife } = weightingSpace(data);
    return {
      recency: { low: 0.3, high: 0.95 },
      shrinkage: { low: 2, high: 1000, log: true },
      ...(halfLife && { halfLife }),
    };
  },
  cost({ itemCount, events }, { head, recency }) {
    const side = Math.min(head, itemCount);
    const pairs = events.item.length / (1 - recency);
    return {
      bytes: 10 * side ** 2 + 32 * events.item.length,
      option: "head",
      work: side ** 3 / 2 + side * Math.min(pairs, side ** 2) + 500 * pairs,
    };
  },
  fit,
  load,
};

function fit(data: RetrieverData, settings: Options, run: Run): Promise<Fitted> {
  const sequences = sequencesOf(data);
  const fadings = fadingsOf(sequences, halfLifeOf(settings));
  const totals = new Float64Array(data.itemCount);
  for (let event = 0; event < fadings.length; event++) totals[sequences.item[event]] += fadings[event];
  const items = range(data.itemCount)
    .sort((a, b) => totals[b] - totals[a] || a - b)
    .slice(0, settings.head)
    .sort();
  const places = placesOf(items, data.itemCount);
  const side = items.length;
  const width = roundUp(side, 8);

  return onDevice(run, async (device) => {
    const square = device.allocate(Float32Array, width * width);
    const walk = walker(sequences, places, settings);
    addGramian(square, width, { sequences, items, fadings, walk }, settings);
    for (let place = 0; place < width; place++)
      square[place * (width + 1)] +=
        settings.shrinkage * Math.max(totals[items[place]] ?? 1, 1) ** settings.itemDamping;
    await negateInverse(device, square, width, run);

    // Bᵀ comes a few of its rows at a time, and is kept as floats until each column's largest is known.
    const turned = device.allocate(Float32Array, side * width);
    const offsets = device.allocate(Int32Array, CHUNK_ITEMS + 1);
    const indices = device.allocate(Int32Array, CHUNK_ITEMS * side);
    const values = device.allocate(Float32Array, CHUNK_ITEMS * side);
    const credits = new Float32Array(side);
    for (let first = 0; first < side; first += CHUNK_ITEMS) {
      await checkpoint(run, { stage: "fitting", done: first, total: side });
      const count = Math.min(CHUNK_ITEMS, side - first);
      for (let row = 0, filled = 0; row < count; offsets[++row] = filled) {
        credits.fill(0);
        for (const event of eventsOf(sequences, items[first + row]))
          if (sequences.owner[event - 1] === sequences.owner[event]) walk(event - 1, fadings[event], credits, 0);
        for (let place = 0; place < side; place++)
          if (credits[place] > LEAST_CREDIT) {
            indices[filled] = place;
            values[filled++] = -credits[place];
          }
      }
      await device.download();
      device.upload(offsets, indices.subarray(0, offsets[count]), values.subarray(0, offsets[count]));
      device.run("multiplySparse", count, 2, offsets, indices, values, square, width, turned.subarray(first * width));
    }
    await device.download(turned);
    return { items, ...packed(turned, side, width), catalogue: Int32Array.of(data.itemCount) };
  });
}

const eventsOf = ({ byItem: { offsets, members } }: Sequences, item: number): Int32Array =>
  members.subarray(offsets[item], offsets[item + 1]);

/** Adds `weight` × the vector s that follows this event to the row that begins at `start`. */
type Walk = (last: number, weight: number, into: Float32Array, start: number) => void;

function walker({ item, time, owner }: Sequences, places: Int32Array, settings: Options): Walk {
  const placeOf = item.map((own) => places[own]);
  const steps = new Float32Array(item.length);
  for (let event = 1; event < item.length; event++)
    if (owner[event - 1] === owner[event]) steps[event] = stepOf(time[event] - time[event - 1], settings);
  const least = negligible(settings);
  return (last, weight, into, start) => {
    for (let event = last, product = 1; product > least; product *= steps[event--])
      if (placeOf[event] >= 0) into[start + placeOf[event]] += weight * product;
  };
}

function addGramian(
  square: Float32Array,
  width: number,
  { sequences, items, fadings, walk }: { sequences: Sequences; items: Int32Array; fadings: Float32Array; walk: Walk },
  settings: Options,
): void {
  const { time, owner } = sequences;
  const remaining = new Float32Array(time.length);
  for (let event = time.length - 2; event >= 0; event--)
    if (owner[event + 1] === owner[event])
      remaining[event] =
        fadings[event + 1] + stepOf(time[event + 1] - time[event], settings) ** 2 * remaining[event + 1];
  for (const [place, item] of items.entries())
    for (const event of eventsOf(sequences, item)) {
      walk(event, remaining[event], square, place * width);
      // An event is a pair with itself once, and the rest are doubled below.
      square[place * (width + 1)] -= remaining[event] / 2;
    }
  for (let band = 0; band < items.length; band += CHUNK_ITEMS)
    for (let row = band; row < items.length; row++)
      for (let column = band; column < band + CHUNK_ITEMS && column <= row; column++) {
        const sum = square[row * width + column] + square[column * width + row];
        square[row * width + column] = sum;
        square[column * width + row] = sum;
      }
}

function packed(turned: Float32Array, side: number, width: number): Pick<Fitted, "weights" | "units"> {
  const units = new Float32Array(side);
  for (let next = 0; next < side; next++)
    for (let row = 0; row < side; row++) {
      const size = Math.abs(turned[next * width + row]) / LARGEST_SHORT;
      if (size > units[row]) units[row] = size;
    }
  const weights = new Int16Array(side * width);
  for (let band = 0; band < side; band += CHUNK_ITEMS)
    for (let row = 0; row < side; row++)
      for (let next = band, scale = 1 / units[row]; next < band + CHUNK_ITEMS && next < side; next++)
        weights[row * width + next] = turned[next * width + row] * scale;
  return { weights, units };
}

function load({ items, weights, units, catalogue: [itemCount] }: Fitted, settings: Options): CatalogueScorer {
  const workspace = new Workspace();
  const side = items.length;
  const width = roundUp(side, 8);
  const places = placesOf(items, itemCount);
  const matrix = workspace.copy(weights);
  const vector = workspace.allocate(Float32Array, side);
  const sums = workspace.allocate(Float32Array, width);
  const similarity = new Accumulator();
  function weigh(item: number, weight: number): void {
    if (places[item] >= 0) vector[places[item]] += weight * units[places[item]];
  }
  function scores(into: Accumulator): Accumulator {
    workspace.run("spreadShortRows", side, side, matrix, width, vector, sums.fill(0));
    vector.fill(0);
    return into.setSome(itemCount, items, sums);
  }
  return {
    score({ item, time, quantity }: History, into) {
      let later: number | undefined;
      for (let event = item.length - 1, weight = 1; event >= 0 && weight > negligible(settings); event--) {
        if (quantity[event] <= 0) continue;
        if (later !== undefined) weight *= stepOf(later - time[event], settings);
        later = time[event];
        weigh(item[event], weight);
      }
      return scores(into);
    },
    similarTo(given) {
      for (const item of new Set(given)) weigh(item, 1 / given.length);
      return scores(similarity);
    },
  };
}
