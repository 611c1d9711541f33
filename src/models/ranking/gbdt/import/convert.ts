// Another library's trees as ours. Ours split on bins, of which a feature has 256. So a field whose splits need more
// becomes several features, and each split takes the one that has its threshold or tells its categories apart.

import { groupBy, range } from "../../../../base/grouping.ts";
import type { Field } from "../../examples.ts";
import type { Feature } from "../features.ts";
import { type Forest, packTrees, type Tree } from "../trees.ts";
import { type ForeignModel, type ForeignSplit, type ForeignTree, ZERO } from "./model.ts";

type NumberSplit = Extract<ForeignSplit, { threshold: number }>;
type CodeSplit = Extract<ForeignSplit, { codes: unknown }>;

/** A feature, and for each of its splits whether each bin from 1 goes left. */
interface Binning {
  readonly feature: Feature;
  readonly sides: readonly (readonly [ForeignSplit, readonly boolean[]])[];
}

/** Bin 0 is for what is missing, and n edges make n + 1 more. */
const MOST_EDGES = 254;

const float = new Float32Array(1);
const bits = new Int32Array(float.buffer);

/** The 32-bit float before another. */
export function floatBelow(value: number): number {
  if (!(value > Number.NEGATIVE_INFINITY)) return value;
  float[0] = value || -0;
  bits[0] += value > 0 ? -1 : 1;
  return float[0];
}

/** No 32-bit value lies between this and the double. */
const floatAtMost = (value: number): number =>
  Math.fround(value) > value ? floatBelow(Math.fround(value)) : Math.fround(value);

const ascending = (values: readonly number[]): number[] => [...new Set(values)].sort((a, b) => a - b);
const places = (count: number): number[] => Array.from(range(count));

function binNumbers(field: number, splits: readonly NumberSplit[], isDouble = false): Binning[] {
  const edgeOf = (threshold: number) => (isDouble ? threshold : floatAtMost(threshold));
  const zero = splits.some(({ zeroIsMissing }) => zeroIsMissing) ? ZERO : [];
  const numbers = new Map(ascending(splits.map(({ threshold }) => threshold)).map((one, place) => [one, place]));
  const runOf = ({ threshold }: NumberSplit) =>
    Math.floor((numbers.get(threshold) as number) / (MOST_EDGES - zero.length));
  return [...groupBy(splits, runOf).values()].map((own) => {
    const edges = ascending([...zero, ...own.map(({ threshold }) => threshold)].map(edgeOf)).filter(Number.isFinite);
    // A bin's values all go the way of its highest.
    const highest = [...edges, Number.POSITIVE_INFINITY];
    const goesLeft = ({ threshold, zeroIsMissing, missingGoesLeft }: NumberSplit, value: number) =>
      zeroIsMissing && value > ZERO[0] && value <= ZERO[1] ? missingGoesLeft : value <= threshold;
    return {
      feature: isDouble ? { field, thresholds: edges, edges: places(edges.length) } : { field, edges },
      sides: own.map((split) => [split, highest.map((value) => goesLeft(split, value))]),
    };
  });
}

/** Codes share a bin as long as no split of the feature parts them. */
function binCodes(field: number, splits: readonly CodeSplit[]): Binning[] {
  const runs = [{ splits: [] as CodeSplit[], codes: [] as (readonly number[])[] }];
  for (const split of splits) {
    const last = runs[runs.length - 1];
    const unmet = new Set(split.codes);
    const parted = last.codes.flatMap((own) => [...groupBy(own, (code) => unmet.delete(code)).values()]);
    const codes = unmet.size > 0 ? [...parted, [...unmet]] : parted;
    if (codes.length > MOST_EDGES) runs.push({ splits: [split], codes: [split.codes] });
    else {
      last.splits.push(split);
      last.codes = codes;
    }
  }
  return runs.map(({ splits: own, codes }) => ({
    feature: { field, codes, edges: places(codes.length) },
    sides: own.map((split) => {
      const named = new Set(split.codes);
      return [split, [!split.codesGoLeft, ...codes.map(([code]) => named.has(code) === split.codesGoLeft)]];
    }),
  }));
}

/** A pruned tree keeps nodes that nothing leads to. Parents come before their children. */
function reachedIn(tree: ForeignTree): number[] {
  const reached = [0];
  for (const node of reached) {
    const { branch } = tree[node];
    if (branch) reached.push(branch.left, branch.right);
  }
  return reached;
}

const splitsIn = ({ trees }: ForeignModel): ForeignSplit[] =>
  trees.flatMap((tree) => reachedIn(tree).flatMap((node) => tree[node].branch?.split ?? []));

/** `fieldOf` has the field of each of the model's features. All are numbers. */
export function toForest(model: ForeignModel, fields: readonly Field[], fieldOf: readonly number[]): Forest {
  const binnings = [...groupBy(splitsIn(model), ({ feature }) => fieldOf[feature])].flatMap(([field, splits]) => [
    ...binNumbers(
      field,
      splits.filter((split) => "threshold" in split),
      fields[field].isDouble,
    ),
    ...binCodes(
      field,
      splits.filter((split) => "codes" in split),
    ).filter(({ sides }) => sides.length > 0),
  ]);
  const binned = new Map<ForeignSplit, { feature: number; set: Int32Array }>();
  for (const [feature, { sides }] of binnings.entries())
    for (const [split, lefts] of sides) {
      const set = new Int32Array(8);
      for (const [bin, isLeft] of [split.missingGoesLeft, ...lefts].entries()) set[bin >> 5] |= Number(isLeft) << bin;
      binned.set(split, { feature, set });
    }

  const trees = model.trees.map((tree) => {
    const made: Tree[] = [];
    for (const node of reachedIn(tree).reverse()) {
      const { value, cover, branch } = tree[node];
      const bins = branch && binned.get(branch.split);
      if (!bins) made[node] = { value, rows: cover };
      else {
        const [left, right] = [made[branch.left], made[branch.right]];
        const gain = Math.max(0, branch.gain) || 0;
        made[node] = { value: 0, rows: left.rows + right.rows, branch: { ...bins, gain, left, right } };
      }
    }
    return made[0];
  });
  return {
    fields,
    features: binnings.map(({ feature }) => feature),
    start: Float32Array.of(model.start),
    ...packTrees(trees, model.isDouble ? Float64Array : Float32Array),
  };
}
