// Scoring with trees.

import { lazy } from "../../../base/lazy.ts";
import { Workspace } from "../../../compute/workspace.ts";
import type { RowScorer } from "../../model.ts";
import type { Inputs } from "../examples.ts";
import { BinnedRows } from "./binned.ts";
import { treeShap } from "./shap.ts";
import { type Forest, featureAt, NODE_WORDS } from "./trees.ts";

const CHUNK_ROWS = 1024;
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
  const leaves = workspace.allocate(Uint8Array, CHUNK_ROWS);
  const isDouble = forest.values instanceof Float64Array;
  const [values, sums] = [forest.values.length, CHUNK_ROWS].map((length) =>
    isDouble ? workspace.allocate(Float64Array, length) : workspace.allocate(Float32Array, length),
  );
  values.set(forest.values);
  const shapOf = lazy(() => treeShap(forest));
  function eachChunk(inputs: Inputs, visit: (first: number, rows: number) => void): void {
    for (let first = 0; first < inputs.length; first += CHUNK_ROWS) {
      const rows = Math.min(CHUNK_ROWS, inputs.length - first);
      binned.fill(0, inputs, first, first + rows);
      visit(first, rows);
    }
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
          Number(isDouble),
        );
        scores.set(sums.subarray(0, rows), first);
      });
      return scores;
    },
    importances: shareOfGains(forest),
    contributions(inputs) {
      const all: Float64Array[] = [];
      eachChunk(inputs, (_, rows) => {
        for (let row = 0; row < rows; row++) all.push(shapOf()(binned.byRow.subarray(row * binned.width)));
      });
      return all;
    },
  };
}

function shareOfGains({ fields, features, nodes, gains }: Forest): number[] {
  const total = gains.reduce((sum, gain) => sum + gain, 0);
  const shares = fields.map(() => 0);
  for (let node = 0; node < gains.length; node++)
    if (gains[node] > 0) shares[features[featureAt(nodes, node)].field] += gains[node] / total;
  return shares;
}
