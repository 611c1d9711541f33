// How much attention each place in a list gets, whatever is shown there: the position-based model of clicks,
// E[label] = attention(position) × appeal(row).

import { countAtMost } from "../../base/sorted.ts";
import { meanOf } from "../../metrics/classification.ts";
import { type Coded, totalsByCode } from "./evidence.ts";
import { call, options, type Term } from "./recipe.ts";

/** Runs of positions, from the top. The mean attention of a training row is 1, which a row without a position gets. */
export type PositionBias = readonly { readonly from: number; readonly attention: number }[];

/** A run of positions is long enough to expect so many positives, and at least this share of the depth above it. */
const RUN = { positives: 25, depth: 0.1 };
/** Each factor is drawn towards 1 by this many positives. */
const SMOOTHING = 1;
/** A position and what is usually shown there are told apart only slowly. */
const SWEEPS = 60;
/** Less would let a single click outweigh hundreds. */
const LEAST_ATTENTION = 0.02;

/**
 * Better items are shown higher, so a position's own click rate overstates its pull. Appeal is therefore fitted with
 * it, as a product of one factor for each column, by a Poisson regression that solves for one factor at a time.
 * `labels` are from 0 to 1.
 */
export function fitPositionBias(
  positions: Float64Array,
  columns: readonly Coded[],
  labels: Float64Array,
  weights: Float64Array,
): PositionBias {
  const baseRate = meanOf(labels, weights);
  // In rows, so that an amount on any scale is smoothed as much as a click that is as telling.
  const positive =
    meanOf(
      labels.map((label) => label ** 2),
      weights,
    ) / baseRate;
  const starts = runStarts(positions, (RUN.positives * positive) / baseRate);
  if (starts.length < 2) return [];
  const runs: Coded = {
    codes: Int32Array.from(positions, (position) => (Number.isNaN(position) ? 0 : countAtMost(starts, position))),
    size: starts.length + 1,
  };
  const observed = labels.map((label, row) => label * weights[row]);
  const expected = weights.map((weight) => weight * baseRate);
  const terms = [...columns, runs].map((coded) => ({
    coded,
    totals: totalsByCode(coded, observed).sums,
    factors: new Float64Array(coded.size).fill(1),
  }));
  const prior = SMOOTHING * positive * meanOf(weights);
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const { coded, totals, factors } of terms) {
      const { sums } = totalsByCode(coded, expected);
      const steps = sums.map((sum, code) => (totals[code] + prior) / (sum + prior * factors[code]));
      for (let code = 0; code < steps.length; code++) factors[code] *= steps[code];
      for (let row = 0; row < expected.length; row++) expected[row] *= steps[coded.codes[row]];
    }
  }
  const { factors } = terms[columns.length];
  const mean = meanOf(Float64Array.from(runs.codes.filter(Boolean), (code) => factors[code]));
  return starts.map((from, run) => ({
    from,
    attention: Number(Math.max(LEAST_ATTENTION, factors[run + 1] / mean).toPrecision(3)),
  }));
}

function runStarts(positions: Float64Array, leastRows: number): number[] {
  const sorted = positions.filter((position) => !Number.isNaN(position)).sort();
  const starts: number[] = [];
  for (let first = 0; sorted.length - first >= leastRows; ) {
    const from = sorted[first];
    starts.push(from);
    const filled = sorted[first + Math.ceil(leastRows) - 1];
    first = countAtMost(sorted, Math.max(filled, from + RUN.depth * (from - sorted[0])));
  }
  return starts;
}

/** Each row's attention. */
export function attentionAt(bias: PositionBias, positions: Float64Array): Float64Array {
  const edges = bias.slice(1).map(({ from }) => from);
  return positions.map((position) => (Number.isNaN(position) ? 1 : bias[countAtMost(edges, position)].attention));
}

/** The same in a plan. */
export function attentionTerm(bias: PositionBias, position: Term): Term {
  const edges = bias.slice(1).map(({ from }) => from);
  const table = Object.fromEntries(bias.map(({ attention }, run) => [run, attention]));
  return call("mapping", call("bins", position, edges), options(table), 1);
}
