// Trees as nested objects, written as LightGBM and XGBoost write theirs, and walked by each library's own rules.
// A leaf is { value, count }. A branch is { feature, left, right, defaultLeft } with `codes`, or `threshold` and `missing`.

const TINY = Math.fround(1e-35);
const total = (values) => values.reduce((sum, value) => sum + value, 0);
const countOf = (node) => node.count ?? countOf(node.left) + countOf(node.right);
export const nodesIn = (node) => (node.left ? [node, ...nodesIn(node.left), ...nodesIn(node.right)] : [node]);

export const lightGbm = {
  goesLeft({ codes, threshold, missing, defaultLeft }, given) {
    if (codes) return codes.includes(Math.trunc(given));
    const value = Math.abs(given) <= TINY || (Number.isNaN(given) && missing !== "nan") ? 0 : given;
    return (missing === "zero" && value === 0) || Number.isNaN(value) ? defaultLeft : value <= threshold;
  },
  write(trees, names, { objective = "binary sigmoid:1", levels = null } = {}) {
    const blocks = trees.map((tree, place) => {
      const branches = nodesIn(tree).filter(({ left }) => left);
      const leaves = nodesIn(tree).filter(({ left }) => !left);
      const sets = branches.filter(({ codes }) => codes);
      const words = sets.map(({ codes }) => {
        const own = new Uint32Array(1 + (Math.max(...codes) >> 5));
        for (const code of codes) own[code >> 5] |= 1 << code;
        return [...own];
      });
      const numberOf = (node) => (node.left ? branches.indexOf(node) : ~leaves.indexOf(node));
      const lines = {
        num_leaves: [leaves.length],
        num_cat: [sets.length],
        split_feature: branches.map(({ feature }) => feature),
        split_gain: branches.map(() => 1),
        threshold: branches.map((node) => (node.codes ? sets.indexOf(node) : node.threshold)),
        decision_type: branches.map(({ codes, defaultLeft, missing }) =>
          codes ? 1 : 2 * Boolean(defaultLeft) + ({ zero: 4, nan: 8 }[missing] ?? 0),
        ),
        left_child: branches.map(({ left }) => numberOf(left)),
        right_child: branches.map(({ right }) => numberOf(right)),
        leaf_value: leaves.map(({ value }) => value),
        leaf_count: leaves.map(countOf),
        ...(sets.length > 0 && {
          cat_boundaries: [0, ...words.map((_, set) => words.slice(0, set + 1).flat().length)],
          cat_threshold: words.flat(),
        }),
        is_linear: [0],
      };
      const text = Object.entries(lines).map(([name, values]) => `${name}=${values.join(" ")}\n`);
      return `Tree=${place}\n${text.join("")}\n\n`;
    });
    const isCategory = (feature) => trees.flatMap(nodesIn).some((node) => node.feature === feature && node.codes);
    return `tree
version=v4
num_class=1
max_feature_idx=${names.length - 1}
objective=${objective}
feature_names=${names.join(" ")}
feature_infos=${names.map((_, feature) => (isCategory(feature) ? "-1:0:1" : "[-9:9]")).join(" ")}
tree_sizes=${blocks.map(({ length }) => length).join(" ")}

${blocks.join("")}end of trees

parameters:
[boosting: gbdt]

end of parameters

pandas_categorical:${JSON.stringify(levels)}
`;
  },
};

export const xgBoost = {
  goesLeft({ codes, threshold, defaultLeft }, value) {
    if (Number.isNaN(value)) return defaultLeft;
    return codes ? !codes.includes(value) : Math.fround(value) < Math.fround(threshold);
  },
  write(trees, names, { objective = "binary:logistic" } = {}) {
    const written = trees.map(nodesIn).map((nodes) => {
      const sets = nodes.filter(({ codes }) => codes);
      const sizes = sets.map(({ codes }) => codes.length);
      return {
        left_children: nodes.map(({ left }) => nodes.indexOf(left)),
        right_children: nodes.map(({ right }) => nodes.indexOf(right)),
        split_indices: nodes.map(({ feature = 0 }) => feature),
        split_conditions: nodes.map(({ codes, threshold, value }) => (codes ? "NaN" : (threshold ?? value))),
        default_left: nodes.map(({ defaultLeft }) => Number(Boolean(defaultLeft))),
        loss_changes: nodes.map(() => 1),
        sum_hessian: nodes.map(countOf),
        categories: sets.flatMap(({ codes }) => codes),
        categories_nodes: sets.map((node) => nodes.indexOf(node)),
        categories_segments: sizes.map((_, set) => total(sizes.slice(0, set))),
        categories_sizes: sizes,
      };
    });
    const model = { gbtree_model_param: { num_trees: `${trees.length}` }, trees: written };
    // Either way the score starts from 0.
    const base = objective === "binary:logistic" ? "[5E-1]" : "0";
    const learner = {
      feature_names: names,
      gradient_booster: { name: "gbtree", model },
      learner_model_param: { base_score: base, num_class: "0", num_feature: `${names.length}` },
      objective: { name: objective },
    };
    return JSON.stringify({ learner }).replaceAll('"NaN"', "NaN");
  },
};

/** The trees' mean score for rows that have these values in the features that are `known`. */
export function scoreOf({ goesLeft }, trees, row, isKnown = () => true) {
  function below(node) {
    const { feature, left, right } = node;
    if (!left) return node.value;
    if (isKnown(feature)) return below(goesLeft(node, row[feature]) ? left : right);
    return (countOf(left) * below(left) + countOf(right) * below(right)) / countOf(node);
  }
  return total(trees.map(below));
}

/** By their definition, over every coalition. The last is the score when nothing is known. */
export function shapleyValues(library, trees, row) {
  const factorial = (count) => (count < 2 ? 1 : count * factorial(count - 1));
  const worths = Array.from({ length: 2 ** row.length }, (_, known) =>
    scoreOf(library, trees, row, (feature) => (known >> feature) & 1),
  );
  const gainOf = (feature) => (worth, known) => {
    if ((known >> feature) & 1) return 0;
    const size = known.toString(2).replaceAll("0", "").length;
    const weight = (factorial(size) * factorial(row.length - size - 1)) / factorial(row.length);
    return weight * (worths[known | (1 << feature)] - worth);
  };
  return [...row.map((_, feature) => total(worths.map(gainOf(feature)))), worths[0]];
}
