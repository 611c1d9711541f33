// LightGBM's text format: a heading and the trees, as lines of NAME=VALUES, and then its parameters.

import { z } from "zod";
import { RecsmithError, UsageError } from "../../../../base/errors.ts";
import { option } from "../../../../base/option-names.ts";
import { counted, listed, quoted } from "../../../../base/words.ts";
import {
  damaged,
  type ForeignFeature,
  type ForeignModel,
  type ForeignNode,
  type ForeignSplit,
  type ForeignTree,
  type Reading,
  unsupported,
  ZERO,
} from "./model.ts";

const LOGISTIC = ["binary", "cross_entropy"];
const ORDERING =
  "lambdarank rank_xendcg regression regression_l1 huber fair quantile mape poisson gamma tweedie custom";

/** The bits of a split's `decision_type`. The next two say what is missing. */
const IS_CATEGORY = 1;
const DEFAULT_LEFT = 2;
const [NONE_MISSING, ZERO_MISSING] = [0, 1];

const PANDAS = "pandas_categorical:";
const levelLists = z.array(z.array(z.union([z.string(), z.number(), z.boolean()]))).nullable();

function entriesOf(text: string): Map<string, string> {
  return new Map(
    text.split("\n").map((line) => {
      const [name, value = ""] = line.split(/=(.*)/s);
      return [name, value];
    }),
  );
}

const wordsOf = (text = ""): string[] => text.split(" ").filter(Boolean);

export function readLightGbm(given: string, reading: Reading): ForeignModel {
  const text = given.replaceAll("\r\n", "\n");
  const [body, afterTrees] = text.split("\nend of trees\n");
  const [parameters, ending] = afterTrees?.split("\nend of parameters\n") ?? [];
  if (ending === undefined)
    throw damaged(reading, `it stops before "end of ${afterTrees === undefined ? "trees" : "parameters"}"`);
  const [first, ...blocks] = `${body}\n`.split(/^(?=Tree=)/m);
  const heading = entriesOf(first);

  const version = heading.get("version") ?? "";
  if (!/^v[234]$/.test(version))
    throw unsupported(reading, `has the format ${quoted(version)}`, "Save it with LightGBM 3 or 4.");
  const [objective = "custom", ...settings] = wordsOf(heading.get("objective"));
  if (objective.startsWith("multiclass") || Number(heading.get("num_class")) > 1)
    throw unsupported(reading, "is multiclass", 'Train with the objective "binary" or "lambdarank".');
  if (![...LOGISTIC, ...wordsOf(ORDERING)].includes(objective))
    throw unsupported(reading, `has the objective ${quoted(objective)}`, 'Train with "binary" or "lambdarank".');

  const sizes = wordsOf(heading.get("tree_sizes")).map(Number);
  if (sizes.length !== blocks.length)
    throw damaged(reading, `it lists ${counted(sizes.length, "tree")}, and has ${blocks.length}`);
  // A random forest gives its trees' mean, and the sigmoid of "binary" may be steeper than the usual one.
  const steepness = objective === "binary" ? Number(/^sigmoid:(.*)/.exec(settings[0])?.[1]) : 1;
  if (!(steepness > 0)) throw damaged(reading, "its objective has no sigmoid");
  const scale = steepness / (heading.has("average_output") ? blocks.length : 1);
  const trees = blocks.map((block, place) => {
    if (block.length !== sizes[place]) throw damaged(reading, `tree ${place} is not as long as tree_sizes says`);
    return readTree(entriesOf(block), place, scale, reading);
  });
  return {
    library: "LightGBM",
    objective,
    givesLogOdds: LOGISTIC.includes(objective),
    isDouble: true,
    features: withLevels(readFeatures(heading, parameters, reading), ending.trim(), reading),
    start: 0,
    trees,
  };
}

