// Trees as arrays.

import type { Field } from "../examples.ts";
import type { Feature } from "./features.ts";

export interface Tree {
  /** Of a leaf. */
  readonly value: number;
  /** How many training rows reached it, or what they weighed. */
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
  /** A leaf's value, or the mean of those that a branch's training rows reached. Scores are added up in the same precision. */
  values: Float32Array | Float64Array;
  gains: Float32Array;
  /** Each node's `rows`. A forest of format 3 has none. */
  covers?: Float32Array;
};

export const NODE_WORDS = 10;

export const featureAt = (nodes: Int32Array, node: number): number => nodes[node * NODE_WORDS];
export const leftOf = (nodes: Int32Array, node: number): number => nodes[node * NODE_WORDS + 1];
export const sendsLeft = (nodes: Int32Array, node: number, bin: number): boolean =>
  ((nodes[node * NODE_WORDS + 2 + (bin >> 5)] >>> bin) & 1) === 1;

export function packTrees(
  trees: readonly Tree[],
  Values: Float32ArrayConstructor | Float64ArrayConstructor = Float32Array,
): Omit<Forest, "fields" | "features" | "start"> {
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
  const values = new Values(all.map(({ value }) => value));
  for (let node = all.length - 1; node >= 0; node--) {
    const { branch, rows } = all[node];
    if (!branch) continue;
    nodes.set([branch.feature, lefts[node], ...branch.set], node * NODE_WORDS);
    values[node] = (values[lefts[node]] * branch.left.rows + values[lefts[node] + 1] * branch.right.rows) / rows;
  }
  const gains = Float32Array.from(all, ({ branch }) => branch?.gain ?? 0);
  return { roots, nodes, values, gains, covers: Float32Array.from(all, ({ rows }) => rows) };
}
