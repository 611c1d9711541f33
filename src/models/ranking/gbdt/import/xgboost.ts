// XGBoost's JSON format.

import { z } from "zod";
import { counted, quoted } from "../../../../base/words.ts";
import { logit } from "../../../../metrics/classification.ts";
import { floatBelow } from "./convert.ts";
import { damaged, type ForeignModel, type ForeignSplit, type ForeignTree, type Reading, unsupported } from "./model.ts";

const LOGISTIC = ["binary:logistic", "reg:logistic"];
/** Their base score is already a score. */
const ORDERING = /^(rank:(ndcg|map|pairwise)|reg:(squared|absolute|pseudohuber)error|binary:logitraw)$/;

const ints = z.array(z.int());
const floats = z.array(z.union([z.number(), z.enum(["NaN", "Infinity", "-Infinity"]).transform(Number)]));
const count = z.string().regex(/^\d+$/).transform(Number);

const learnerSchema = z.object({
  attributes: z.record(z.string(), z.string()).default({}),
  feature_names: z.array(z.string()).default([]),
  feature_types: z.array(z.string()).default([]),
  learner_model_param: z.object({
    base_score: z.string(),
    num_class: count,
    num_feature: count,
    num_target: count.default(1),
  }),
  objective: z.object({ name: z.string() }),
  gradient_booster: z.looseObject({ name: z.string(), weight_drop: floats.optional() }),
});
const treeSchema = z.object({
  left_children: ints,
  right_children: ints,
  split_indices: ints,
  split_conditions: floats,
  default_left: z.array(z.union([z.int(), z.boolean()])),
  loss_changes: floats,
  sum_hessian: floats,
  categories: z.array(z.int().min(0)).default([]),
  categories_nodes: ints.default([]),
  categories_segments: ints.default([]),
  categories_sizes: ints.default([]),
});
/** Text is bytes, with the offsets of its values. */
const encodingSchema = z.object({ values: z.array(z.number()), offsets: ints.optional() });
const forestSchema = z.object({
  gbtree_model_param: z.object({ num_trees: count, num_parallel_tree: count.default(1) }),
  trees: z.array(treeSchema),
  cats: z.object({ enc: z.array(encodingSchema) }).optional(),
});

function parsed<Schema extends z.ZodType>(schema: Schema, value: unknown, name: string, reading: Reading) {
  const { data, error } = schema.safeParse(value);
  if (error) throw damaged(reading, `${[name, ...error.issues[0].path].join(".")} is missing or wrong`);
  return data;
}

/** XGBoost writes NaN and Infinity, which JSON lacks. */
function parseJson(text: string, reading: Reading): Record<string, unknown> {
  try {
    return JSON.parse(text.replace(/"(?:[^"\\]|\\.)*"|(NaN|-?Infinity)/g, (all, odd) => (odd ? `"${odd}"` : all)));
  } catch {
    throw damaged(reading, "it is not whole JSON");
  }
}

export function readXgBoost(text: string, reading: Reading): ForeignModel {
  const file = parseJson(text, reading);
  if ("tree_info" in file)
    throw unsupported(reading, "is LightGBM's JSON dump", 'Write it with save_model("model.txt").');
  const learner = parsed(learnerSchema, file.learner, "learner", reading);
  const { learner_model_param: sizes, gradient_booster: booster, feature_names: names } = learner;
  const objective = learner.objective.name;
  const retrain = 'Train with the objective "binary:logistic" or "rank:ndcg".';
  if (sizes.num_class > 1) throw unsupported(reading, "is multiclass", retrain);
  if (sizes.num_target > 1) throw unsupported(reading, "has several targets", "Train it on one label.");
  if (!["gbtree", "dart"].includes(booster.name))
    throw unsupported(reading, `has the booster ${quoted(booster.name)}`, 'Train with "gbtree".');
  const givesLogOdds = LOGISTIC.includes(objective);
  if (!givesLogOdds && !ORDERING.test(objective))
    throw unsupported(reading, `has the objective ${quoted(objective)}`, retrain);
  if (names.length === 0)
    throw unsupported(reading, "has features without names", "Train on a DataFrame, or set feature_names.");
  if (names.length !== sizes.num_feature) throw damaged(reading, "its features' names and number do not agree");

  const forest = parsed(forestSchema, Object(booster.gbtree ?? booster).model, "gradient_booster.model", reading);
  const { num_trees: listed, num_parallel_tree: treesARound } = forest.gbtree_model_param;
  if (listed !== forest.trees.length)
    throw damaged(reading, `it lists ${counted(listed, "tree")}, and has ${forest.trees.length}`);
  const used = forest.trees.slice(0, treesUsed(learner.attributes, treesARound, listed, reading));
  const base = Math.fround(Number(sizes.base_score.replace(/^\[(.*)\]$/, "$1")));
  const weightOf = (place: number) => (booster.weight_drop ? booster.weight_drop[place] : 1);
  return {
    library: "XGBoost",
    objective,
    givesLogOdds,
    isDouble: false,
    features: names.map((name, place) => ({
      name,
      isCategory: learner.feature_types[place] === "c",
      mayBeBoolean: learner.feature_types[place] === "i",
      levels: levelsOf(name, forest.cats?.enc[place], reading),
    })),
    start: givesLogOdds ? logit(base) : base,
    trees: used.map((tree, place) => readTree(tree, place, weightOf(place), reading)),
  };
}