/** The branches come first. A child below 0 is the leaf ~child. */
function readTree(entries: ReadonlyMap<string, string>, place: number, scale: number, reading: Reading): ForeignTree {
  if (entries.get("is_linear") === "1") throw unsupported(reading, "has linear trees", "Train without linear_tree.");
  function numbers(name: string, count: number): number[] {
    const found = wordsOf(entries.get(name)).map((word) => Number(word.replace(/inf$/, "Infinity")));
    if (found.length === count && !found.some(Number.isNaN)) return found;
    throw damaged(reading, `${name} of tree ${place} is not ${counted(count, "number")}`);
  }
  const [leafCount] = numbers("num_leaves", 1);
  const covers = leafCount > 1 ? numbers("leaf_count", leafCount) : [1];
  const leaves = numbers("leaf_value", leafCount).map((value, leaf) => ({ value: scale * value, cover: covers[leaf] }));
  const branchCount = leafCount - 1;
  const [features, gains, thresholds, types, lefts, rights] = wordsOf(
    "split_feature split_gain threshold decision_type left_child right_child",
  ).map((name) => numbers(name, branchCount));
  // Each set of categories is some words of bits. A categorical split's threshold is the number of its set.
  const [setCount] = numbers("num_cat", 1);
  const bounds = setCount > 0 ? numbers("cat_boundaries", setCount + 1) : [0];
  const words = numbers("cat_threshold", bounds[bounds.length - 1]);

  function splitAt(node: number): ForeignSplit {
    const feature = features[node];
    const threshold = thresholds[node];
    if (types[node] & IS_CATEGORY) {
      if (bounds[threshold + 1] === undefined) throw damaged(reading, `tree ${place} lacks a set of categories`);
      const codes = bitsIn(words.slice(bounds[threshold], bounds[threshold + 1]));
      return { feature, codes, codesGoLeft: true, missingGoesLeft: false };
    }
    const missing = (types[node] >> 2) & 3;
    return {
      feature,
      // What is taken as zero all goes the way of zero.
      threshold: Math.abs(threshold) <= ZERO[1] ? ZERO[Number(threshold >= 0)] : threshold,
      zeroIsMissing: missing === ZERO_MISSING,
      // Where training had no missing value, one is taken as zero.
      missingGoesLeft: missing === NONE_MISSING ? threshold >= 0 : Boolean(types[node] & DEFAULT_LEFT),
    };
  }
  const placeOf = (child: number) => (child < 0 ? branchCount + ~child : child < branchCount ? child : -1);
  const branches = features.map(
    (_, node): ForeignNode => ({
      value: 0,
      cover: 0,
      branch: { split: splitAt(node), gain: gains[node], left: placeOf(lefts[node]), right: placeOf(rights[node]) },
    }),
  );
  return [...branches, ...leaves];
}

function bitsIn(words: readonly number[]): number[] {
  const found: number[] = [];
  for (const [place, word] of words.entries())
    for (let bits = word | 0; bits !== 0; bits &= bits - 1) found.push(32 * place + 31 - Math.clz32(bits & -bits));
  return found;
}

/** With the highest value or code that training had. */
type Described = ForeignFeature & { readonly highest: number };

/** `feature_infos` has a number's range in brackets, a category's codes, or "none" for what could not be split. */
function readFeatures(heading: ReadonlyMap<string, string>, parameters: string, reading: Reading): Described[] {
  const names = wordsOf(heading.get("feature_names"));
  const infos = wordsOf(heading.get("feature_infos"));
  if (names.length !== Number(heading.get("max_feature_idx")) + 1 || infos.length !== names.length)
    throw damaged(reading, "its features' names, ranges and number do not agree");
  const declared = /^\[categorical_feature: ([\d,]+)\]$/m.exec(parameters)?.[1].split(",").map(Number) ?? [];
  return names.map((name, place) => ({
    name,
    isCategory: declared.includes(place) || /^-?\d/.test(infos[place]),
    mayBeBoolean: ["[0:1]", "none"].includes(infos[place]),
    highest: infos[place].split(/[[:\]]/).reduce((most, part) => Math.max(most, Number(part) || 0), 0),
  }));
}

/** The Python package adds the values of each pandas category, in the columns' order, but not which columns those were. */
function withLevels(features: readonly Described[], ending: string, reading: Reading): readonly ForeignFeature[] {
  const { label, categories } = reading;
  const lists = ending ? parseLevels(ending, reading) : [];
  if (lists.length === 0 && !categories) return features;
  const unknown = categories?.find((name) => !features.some((feature) => feature.name === name));
  if (unknown !== undefined) throw new UsageError(`The model in ${label} has no feature ${quoted(unknown)}.`);
  const owners = features.filter(({ name, isCategory }) => categories?.includes(name) ?? isCategory);
  const names = listed(owners.map(({ name }) => quoted(name)));
  if (
    owners.length !== lists.length ||
    owners.some(({ highest }, place) => highest >= Math.max(1, lists[place].length))
  )
    throw new RecsmithError(
      `The model in ${label} has the values of ${counted(lists.length, "pandas column")} of dtype "category", and they are not those of ${names || "any categorical feature"}. Name those columns with ${option("categories")}.`,
    );
  if (!categories)
    reading.onNote(`The pandas categories are taken to be those of ${names}. Change with ${option("categories")}.`);
  return features.map((feature) => ({ ...feature, levels: lists[owners.indexOf(feature)] }));
}

function parseLevels(ending: string, reading: Reading): NonNullable<z.output<typeof levelLists>> {
  try {
    return levelLists.parse(ending.startsWith(PANDAS) && JSON.parse(ending.slice(PANDAS.length))) ?? [];
  } catch {
    throw damaged(reading, "its pandas categories cannot be read");
  }
}
