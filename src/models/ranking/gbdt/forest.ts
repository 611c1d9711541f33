// Trees as arrays, and scoring with them.

import { Workspace } from "../../../compute/workspace.ts";
import type { RowScorer } from "../../model.ts";
import type { Field, Inputs } from "../examples.ts";
import { BinnedRows } from "./binned.ts";
import type { Feature } from "./features.ts";

export interface Tree {
  readonly value: number;
  readonly rows: number;
  branch?: { feature: number; gain: number; set: Int32Array; left: Tree; right: Tree };
}

export type Forest = {
  fields: readonly Field[];
  features: readonly Feature[];
  /** The score before any tree. */
  start: Float32Array;
  roots: Int32Array;
  /** For each node: its feature, its left child (0 for a leaf; the right one is next), and 256 bits for the bins that go left. */
  nodes: Int32Array;
  /** A leaf's value, or the mean of those that a branch's training rows reached. */
  values: Float32Array;
  gains: Float32Array;
};

const NODE_WORDS = 10;
const CHUNK_ROWS = 1024;

export function packTrees(trees: readonly Tree[]): Pick<Forest, "roots" | "nodes" | "values" | "gains"> {
  const all: Tree[] = [];
  const lefts: number[] = [];
  const roots = Int32Array.from(trees, (tree) => {
    const root = all.push(tree) - 1;
    for (let node = root; node < all.length; node++) {
      const { branch } = all[node];
      lefts[node] = branch ? all.push(branch.left, branch.right) - 2 : 0;
    }
    return root;
  });
  const nodes = new Int32Array(all.length * NODE_WORDS);
  const values = Float32Array.from(all, ({ value }) => value);
  for (let node = all.length - 1; node >= 0; node--) {
    const { branch, rows } = all[node];
    if (!branch) continue;
    nodes.set([branch.feature, lefts[node], ...branch.set], node * NODE_WORDS);
    values[node] = (values[lefts[node]] * branch.left.rows + values[lefts[node] + 1] * branch.right.rows) / rows;
  }
  return { roots, nodes, values, gains: Float32Array.from(all, ({ branch }) => branch?.gain ?? 0) };
}

/** Undefined for a leaf. */
export function branchAt(
  { nodes }: Forest,
  node: number,
): { feature: number; left: number; goesLeft(bin: number): boolean } | undefined {
  const at = node * NODE_WORDS;
  const goesLeft = (bin: number) => ((nodes[at + 2 + (bin >> 5)] >>> bin) & 1) === 1;
  return nodes[at + 1] === 0 ? undefined : { feature: nodes[at], left: nodes[at + 1], goesLeft };
}

const MOST_SPLITS = 255;

/** Each tree as the splits that grow it, level by level, in the form that kernels/trees/forest.ts describes. */
function splitsOf({ roots, nodes }: Forest): [ends: Int32Array, splits: Int32Array, places: Int32Array] {
  const splits: number[] = [];
  const places: number[] = [];
  const ends = roots.map((root) => {
    const leaves = [root];
    const waiting = [0];
    for (let turn = 0; turn < waiting.length && leaves.length <= MOST_SPLITS; turn++) {
      const leaf = waiting[turn];
      const at = leaves[leaf] * NODE_WORDS;
      const left = nodes[at + 1];
      if (left === 0) continue;
      const range = rangeOf(nodes, at + 2, at + NODE_WORDS);
      splits.push(leaves[leaf], leaf, range[0], range[1]);
      leaves[leaf] = left;
      waiting.push(leaf, leaves.push(left + 1) - 1);
    }
    places.push(...leaves);
    return splits.length / 4;
  });
  return [ends, Int32Array.from(splits), Int32Array.from(places)];
}

/** The first and last bins of the set in these words, or -1 unless it has all those between. */
function rangeOf(words: Int32Array, from: number, to: number): [number, number] {
  // The bins whose lower neighbour is on the other side.
  const edges: number[] = [];
  for (let word = from, carry = 0; word <= to; word++) {
    const own = word < to ? words[word] : 0;
    for (let bits = own ^ ((own << 1) | carry); bits !== 0; bits &= bits - 1)
      edges.push(32 * (word - from) + 31 - Math.clz32(bits & -bits));
    carry = own >>> 31;
  }
  return edges.length === 2 ? [edges[0], edges[1] - 1] : [-1, -1];
}

export function loadForest(forest: Forest): Required<RowScorer> {
  const { fields, features, start, roots } = forest;
  const workspace = new Workspace();
  const binned = new BinnedRows(workspace, fields, features, CHUNK_ROWS);
  const [ends, splits, places] = splitsOf(forest).map((array) => workspace.copy(array));
  const nodes = workspace.copy(forest.nodes);
  const values = workspace.copy(forest.values);
  const leaves = workspace.allocate(Uint8Array, CHUNK_ROWS);
  const sums = workspace.allocate(Float32Array, CHUNK_ROWS);
  function eachChunk(inputs: Inputs, visit: (first: number, rows: number) => void): void {
    for (let first = 0; first < inputs.length; first += CHUNK_ROWS) {
      const rows = Math.min(CHUNK_ROWS, inputs.length - first);
      binned.fill(0, inputs, first, first + rows);
      visit(first, rows);
    }
  }

  /** Each step down a tree moves the expected value, and the move is put down to the feature that chose the step. */
  function contributionsOf(row: number): Float64Array {
    const parts = new Float64Array(fields.length + 1).fill(start[0], fields.length);
    for (let node of roots) {
      parts[fields.length] += values[node];
      for (let branch = branchAt(forest, node); branch; branch = branchAt(forest, node)) {
        const child = branch.left + Number(!branch.goesLeft(binned.byRow[row * binned.width + branch.feature]));
        parts[features[branch.feature].field] += values[child] - values[node];
        node = child;
      }
    }
    return parts;
  }

  return {
    score(inputs) {
      const scores = new Float32Array(inputs.length);
      eachChunk(inputs, (first, rows) => {
        sums.fill(start[0], 0, rows);
        const trees = roots.length;
        const bins = binned.ofFeature(0);
        workspace.run(
          "scoreForest",
          trees,
          trees || 1,
          rows,
          bins,
          CHUNK_ROWS,
          ends,
          splits,
          places,
          nodes,
          values,
          leaves,
          sums,
        );
        scores.set(sums.subarray(0, rows), first);
      });
      return scores;
    },
    importances: shareOfGains(forest),
    contributions(inputs) {
      const all: Float64Array[] = [];
      eachChunk(inputs, (_, rows) => all.push(...Array.from({ length: rows }, (_, row) => contributionsOf(row))));
      return all;
    },
  };
}

function shareOfGains({ fields, features, nodes, gains }: Forest): number[] {
  const total = gains.reduce((sum, gain) => sum + gain, 0);
  const shares = fields.map(() => 0);
  for (let node = 0; node < gains.length; node++)
    if (gains[node] > 0) shares[features[nodes[node * NODE_WORDS]].field] += gains[node] / total;
  return shares;
}