/** After early stopping, a scikit-learn estimator predicts with the trees up to the best round, and a Booster with all. */
function treesUsed(attributes: Record<string, string>, treesARound: number, all: number, { onNote }: Reading): number {
  const best = (Number(attributes.best_iteration) + 1) * treesARound;
  if (!(best < all)) return all;
  const isEstimator = "scikit_learn" in attributes;
  onNote(
    isEstimator
      ? `Training stopped early, so ${best} of the ${all} trees are used, as the estimator's own predict does.`
      : `Training stopped early, and the best round had ${best} trees. All ${all} are used, as Booster.predict does. For fewer, save booster[:booster.best_iteration + 1].`,
  );
  return isEstimator ? best : all;
}

function levelsOf(name: string, encoding: z.output<typeof encodingSchema> | undefined, reading: Reading) {
  if (!encoding?.values.length) return undefined;
  const { values, offsets } = encoding;
  if (!offsets) return values;
  const bytes = Buffer.from(values);
  // XGBoost 3.2 counts the offsets in characters, and cuts the bytes off at the last of them.
  if (bytes.some((byte) => byte > 127))
    throw unsupported(
      reading,
      `has categories of ${quoted(name)} that are not ASCII`,
      "XGBoost does not save those whole. Use categorify in a plan, or train on codes.",
    );
  return offsets.slice(1).map((end, place) => bytes.toString("ascii", offsets[place], end));
}

/** A leaf has no left child, and its value in place of a threshold. */
function readTree(tree: z.output<typeof treeSchema>, place: number, weight: number, reading: Reading): ForeignTree {
  const { left_children: lefts, right_children: rights, split_conditions: conditions } = tree;
  const { categories, categories_nodes: owners, categories_segments: starts, categories_sizes: sizes } = tree;
  const perNode = [rights, conditions, tree.split_indices, tree.default_left, tree.loss_changes, tree.sum_hessian];
  if (
    perNode.some(({ length }) => length !== lefts.length) ||
    owners.some((_, set) => !(starts[set] + sizes[set] <= categories.length))
  )
    throw damaged(reading, `the lists of tree ${place} differ in length`);
  const sets = new Map(owners.map((node, set) => [node, categories.slice(starts[set], starts[set] + sizes[set])]));

  function splitAt(node: number): ForeignSplit {
    const common = { feature: tree.split_indices[node], missingGoesLeft: Boolean(tree.default_left[node]) };
    const codes = sets.get(node);
    // A 32-bit value goes left if it is below the condition.
    return codes
      ? { ...common, codes, codesGoLeft: false }
      : { ...common, threshold: floatBelow(Math.fround(conditions[node])) };
  }
  return lefts.map((left, node) => ({
    value: weight * Math.fround(conditions[node]),
    cover: tree.sum_hessian[node],
    branch:
      left === -1 ? undefined : { split: splitAt(node), gain: tree.loss_changes[node], left, right: rights[node] },
  }));
}
