// Exact TreeSHAP (Lundberg and others, 2020), in its path-dependent form, with the fields as the players.
//
// On the way to a leaf of value v, field j lets through the share z_j of the training rows, and lets the row itself
// through (o_j = 1) or not (o_j = 0). Shapley's weights are Beta integrals, so that leaf gives field i
//
//   v (o_i − z_i) ∫ ∏_{j ≠ i} (z_j + (o_j − z_j) t) dt,   for t from 0 to 1.
//
// The integrand is a polynomial, for which Gauss–Legendre quadrature is exact. So one walk of the tree carries the
// product's values at a few points down, and their sums over the leaves back up (Yu and others, 2022).

import { madeOnce } from "../../../base/lazy.ts";
import { type Forest, featureAt, leftOf, sendsLeft } from "./trees.ts";

interface Quadrature {
  readonly points: Float64Array;
  readonly weights: Float64Array;
}

/** From 0 to 1, and exact below the degree 2 × count. The points are the roots of Legendre's polynomial, by Newton's method. */
function gaussLegendre(count: number): Quadrature {
  const points = new Float64Array(count);
  const weights = new Float64Array(count);
  for (let root = 0; root < count; root++) {
    let x = Math.cos((Math.PI * (root + 0.75)) / (count + 0.5));
    let slope = 1;
    for (let round = 0; round < 8; round++) {
      let before = 1;
      let value = x;
      for (let degree = 2; degree <= count; degree++)
        [before, value] = [value, ((2 * degree - 1) * x * value - (degree - 1) * before) / degree];
      slope = (count * (x * value - before)) / (x * x - 1);
      x -= value / slope;
    }
    points[root] = (1 + x) / 2;
    weights[root] = 1 / ((1 - x * x) * slope * slope);
  }
  return { points, weights };
}

/** The share of a branch's training rows that went left. */
function leftShare({ covers, values }: Forest, node: number, left: number): number {
  // A forest of format 3 has no covers. A branch's value is its children's mean, so it tells their ratio unless they are equal.
  const share = covers
    ? covers[left] / (covers[left] + covers[left + 1])
    : (values[node] - values[left + 1]) / (values[left] - values[left + 1]);
  return Number.isFinite(share) ? Math.min(1, Math.max(0, share)) : 0.5;
}

/** Gives the function from a row's bins to each field's Shapley value, followed by the mean score. */
export function treeShap(forest: Forest): (bins: Uint8Array) => Float64Array {
  const { fields, features, start, roots, nodes, values } = forest;
  const shares = new Float64Array(values.length);
  const means = Float64Array.from(values);
  const depths = new Int32Array(values.length);
  // Children come after their parents.
  for (let node = values.length - 1; node >= 0; node--) {
    const left = leftOf(nodes, node);
    if (left === 0) continue;
    shares[node] = leftShare(forest, node, left);
    means[node] = shares[node] * means[left] + (1 - shares[node]) * means[left + 1];
    depths[node] = 1 + Math.max(depths[left], depths[left + 1]);
  }
  const mean = roots.reduce((sum, root) => sum + means[root], start[0]);
  const fieldOf = Int32Array.from(features, ({ field }) => field);
  const known = new Map<number, Quadrature>();
  const quadratures = Array.from(roots, (root) => {
    const count = Math.ceil(Math.min(depths[root], fields.length) / 2);
    return madeOnce(known, count, () => gaussLegendre(count));
  });
  const deepest = roots.reduce((most, root) => Math.max(most, depths[root]), 0);
  // For each level of the walk, at each point: the product so far, and the sum of v × the product over the leaves below.
  const products = new Float64Array((deepest + 1) * Math.max(0, ...known.keys()));
  const sums = new Float64Array(products.length);
  const ones = new Float64Array(fields.length).fill(1);
  const zeros = new Float64Array(fields.length).fill(1);

  function walk(node: number, at: number, bins: Uint8Array, quadrature: Quadrature, parts: Float64Array): void {
    const { points, weights } = quadrature;
    const count = points.length;
    const left = leftOf(nodes, node);
    for (let point = 0; point < count; point++) sums[at + point] = left === 0 ? values[node] * products[at + point] : 0;
    if (left === 0) return;
    const feature = featureAt(nodes, node);
    const field = fieldOf[feature];
    const taken = sendsLeft(nodes, node, bins[feature]) ? left : left + 1;
    // An earlier split on this field has its factor in the product, which gives way to the child's.
    const oldOne = ones[field];
    const oldZero = zeros[field];
    const below = at + count;
    for (let child = left; child <= left + 1; child++) {
      const one = child === taken ? oldOne : 0;
      const zero = oldZero * (child === left ? shares[node] : 1 - shares[node]);
      if (one === 0 && zero === 0) continue;
      for (let point = 0; point < count; point++) {
        const t = points[point];
        products[below + point] =
          (products[at + point] * (zero + (one - zero) * t)) / (oldZero + (oldOne - oldZero) * t);
      }
      ones[field] = one;
      zeros[field] = zero;
      walk(child, below, bins, quadrature, parts);
      let part = 0;
      for (let point = 0; point < count; point++) {
        const t = points[point];
        // (o − z) / (z + (o − z) t), less the same of the earlier split, over their common denominator.
        const change =
          (one * oldZero - oldOne * zero) / ((zero + (one - zero) * t) * (oldZero + (oldOne - oldZero) * t));
        part += weights[point] * sums[below + point] * change;
        sums[at + point] += sums[below + point];
      }
      parts[field] += part;
    }
    ones[field] = oldOne;
    zeros[field] = oldZero;
  }

  return (bins) => {
    const parts = new Float64Array(fields.length + 1).fill(mean, fields.length);
    for (const [tree, root] of roots.entries()) {
      products.fill(1, 0, quadratures[tree].points.length);
      walk(root, 0, bins, quadratures[tree], parts);
    }
    return parts;
  };
}
