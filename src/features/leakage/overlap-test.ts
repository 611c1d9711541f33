// Whether two tables share rows, from nothing but how many rows and positive labels each has for each key.
//
// If they were separate draws from one population, then given a key's total, its rows would fall between the two as a
// binomial does, and its positives as a hypergeometric does. Shared rows make the tables agree more than that, in two ways:
// the squared deviations are too small, and the smaller table too seldom has more of something than the larger. Drift makes
// them agree less, so it is never taken for overlap. Evidence is −ln of the chance of so much agreement.

/** By key. */
interface Both {
  readonly trained: Float64Array;
  readonly given: Float64Array;
}

export interface KeyCounts extends Both {
  /** There if the labels are all 0 or 1. */
  readonly ones?: Both;
  /** There if they are other numbers, with their variance within each of the given table's keys. */
  readonly sums?: Both & { readonly variances: Float64Array };
}

/** The bounds are loose, so this is a chance of about one in 10,000. */
const ENOUGH = 8;
/** Past so many outcomes, a key's distribution is taken for a normal one. */
const MOST_OUTCOMES = 300;

/** How closely the keys agree, beside what chance would give. */
class Agreement {
  keys = 0;
  /** Of the squared standardized deviations, each of which has a mean of 1 by chance, and their variance by chance. */
  squares = 0;
  variance = 0;
  /** The keys of which the smaller table has more than the larger, and how many would by chance. */
  excesses = 0;
  expected = 0;

  get dispersion(): number {
    return this.keys > 0 ? this.squares / this.keys : 1;
  }

  /** Chernoff's bounds, for a gamma and for a Poisson variable. */
  get evidence(): number {
    const ratio = Math.max(this.dispersion, 0.01);
    const { keys, variance, excesses, expected } = this;
    const ofSquares = ratio < 1 ? ((keys * keys) / variance) * (ratio - 1 - Math.log(ratio)) : 0;
    const ofExcesses =
      excesses < expected ? expected - excesses + (excesses && excesses * Math.log(excesses / expected)) : 0;
    return Math.max(ofSquares, this.isContained ? ofExcesses : 0);
  }

  /** A few rows may have been mended. */
  get isContained(): boolean {
    return this.excesses <= 1 + 0.02 * this.expected;
  }

  /** One key's count in the smaller table. Its chances run from `low` to `high`, each `ratio` times the last. */
  add(count: number, { low, high, mean, variance, ratio, isExcess }: Distribution): void {
    let fourth = 3;
    let excess = 0;
    if (high - low <= MOST_OUTCOMES) {
      const logs = [0];
      for (let value = low; value < high; value++) logs.push(logs[value - low] + Math.log(ratio(value)));
      const most = Math.max(...logs);
      const weights = logs.map((log) => Math.exp(log - most));
      const meanOf = (of: (value: number) => number) =>
        weights.reduce((sum, weight, step) => sum + weight * of(low + step), 0) /
        weights.reduce((sum, weight) => sum + weight);
      [fourth, excess] = [
        meanOf((value) => (value - mean) ** 4) / variance ** 2,
        meanOf((value) => Number(isExcess(value))),
      ];
    }
    this.excesses += Number(isExcess(count));
    this.expected += excess;
    // Some deviations are the same whatever happens.
    if (!(fourth > 1 + 1e-9)) return;
    this.keys++;
    this.squares += (count - mean) ** 2 / variance;
    this.variance += fourth - 1;
  }
}

interface Distribution {
  readonly low: number;
  readonly high: number;
  readonly mean: number;
  readonly variance: number;
  ratio(value: number): number;
  isExcess(value: number): boolean;
}

const binomial = (rows: number, share: number): Distribution => ({
  low: 0,
  high: rows,
  mean: rows * share,
  variance: rows * share * (1 - share),
  ratio: (value) => ((rows - value) / (value + 1)) * (share / (1 - share)),
  isExcess: (value) => 2 * value > rows,
});

/** Of the ones among `drawn` of the rows. */
const hypergeometric = (rows: number, ones: number, drawn: number): Distribution => ({
  low: Math.max(0, drawn - (rows - ones)),
  high: Math.min(ones, drawn),
  mean: (drawn * ones) / rows,
  variance: (drawn * (rows - drawn) * ones * (rows - ones)) / (rows * rows * (rows - 1)),
  ratio: (value) => ((ones - value) * (drawn - value)) / ((value + 1) * (rows - ones - drawn + value + 1)),
  isExcess: (value) => 2 * value > ones || 2 * (drawn - value) > rows - ones,
});

const sumOf = (values: Float64Array): number => values.reduce((sum, value) => sum + value, 0);

