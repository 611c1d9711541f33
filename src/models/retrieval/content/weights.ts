// How much each content feature counts. Two rows are as alike as Σ over the columns of the column's share × their cosine in it.

import { range } from "../../../base/grouping.ts";
import { seededRandom } from "../../../base/random.ts";
import { columnSums, rescale, rowsIn, type Sparse } from "../../../compute/sparse.ts";
import { type ContentFeatures, widthOf } from "../../../embed/content-features.ts";
import { idfOf } from "../../../embed/terms.ts";

interface TermWeighting {
  /** A term weighs (1 + ln count) × idf^rarity. */
  readonly rarity: number;
  /** 1 brings each row to a length of 1 in each column. With less, a row with more to say counts for more. */
  readonly evenness: number;
}

export const USUAL_WEIGHTING: TermWeighting = { rarity: 1.5, evenness: 1 };
/** Without a term's rarity, a user is weighed alike by themselves and in a table. */
export const USER_WEIGHTING: TermWeighting = { rarity: 0, evenness: 1 };

const termColumnsIn = ({ termColumns }: ContentFeatures): number => (termColumns.at(-1) ?? -1) + 1;
const columnsIn = (features: ContentFeatures): number => termColumnsIn(features) + features.sizes.length;

/** The column of each place in a row's vectors. */
const vectorColumns = (features: ContentFeatures): number[] =>
  [...features.sizes].flatMap((size, column) => new Array<number>(size).fill(termColumnsIn(features) + column));

export const raritiesOf = (features: ContentFeatures, { rarity }: TermWeighting): Float64Array =>
  columnSums(features, features.termColumns.length, 0).map((count) => idfOf(count, rowsIn(features)) ** rarity);

/** The same content features with new values, whose dot products are the similarity. By default the columns have equal shares. */
export function weighFeatures(
  features: ContentFeatures,
  weighting: TermWeighting,
  shares?: Float32Array,
  rarities = raritiesOf(features, weighting),
): ContentFeatures {
  const { termColumns } = features;
  const { evenness } = weighting;
  const rows = rowsIn(features);
  const columns = columnsIn(features);
  const roots = Float64Array.from(range(columns), (column) => Math.sqrt(shares?.[column] ?? 1 / columns));
  const squares = new Float32Array(rows * columns);
  const terms = rescale({ ...features, values: features.values.slice() }, (count, row, term) => {
    const weight = (1 + Math.log(count)) * rarities[term];
    squares[row * columns + termColumns[term]] += weight * weight;
    return weight;
  });
  const [sums, filled] = [0, 1].map(() => new Float64Array(columns));
  for (let at = 0; at < squares.length; at++) {
    sums[at % columns] += Math.sqrt(squares[at]);
    filled[at % columns] += Number(squares[at] > 0);
  }
  const scales = squares.map((square, at) => {
    const column = at % columns;
    const usual = sums[at % columns] / filled[at % columns];
    return square && roots[column] / usual / (Math.sqrt(square) / usual) ** evenness;
  });
  rescale(terms, (weight, row, term) => weight * scales[row * columns + termColumns[term]]);
  const places = vectorColumns(features);
  const vectors = features.vectors.map((value, at) => value * roots[places[at % places.length]]);
  return { ...features, ...terms, vectors };
}

const PAIRS = 20_000;
/** No column gets less than this part of the best one's share: a small log cannot show that it is useless. */
const LEAST_PART = 0.02;

/**
 * Each column's share, by how much more alike it makes two rows of one group, such as two items of one user, than two
 * at random: the gap between the mean cosines, over the variance of those at random. The shares sum to 1.
 */
export function columnShares(
  features: ContentFeatures,
  { offsets, indices }: Pick<Sparse, "offsets" | "indices">,
): Float32Array {
  const columns = columnsIn(features);
  const cosines = cosinesOf(weighFeatures(features, USUAL_WEIGHTING, new Float32Array(columns).fill(1)));
  const groups = range(offsets.length - 1).filter((group) => offsets[group + 1] - offsets[group] > 1);
  const random = seededRandom(0);
  const below = (limit: number) => Math.floor(random() * limit);
  const [gaps, sums, squares] = [0, 1, 2].map(() => new Float64Array(columns));
  const pairs = columns > 1 && groups.length > 0 ? Math.min(PAIRS, 20 * indices.length) : 0;
  for (let pair = 0; pair < pairs; pair++) {
    const group = groups[below(groups.length)];
    const start = offsets[group];
    const size = offsets[group + 1] - offsets[group];
    const first = below(size);
    const [one, partner] = [first, (first + 1 + below(size - 1)) % size].map((member) => indices[start + member]);
    const stranger = indices[below(indices.length)];
    if (stranger === one) continue;
    for (const [column, cosine] of cosines(one, partner).entries()) gaps[column] += cosine / pairs;
    for (const [column, cosine] of cosines(one, stranger).entries()) {
      gaps[column] -= cosine / pairs;
      sums[column] += cosine / pairs;
      squares[column] += cosine ** 2 / pairs;
    }
  }
  const merits = gaps.map((gap, column) => Math.max(gap, 0) / (squares[column] - sums[column] ** 2 + 1e-3));
  const least = LEAST_PART * Math.max(0, ...merits) || 1;
  const total = merits.reduce((sum, merit) => sum + Math.max(merit, least), 0);
  return Float32Array.from(merits, (merit) => Math.max(merit, least) / total);
}

/** Gives the function from two rows to their dot product in each column, valid until the next call. */
function cosinesOf(features: ContentFeatures): (one: number, other: number) => Float64Array {
  const { offsets, indices, values, termColumns, vectors } = features;
  const places = vectorColumns(features);
  const width = widthOf(features);
  const sums = new Float64Array(columnsIn(features));
  return (one, other) => {
    sums.fill(0);
    for (let a = offsets[one], b = offsets[other]; a < offsets[one + 1] && b < offsets[other + 1]; ) {
      if (indices[a] === indices[b]) sums[termColumns[indices[a]]] += values[a] * values[b];
      if (indices[a] <= indices[b]) a++;
      else b++;
    }
    for (let at = 0; at < width; at++) sums[places[at]] += vectors[one * width + at] * vectors[other * width + at];
    return sums;
  };
}
