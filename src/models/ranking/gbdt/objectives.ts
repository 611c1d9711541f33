import { RecsmithError } from "../../../base/errors.ts";
import { membersByCode } from "../../../base/grouping.ts";
import { weaklyCached } from "../../../base/lazy.ts";
import { columnOption } from "../../../base/option-names.ts";
import type { Workspace } from "../../../compute/workspace.ts";
import { logit, logLoss, meanOf } from "../../../metrics/classification.ts";
import type { Examples } from "../examples.ts";

interface Objective {
  /** The best score for every row alike. */
  start(examples: Examples): number;
  /** Gives the function that works out the rows' gradients from their scores. */
  gradients(workspace: Workspace, examples: Examples, scores: Float32Array, out: Float32Array): () => void;
  loss(scores: Float32Array, examples: Examples): number;
}

const BLOCK_GROUPS = 4096;

const pointwise =
  (logistic: boolean): Objective["gradients"] =>
  (workspace, examples, scores, out) => {
    const labels = workspace.copy(examples.labels);
    const groups = Math.ceil(labels.length / 4);
    const weights = examples.weights ?? [];
    return () => {
      workspace.run("pointGradients", groups, BLOCK_GROUPS, scores, labels, Number(logistic), out);
      for (let at = 0; at < 2 * weights.length; at++) out[at] *= weights[at >> 1];
    };
  };

const logistic: Objective = {
  start: ({ labels }) => logit(meanOf(labels)),
  gradients: pointwise(true),
  loss: (scores, { labels, weights }) => logLoss(scores, labels, weights),
};

const squared: Objective = {
  start: ({ labels }) => meanOf(labels),
  gradients: pointwise(false),
  loss: (scores, { labels, weights }) =>
    labels.reduce((sum, label, row) => sum + (weights?.[row] ?? 1) * (label - scores[row]) ** 2, 0) / labels.length,
};

/** LambdaRank raises NDCG at this depth, where a label is its own gain. */
const DEPTH = 30;
const DISCOUNTS = Float32Array.from({ length: DEPTH }, (_, place) => 1 / Math.log2(place + 2));

/** Each group's rows, and the DCG of a group when ordered by some scores. Ties count against it. */
const rankedLists = weaklyCached(({ groups, labels }: Examples) => {
  if (!groups)
    throw new RecsmithError(
      `LambdaRank needs lists to rank. Name their column with ${columnOption("session")} or ${columnOption("user")}.`,
    );
  const { offsets, members } = membersByCode(groups);
  const lists = Array.from(offsets.subarray(1), (end, group) => members.subarray(offsets[group], end));
  const dcg = (list: Int32Array, scores: Float32Array) =>
    list
      .toSorted((a, b) => scores[b] - scores[a] || labels[a] - labels[b])
      .subarray(0, DEPTH)
      .reduce((sum, row, place) => sum + labels[row] * DISCOUNTS[place], 0);
  return { offsets, members, lists, dcg };
});

const lambdarank: Objective = {
  start: () => 0,
  gradients(workspace, examples, scores, out) {
    const { offsets, members, lists, dcg } = rankedLists(examples);
    const gains = workspace.copy(examples.labels);
    // A list weighs as much as its rows would in a pointwise loss, so that one penalty suits both.
    const listRows = members.length / lists.length;
    for (const list of lists) {
      const ideal = dcg(list, examples.labels) || 1;
      const weight = list.reduce((sum, row) => sum + (examples.weights?.[row] ?? 1), 0) / list.length;
      for (const row of list) gains[row] *= (weight * listRows) / ideal;
    }
    const starts = workspace.copy(offsets);
    const rows = workspace.copy(members);
    const discounts = workspace.copy(DISCOUNTS);
    return () => workspace.run("pairGradients", lists.length, 64, starts, rows, scores, gains, DEPTH, discounts, out);
  },
  /** 1 − NDCG, over the lists that have something to find. */
  loss(scores, examples) {
    const { lists, dcg } = rankedLists(examples);
    const ndcgs = Float64Array.from(lists, (list) => dcg(list, scores) / dcg(list, examples.labels));
    return 1 - (meanOf(ndcgs.filter(Number.isFinite)) || 0);
  },
};

export const objectives = { logistic, squared, lambdarank };
