// How far a distribution is from a reference, by the population stability index: PSI = Σ (p − q) ln(p / q).

export const DRIFT_LEVELS = ["large", "moderate", "unsure", "small"] as const;

export interface Drift {
  readonly name: string;
  readonly psi: number;
  /** By the usual thresholds of 0.1 and 0.25. It is "unsure" if so few rows could give such an index by chance. */
  readonly level: (typeof DRIFT_LEVELS)[number];
  /** Each bin's share of the rows. Those that are empty on both sides are left out. */
  readonly bins: readonly { readonly label: string; readonly reference: number; readonly current: number }[];
}

const MODERATE = 0.1;
const LARGE = 0.25;
/** Added to every count, which keeps the index of an empty bin finite. */
const PRIOR = 0.5;
/** The normal quantile of 99.9%. Many columns are judged at once, so a false alarm must be rare in each. */
const Z = 3.09;

const sumOf = (numbers: readonly number[]): number => numbers.reduce((sum, number) => sum + number, 0);

/** The counts are of the same bins, and neither side is empty. */
export function driftOf(
  name: string,
  labels: readonly string[],
  reference: readonly number[],
  current: readonly number[],
): Drift {
  const used = [...labels.keys()].filter((bin) => reference[bin] + current[bin] > 0);
  const [n, m] = [reference, current].map(sumOf);
  const terms = used.map((bin) => {
    const p = (current[bin] + PRIOR) / (m + PRIOR * used.length);
    const q = (reference[bin] + PRIOR) / (n + PRIOR * used.length);
    return (p - q) * Math.log(p / q);
  });
  const psi = sumOf(terms);
  // Without drift, PSI / (1/n + 1/m) follows χ² with a degree of freedom for each bin but one.
  const byChance = () => (1 / n + 1 / m) * chiSquaredQuantile(used.length - 1);
  return {
    name,
    psi,
    level: psi < MODERATE ? "small" : psi <= byChance() ? "unsure" : psi < LARGE ? "moderate" : "large",
    bins: used.map((bin) => ({ label: labels[bin], reference: reference[bin] / n, current: current[bin] / m })),
  };
}

/** By Wilson and Hilferty's cube. */
function chiSquaredQuantile(freedom: number): number {
  const variance = 2 / (9 * freedom);
  return freedom * (1 - variance + Z * Math.sqrt(variance)) ** 3;
}

export const hasDrifted = ({ level }: Drift): boolean => level === "large" || level === "moderate";

/** For sorting: the surest and largest first. */
export const byDrift = (a: Drift, b: Drift): number =>
  DRIFT_LEVELS.indexOf(a.level) - DRIFT_LEVELS.indexOf(b.level) || b.psi - a.psi;
