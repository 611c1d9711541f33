// Leaf-wise growth: always split the leaf that gains most. Only the smaller child's rows are ever read.

import { range } from "../../../base/grouping.ts";
import { nextSeed, type Random, shuffle } from "../../../base/random.ts";
import type { Workspace } from "../../../compute/workspace.ts";
import type { BinnedRows } from "./binned.ts";
import { RowOrder } from "./row-order.ts";
import { type NodeSplit, Splitter, type Sums } from "./splitter.ts";
import type { Tree } from "./trees.ts";

interface Growth {
  readonly learningRate: number;
  readonly leaves: number;
  readonly leafRows: number;
  readonly penalty: number;
  readonly rowShare: number;
  readonly columnShare: number;
}

interface Leaf {
  readonly node: Tree;
  readonly rows: Int32Array;
  /** Rows that were not drawn, and validation rows. They follow the splits, and so get their scores, but shape none. */
  readonly riders: Int32Array;
  readonly histogram: Uint8Array;
  readonly split?: NodeSplit;
}

/** Gives the function that fits a tree to the gradients of the first `trainingRows` rows, and adds it to all rows' scores. */
export function treeGrower(
  workspace: Workspace,
  binned: BinnedRows,
  { trainingRows, gradients, scores }: { trainingRows: number; gradients: Float32Array; scores: Float32Array },
  { learningRate, leaves: mostLeaves, leafRows, penalty, rowShare, columnShare }: Growth,
): (random: Random) => Tree {
  const order = new RowOrder(workspace, binned.height);
  const features = range(binned.features.length);
  const drawn = Math.ceil(columnShare * features.length);
  const splitter = new Splitter(workspace, binned, gradients, trainingRows, drawn);

  const leafOf = (sums: Sums, rows: Int32Array, riders: Int32Array, histogram: Uint8Array): Leaf => ({
    node: { value: (-learningRate * sums.g) / (sums.h + penalty), rows: rows.length },
    rows,
    riders,
    histogram,
    split: rows.length >= 2 * leafRows ? splitter.bestSplit(histogram, penalty, leafRows) : undefined,
  });

  function divide(parent: Leaf, { feature, gain, set, left, right }: NodeSplit): Leaf[] {
    const bins = binned.ofFeature(feature);
    const rows = order.divide(parent.rows, bins, set);
    const riders = order.divide(parent.riders, bins, set);
    const smaller = Number(rows[1].length < rows[0].length);
    const histograms = [parent.histogram, parent.histogram].with(
      smaller,
      splitter.histogram(rows[smaller], parent.histogram),
    );
    const children = [left, right].map((sums, side) => leafOf(sums, rows[side], riders[side], histograms[side]));
    parent.node.branch = { feature, gain, set, left: children[0].node, right: children[1].node };
    return children;
  }

  return (random) => {
    splitter.start(shuffle(features, random).subarray(0, drawn));
    const [rows, riders] = order.draw(trainingRows, rowShare, nextSeed(random));
    // A tree that finds no split adds nothing.
    const root = leafOf({ g: 0, h: 1 }, rows, riders, splitter.histogram(rows));
    const leaves = [root];
    while (leaves.length < mostLeaves) {
      const best = leaves.reduce((most, leaf) => ((leaf.split?.gain ?? 0) > (most.split?.gain ?? 0) ? leaf : most));
      if (!best.split) break;
      leaves.splice(leaves.indexOf(best), 1, ...divide(best, best.split));
    }
    for (const leaf of leaves)
      for (const run of [leaf.rows, leaf.riders]) order.addToScores(run, leaf.node.value, scores);
    return root.node;
  };
}
