// Finds the combinations of keys that explain what the columns cannot explain one at a time.

import { meanOf } from "../../metrics/classification.ts";
import { type Coded, codePairs, gainOf, totalsByCode } from "./evidence.ts";

export interface Crossable extends Coded {
  /** The columns that it combines. */
  readonly names: readonly string[];
}

const MOST_CROSSES = 16;
const MOST_PARTS = 3;
/** Only the keys that say most are tried, since pairs grow as their square. */
const MOST_KEYS = 24;
/** Hundreds are tried, so a gain must be this many standard errors, and this share of the label's variance. */
const LEAST_CERTAINTY = 4;
const LEAST_SHARE = 5e-4;

/** The keys, from the one that says most about the label by itself. */
export function byStrength<Key extends Coded>(keys: readonly Key[], labels: Float64Array): Key[] {
  const baseRate = meanOf(labels);
  const centred = labels.map((label) => label - baseRate);
  const strengths = new Map(keys.map((key) => [key, gainOf(key, centred).explained]));
  return keys.toSorted((a, b) => (strengths.get(b) ?? 0) - (strengths.get(a) ?? 0));
}

/** Greedy: takes the best cross, fits the residuals to it, and adds its extensions by one key to the candidates. */
export function findCrosses(
  allKeys: readonly Crossable[],
  numbers: readonly Coded[],
  labels: Float64Array,
): string[][] {
  const keys = byStrength(allKeys, labels).slice(0, MOST_KEYS);
  const residuals = additiveResiduals([...allKeys, ...numbers], labels);
  const least = LEAST_SHARE * labels.length * meanOf(labels) * (1 - meanOf(labels));
  const tried = new Set<string>();
  // A gain seldom grows as others are taken, so only the leader's is worked out again.
  const queue: { parts: [Crossable, Crossable]; explained: number }[] = [];
  const combine = ([first, second]: [Crossable, Crossable]) => {
    const cross = { ...codePairs(first, second), names: [...first.names, ...second.names] };
    const gain = gainOf(cross, residuals);
    const pays =
      gain.certainty >= LEAST_CERTAINTY &&
      gain.explained >= least &&
      cross.size > 1.05 * Math.max(first.size, second.size);
    return { cross, ...gain, pays };
  };
  const extend = (base: Crossable) => {
    for (const key of keys.filter(({ names }) => !base.names.includes(names[0]))) {
      const identity = JSON.stringify([...base.names, ...key.names].sort());
      if (tried.size === tried.add(identity).size) continue;
      const { pays, explained } = combine([base, key]);
      if (pays) queue.push({ parts: [base, key], explained });
    }
  };

  keys.forEach(extend);
  const found: string[][] = [];
  while (found.length < MOST_CROSSES && queue.length > 0) {
    queue.sort((a, b) => a.explained - b.explained);
    const [{ parts }] = queue.splice(-1);
    const { cross, pays, explained, fitted } = combine(parts);
    if (!pays) continue;
    if (explained < (queue.at(-1)?.explained ?? 0)) {
      queue.push({ parts, explained });
      continue;
    }
    found.push(cross.names);
    for (let row = 0; row < residuals.length; row++) residuals[row] -= fitted[row];
    if (cross.names.length < MOST_PARTS) extend(cross);
  }
  return found;
}

const SWEEPS = 4;
const SMOOTHING = 10;

/** What is left of the labels by a sum of one smoothed effect for each column, fitted a column at a time. */
function additiveResiduals(columns: readonly Coded[], labels: Float64Array): Float64Array {
  const baseRate = meanOf(labels);
  const residuals = labels.map((label) => label - baseRate);
  const effects = columns.map(({ size }) => new Float64Array(size));
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const [place, column] of columns.entries()) {
      const { sums, counts } = totalsByCode(column, residuals);
      const steps = sums.map((sum, code) => (sum - SMOOTHING * effects[place][code]) / (counts[code] + SMOOTHING));
      for (let code = 0; code < steps.length; code++) effects[place][code] += steps[code];
      for (let row = 0; row < residuals.length; row++) residuals[row] -= steps[column.codes[row]];
    }
  }
  return residuals;
}
