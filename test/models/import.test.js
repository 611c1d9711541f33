import { describe, expect, test } from "vitest";
import { normal, seededRandom } from "../../src/base/random.ts";
import { loadForest } from "../../src/models/ranking/gbdt/forest.ts";
import { gbdt } from "../../src/models/ranking/gbdt/gbdt.ts";
import { toForest } from "../../src/models/ranking/gbdt/import/convert.ts";
import { readForeignModel } from "../../src/models/ranking/gbdt/import/read.ts";
import { EVERY_TYPE, examplesOf, mixedRows, NUMBER } from "../support/examples.js";
import { lightGbm, nodesIn, scoreOf, shapleyValues, xgBoost } from "../support/foreign-trees.js";
import { makeRun } from "../support/harness.js";

const NAMES = ["plain", "small", "epoch", "other", "code"];
const CODE = 4;
const TINY = Math.fround(1e-35);
const random = seededRandom(0);
const below = (limit) => Math.floor(random() * limit);
const oneOf = (values) => values[below(values.length)];
const gap = (ours, theirs) => Math.max(...Array.from(ours, (value, place) => Math.abs(value - theirs[place])));

/** Dozens of the values of `epoch` are one 32-bit float. */
const draws = [
  () => normal(random),
  () => oneOf([-1, -TINY, 0, 1e-40, TINY, 0.1, 0.3, normal(random)]),
  () => 1.7e12 + 5000 * below(400),
  () => oneOf([1e300, below(5), below(5)]),
  () => below(900) - 2,
];

function randomTree(depth) {
  if (depth === 0 || random() < 0.1) return { value: 0.1 * normal(random), count: 1 + below(50) };
  const feature = below(NAMES.length);
  const codes = () => [...new Set(Array.from({ length: oneOf([1, 30, 500]) }, () => below(800)))];
  return {
    feature,
    ...(feature === CODE ? { codes: codes() } : { threshold: Math.min(3e38, draws[feature]()) }),
    missing: oneOf(["none", "zero", "nan"]),
    defaultLeft: random() < 0.5,
    left: randomTree(depth - 1),
    right: randomTree(depth - 1),
  };
}

const trees = Array.from({ length: 50 }, () => randomTree(6));
const thresholds = NAMES.map((_, feature) =>
  trees.flatMap(nodesIn).flatMap((node) => (node.feature === feature ? (node.threshold ?? []) : [])),
);
/** Many values lie on a threshold, or just beside it. */
const rows = Array.from({ length: 1500 }, () =>
  draws.map((draw, feature) => {
    const edge = oneOf(thresholds[feature]) ?? draw();
    const beside = feature === CODE || Math.abs(edge) === TINY ? [] : [edge * (1 + 1e-12), edge * (1 - 1e-12)];
    return oneOf([Number.NaN, draw(), draw(), edge, ...beside].map((value) => Math.min(1e38, value)));
  }),
);

const read = (text, more) => readForeignModel(Buffer.from(text, "latin1"), { label: "FILE", onNote() {}, ...more });

function imported(library, own, asked, isDouble = library === lightGbm) {
  const fields = NAMES.map(() => ({ ...NUMBER, isDouble }));
  const forest = toForest(read(library.write(own, NAMES)), fields, [...NAMES.keys()]);
  const columns = NAMES.map((_, feature) => {
    const doubles = Float64Array.from(asked, (row) => row[feature]);
    return { values: new Float32Array(doubles), doubles };
  });
  return { forest, inputs: { length: asked.length, columns }, ...loadForest(forest) };
}

describe.each([
  ["LightGBM", lightGbm],
  ["XGBoost", xgBoost],
])("the trees of %s", (_, library) => {
  test("score as a walk by its own rules does, with more thresholds and categories than a byte holds", () => {
    const { forest, inputs, score } = imported(library, trees, rows);
    const featuresOf = (field) => forest.features.filter((feature) => feature.field === field).length;
    expect([featuresOf(0) > 1, featuresOf(CODE) > 1]).toEqual([true, true]);
    const expected = rows.map((row) => scoreOf(library, trees, row));
    expect(gap(score(inputs), expected)).toBeLessThan(1e-6);
  });

  test("give Shapley's values, by their definition", () => {
    const few = trees.slice(0, 8);
    const { inputs, contributions } = imported(library, few, rows.slice(0, 15));
    for (const [row, parts] of contributions(inputs).entries())
      expect(gap(parts, shapleyValues(library, few, rows[row]))).toBeLessThan(library === lightGbm ? 1e-12 : 1e-7);
  });
});