/** `tests` is how many keys the plan tries, each of which is another chance to be wrong. */
export function isOverlap(counts: KeyCounts, tests: number): boolean {
  const trained = sumOf(counts.trained);
  const given = sumOf(counts.given);
  if (trained === 0 || given === 0) return false;
  const inner = given <= trained ? "given" : "trained";
  const smaller = Math.min(trained, given);
  const larger = Math.max(trained, given);
  const ofRows = new Agreement();
  const ofLabels = new Agreement();
  const { ones } = counts;
  const rate = ones ? sumOf(ones.trained) / trained : 0;
  // Against labels that are drawn at the training table's rate, for the keys that each table has once.
  let ofSingles = 0;
  for (let key = 0; key < counts.trained.length; key++) {
    const drawn = counts[inner][key];
    const rows = counts.trained[key] + counts.given[key];
    if (rows > 0) ofRows.add(drawn, binomial(rows, smaller / (smaller + larger)));
    const positives = ones ? ones.trained[key] + ones.given[key] : 0;
    if (!ones || drawn === 0 || drawn === rows) continue;
    if (positives > 0 && positives < rows) ofLabels.add(ones[inner][key], hypergeometric(rows, positives, drawn));
    else if (rows === 2) ofSingles -= Math.log(positives > 0 ? rate : 1 - rate);
  }
  const labels = ones ? ofLabels : counts.sums && agreementOfMeans(counts, counts.sums);
  const isContained = ofRows.isContained && (labels?.isContained ?? true);
  // A few rows with known keys are what any request looks like.
  const isLarge = (smaller >= 100 && smaller >= larger / 10) || ofSingles > 3 * ENOUGH;
  // Tables of like size may share most rows with neither within the other, unless their labels say otherwise.
  const isMostlyShared = (labels?.isContained ?? true) && smaller >= larger / 2 && ofRows.dispersion < 0.6;
  const byRows =
    (isContained || isMostlyShared) && isLarge && !isLaidOut(counts, ofRows, given / trained) ? ofRows.evidence : 0;
  // Labels agree for other causes too, such as one click in each list. Shared rows would also make the keys' counts agree.
  const isStrong = labels && (isContained || Math.max(labels.dispersion, ofRows.dispersion) < 0.9);
  const byLabels = isStrong && !(ones && isBalanced(counts.trained, ones.trained, rate)) ? labels.evidence : 0;
  return Math.max(byRows + byLabels, isContained ? ofWholeKeys(counts) : 0) > ENOUGH + Math.log(tests);
}

/**
 * For labels of any distribution. A key's (mean − mean)² / (1/n + 1/m) and its variance estimate the same, so their
 * differences have a mean of 0, and are measured against their own spread.
 */
function agreementOfMeans(
  { trained, given }: Both,
  sums: Required<KeyCounts>["sums"],
): Pick<Agreement, "dispersion" | "evidence" | "isContained"> {
  let between = 0;
  let within = 0;
  let squares = 0;
  let alike = 0;
  let differing = 0;
  for (let key = 0; key < trained.length; key++) {
    const n = trained[key];
    const m = given[key];
    if (n === 0 || m === 0) continue;
    const gap = sums.trained[key] / n - sums.given[key] / m;
    // Where one table is within the other, a key with as many rows in both has the same rows.
    if (n === m && Math.abs(gap) > 1e-9 * Math.abs(sums.given[key] / m)) differing++;
    else if (n === m) alike++;
    if (m < 2) continue;
    const own = (gap * gap) / (1 / n + 1 / m);
    between += own;
    within += sums.variances[key];
    squares += (own - sums.variances[key]) ** 2;
  }
  const score = (within - between) / Math.sqrt(squares) || 0;
  const dispersion = between / within || 0;
  // Beside a table within it, the larger's means differ too, but by less than chance would make them.
  const isContained = differing <= 1 + 0.02 * alike && !(dispersion > 1 && within > 0);
  return { dispersion, evidence: score > 0 ? score ** 2 / 2 : 0, isContained };
}

/** A filter on the key leaves each that it keeps with all its rows. Two draws of n each agree at most 1 / √(πn) of the time. */
function ofWholeKeys({ trained, given }: KeyCounts): number {
  const isWhole = given.every((rows, key) => rows === 0 || rows === trained[key]);
  const sizes = given.filter((rows) => rows > 1);
  // Equal sizes are a design, such as ten candidates for each user.
  return isWhole && new Set(sizes).size > 2 ? sumOf(sizes.map((rows) => Math.log(Math.PI * rows) / 2)) : 0;
}

/**
 * Whether the given table has the same number of rows for each key, or the same share of each key's, as a grid of
 * candidates, a week of daily rows and a split within each user have. A random share f of the training rows would have a dispersion of (1 − f) / (1 + f).
 */
function isLaidOut({ trained, given }: KeyCounts, { dispersion }: Agreement, share: number): boolean {
  const repeats = trained.reduce((sum, rows) => sum + ((rows * (rows - 1)) / 2) * share * share, 0);
  const first = given.find(Boolean);
  const isGrid = repeats >= 10 && given.every((rows) => rows === 0 || rows === first);
  return isGrid || dispersion < (0.5 * (1 - share)) / (1 + share) - 0.02;
}

/** Whether each key has about the same share of positives by design, as with sampled negatives. Any two such tables agree. */
function isBalanced(rows: Float64Array, ones: Float64Array, rate: number): boolean {
  let squares = 0;
  let keys = 0;
  for (let key = 0; key < rows.length; key++) {
    if (rows[key] < 2) continue;
    squares += (ones[key] - rows[key] * rate) ** 2 / (rows[key] * rate * (1 - rate));
    keys++;
  }
  return squares < keys / 2;
}
