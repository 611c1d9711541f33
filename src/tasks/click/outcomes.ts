// What became of the examples, and the labels and weights that rankers learn from it.

import { labelValue, roleOf } from "../../dataset/examples/rows.ts";
import type { ExampleRules } from "../../dataset/examples/rules.ts";
import type { Engine, Table } from "../../engine/engine.ts";
import { fetchBatch, inOrder, select } from "../../engine/query.ts";
import { divide, subtract } from "../../expr/arithmetic.ts";
import { asInteger, coalesce, noLessThan, noMoreThan } from "../../expr/conditions.ts";
import type { Numeric } from "../../expr/tree.ts";
import { attentionAt, type PositionBias } from "../../features/auto/position-bias.ts";
import { meanOf } from "../../metrics/classification.ts";
import type { Examples } from "../../models/ranking/examples.ts";

export interface Outcomes {
  /** From 0 to 1: a graded label is its share of the range. */
  readonly labels: Float32Array;
  /** 1 or 0. The same as `labels`, unless those are graded. */
  readonly positives: Float32Array;
  /** With a mean of 1. Absent without row weights. */
  readonly weights?: Float32Array;
  /** NaN where there is none. */
  readonly positions: Float64Array;
}

/** A later file's grade may lie outside the range of training. */
export function labelShare(rules: ExampleRules): Numeric {
  if (!rules.grades) return labelValue(rules);
  const { low, high } = rules.grades;
  return noMoreThan(noLessThan(divide(subtract(labelValue(rules), low), high - low), 0), 1);
}

const isWeighted = ({ labelling, roles }: ExampleRules): boolean =>
  labelling.by === "column" && roles.weight !== undefined;

export async function fetchOutcomes(engine: Engine, examples: Table, rules: ExampleRules): Promise<Outcomes> {
  const wanted = select(engine, examples, {
    label: labelShare(rules),
    positive: asInteger(roleOf.label),
    weight: coalesce(roleOf.weight, 1),
    place: roleOf.position,
  });
  const { columns } = await fetchBatch(engine, inOrder(wanted, Object.keys(wanted.schema)), wanted.schema);
  const { label, positive, weight, place } = columns as Record<string, Float64Array>;
  const usual = meanOf(weight) || 1;
  return {
    labels: new Float32Array(label),
    positives: new Float32Array(positive),
    weights: isWeighted(rules) ? new Float32Array(weight.map((own) => own / usual)) : undefined,
    positions: place,
  };
}

/**
 * Every ranker minimizes a weighted cross-entropy, which takes any label from 0 to 1.
 * - A row with attention a has the label y / a and the weight a. The gradient is then a × p − y, so p is the rate at
 *   a position of average attention.
 * - Grades of mean μ vary less than clicks would, by φ = variance / (μ (1 − μ)). They weigh 1 / φ, so that one
 *   penalty suits both.
 */
export function targetOf(
  { labels, weights, positions }: Outcomes,
  { grades }: ExampleRules,
  bias: PositionBias,
): Pick<Examples, "labels" | "weights"> {
  if (!grades && bias.length === 0) return { labels, weights };
  const mean = meanOf(labels);
  const dispersion = (grades && meanOf(labels.map((label) => (label - mean) ** 2)) / (mean * (1 - mean))) || 1;
  const attention = bias.length > 0 ? attentionAt(bias, positions) : undefined;
  return {
    labels: labels.map((label, row) => label / (attention?.[row] ?? 1)),
    weights: labels.map((_, row) => ((weights?.[row] ?? 1) * (attention?.[row] ?? 1)) / dispersion),
  };
}