test("for fields of 32 bits, LightGBM's thresholds part the values as they would as doubles", () => {
  const rounded = rows.map((row) => row.map(Math.fround));
  const { inputs, score } = imported(lightGbm, trees, rounded, false);
  const expected = rounded.map((row) => scoreOf(lightGbm, trees, row));
  expect(gap(score(inputs), expected)).toBeLessThan(1e-6);
  // Rounding does move rows, so the test with doubles could not pass without them.
  const exact = rows.map((row) => scoreOf(lightGbm, trees, row));
  expect(gap(exact, expected)).toBeGreaterThan(0.01);
});

test("a leaf that no training row reached still gets its share", () => {
  const leaf = (value, count) => ({ value, count });
  const inner = { feature: 1, threshold: 0, left: leaf(5, 0), right: leaf(1, 10) };
  const own = [{ feature: 0, threshold: 0, left: inner, right: leaf(-2, 30) }];
  const asked = [-1, 1].flatMap((first) => [-1, 1].map((second) => [first, second, 0, 0, 0]));
  const { inputs, contributions } = imported(lightGbm, own, asked);
  for (const [row, parts] of contributions(inputs).entries())
    expect(gap(parts, shapleyValues(lightGbm, own, asked[row]))).toBeLessThan(1e-12);
});

test("trees that were stored without their covers explain as they would with them", async () => {
  const training = examplesOf(
    mixedRows(2000, (number, first, _, list, [part = 0]) => (number > 0) + (first === 2) * part + list.length / 2 - 1),
    EVERY_TYPE,
  );
  const options = gbdt.options.parse({ iterations: 20, leaves: 12 });
  const { covers, ...released } = await gbdt.fit({ fields: EVERY_TYPE, training }, options, makeRun());
  const [exact, recovered] = [{ ...released, covers }, released].map((forest) =>
    loadForest(forest)
      .contributions({ ...training, length: 100 })
      .flatMap((parts) => [...parts]),
  );
  expect(gap(recovered, exact)).toBeLessThan(1e-5);
});

describe("a file is refused by name", () => {
  const leaves = { left: { value: 0.25, count: 1 }, right: { value: 0.5, count: 1 } };
  const small = [
    { feature: 0, threshold: 1, ...leaves },
    { feature: CODE, codes: [1], ...leaves },
  ];
  const [text, json] = [lightGbm, xgBoost].map((library) => library.write(small, NAMES));

  test.each([
    ["", /FILE is empty/],
    ["user,item\n", /neither a LightGBM nor an XGBoost model/],
    ["\x80\x04\x95", /pickle/],
    ["{L\0\0\0", /UBJSON/],
    [text.replace("binary sigmoid:1", "multiclass num_class:3"), /is multiclass/],
    [text.replace("binary sigmoid:1", "cross_entropy_lambda"), /objective "cross_entropy_lambda"/],
    [text.replace("is_linear=0", "is_linear=1"), /linear trees/],
    [text.replace("v4", "v9"), /format "v9"/],
    [text.replace("0.25", "0.2"), /damaged: tree 0 is not as long/],
    [text.replace("0.25", "0.2x"), /damaged: leaf_value of tree 0 is not 2 numbers/],
    [text.replace("left_child=-1", "left_child=00"), /damaged: tree 0 leads to one node twice/],
    [text.replace("left_child=-1", "left_child=-7"), /damaged: tree 0 leads to a node that it lacks/],
    [text.replace("split_feature=0", "split_feature=8"), /damaged: tree 0 splits on a feature/],
    [text.replace(":null", ':[["a", "b"], [1, 2]]'), /2 pandas columns .* not those of "code"/],
    [text.replace(":null", ':[["a"]]'), /1 pandas column .* not those of "code"/],
    [json.replace('"num_class":"0"', '"num_class":"3"'), /is multiclass/],
    [json.replace('"gbtree"', '"gblinear"'), /booster "gblinear"/],
    [json.replace("binary:logistic", "survival:cox"), /objective "survival:cox"/],
    [json.replace('"num_trees":"2"', '"num_trees":"3"'), /damaged: it lists 3 trees, and has 2/],
    [json.replace("sum_hessian", "sum"), /damaged: .*trees.0.sum_hessian is missing/],
    [json.replace("[1,-1,-1]", "[1,-1]"), /damaged: the lists of tree 0 differ/],
    [json.replace("5E-1", "1"), /damaged: its base score/],
  ])("case %#", (given, reason) => expect(() => read(given)).toThrow(reason));

  test("wherever it is cut off, short of LightGBM's own ending", () => {
    for (const whole of [text.slice(0, text.indexOf("\npandas")), json])
      for (let length = 6; length < whole.length; length++)
        expect(() => read(whole.slice(0, length))).toThrow(/The model in FILE is damaged/);
    expect(() => read(text.slice(0, -3))).toThrow(/damaged: its pandas categories/);
    expect(read(text.replaceAll("\n", "\r\n"))).toEqual(read(text));
  });
});
