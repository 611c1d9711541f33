import { expect, test } from "vitest";
import { normal, seededRandom } from "../../src/base/random.ts";
import { Workspace } from "../../src/compute/workspace.ts";
import { auc, aucByGroup, meanOf } from "../../src/metrics/classification.ts";
import { chooseFeatures } from "../../src/models/ranking/gbdt/features.ts";
import { gbdt } from "../../src/models/ranking/gbdt/gbdt.ts";
import { objectives } from "../../src/models/ranking/gbdt/objectives.ts";
import { EVERY_TYPE, examplesOf, mixedRows, NUMBER } from "../support/examples.js";
import { makeRun } from "../support/harness.js";

const PLAIN = { rowShare: 1, columnShare: 1 };
const total = (values) => values.reduce((sum, value) => sum + value, 0);

async function fit(fields, training, settings) {
  const options = gbdt.options.parse(settings);
  return gbdt.load(await gbdt.fit({ fields, training }, options, makeRun()), options);
}

/** Boosting with no bins, histograms or subtraction: every threshold of every column is tried on the rows themselves. */
function naiveBoosting(rows, { objective, iterations, leaves: most, leafRows, penalty, learningRate }) {
  const logistic = objective === "logistic";
  const mean = total(rows.map((row) => row.at(-1))) / rows.length;
  const all = rows.map((cells) => ({ cells, score: logistic ? Math.log(mean / (1 - mean)) : mean }));
  const sums = (leaf) => [total(leaf.map(({ g }) => g)), total(leaf.map(({ h }) => h)) + penalty];
  const eventWeight = (leaf) => sums(leaf)[0] ** 2 / sums(leaf)[1];
  function bestSplit(leaf) {
    let best = { leaf, gain: 0 };
    for (let column = 0; column < rows[0].length - 1; column++) {
      for (const threshold of new Set(leaf.map(({ cells }) => cells[column]))) {
        for (const missingLeft of [true, false]) {
          const goesLeft = ({ cells }) => (Number.isNaN(cells[column]) ? missingLeft : cells[column] <= threshold);
          const sides = [leaf.filter(goesLeft), leaf.filter((row) => !goesLeft(row))];
          const gain = eventWeight(sides[0]) + eventWeight(sides[1]) - eventWeight(leaf);
          if (sides.every(({ length }) => length >= leafRows) && gain > best.gain) best = { leaf, gain, sides };
        }
      }
    }
    return best;
  }
  for (let tree = 0; tree < iterations; tree++) {
    for (const row of all) {
      const predicted = logistic ? 1 / (1 + Math.exp(-row.score)) : row.score;
      Object.assign(row, { g: predicted - row.cells.at(-1), h: logistic ? predicted * (1 - predicted) : 1 });
    }
    const leaves = [bestSplit(all)];
    while (leaves.length < most && leaves.sort((a, b) => a.gain - b.gain).at(-1).sides)
      leaves.push(...leaves.pop().sides.map(bestSplit));
    for (const { leaf } of leaves) {
      const [g, h] = sums(leaf);
      for (const row of leaf) row.score -= (learningRate * g) / h;
    }
  }
  return all.map(({ score }) => score);
}

test.each(["logistic", "squared"])("%s boosting equals a naive twin, with missing values", async (objective) => {
  const random = seededRandom(5);
  // More rows than a block, so that both threads take part.
  const rows = Array.from({ length: 9000 }, () => {
    const cells = Array.from({ length: 5 }, (_, column) =>
      column < 2 && random() < 0.2 ? Number.NaN : Math.floor(random() * 7) - 3,
    );
    const margin = (cells[0] || 0.5) * (cells[4] > 0 ? 1 : -0.3) + (Number.isNaN(cells[1]) ? -1 : cells[1] / 3);
    const noisy = Math.fround(margin + normal(random));
    return [...cells, objective === "logistic" ? Number(noisy > 0) : noisy];
  });
  const settings = { objective, iterations: 3, leaves: 7, leafRows: 30, penalty: 2, learningRate: 0.5 };
  const fields = new Array(5).fill(NUMBER);
  const scores = (await fit(fields, examplesOf(rows, fields), { ...settings, ...PLAIN })).score(
    examplesOf(rows, fields),
  );
  expect(Math.max(...naiveBoosting(rows, settings).map((score, row) => Math.abs(score - scores[row])))).toBeLessThan(
    1e-5,
  );
});

test("one split parts any set of categories, and an unmet category gets a side", async () => {
  const fields = [{ type: "category", size: 30 }];
  const isGood = (category) => [1, 4, 5, 11, 17, 18].includes(category);
  const rows = Array.from({ length: 2000 }, (_, row) => [row % 20, Number(isGood(row % 20))]);
  const model = await fit(fields, examplesOf(rows, fields), { iterations: 1, leaves: 2, ...PLAIN });
  const scores = model.score(examplesOf([...rows.slice(0, 20), [29, 0]], fields));
  expect(new Set(scores).size).toBe(2);
  expect([...scores].map((score) => score > Math.min(...scores))).toEqual(Array.from(scores.keys(), isGood));
});

test("bins hold equal shares, and a value that fills many has one to itself", () => {
  const values = Array.from({ length: 2000 }, (_, row) => (row < 1000 ? 500.5 : row - 1000));
  const [{ edges }] = chooseFeatures(
    [NUMBER],
    examplesOf(
      values.map((value) => [value, 0]),
      [NUMBER],
    ),
    16,
  );
  const sizes = [...edges, 1e9].map(
    (edge, bin) => values.filter((value) => value <= edge && !(value <= edges[bin - 1])).length,
  );
  expect(sizes.length).toBe(16);
  expect(sizes).toContain(1000);
  expect(Math.max(...sizes.filter((size) => size < 1000))).toBeLessThanOrEqual(126);
});

test("sampling leaves rows and columns out of a tree", async () => {
  const fields = new Array(4).fill(NUMBER);
  const rows = Array.from({ length: 800 }, (_, row) => [...[1, 2, 4, 8].map((bit) => row & bit), row % 16]);
  const one = { objective: "squared", iterations: 1, learningRate: 1, penalty: 0, leafRows: 1, ...PLAIN };
  const used = async (settings) =>
    (await fit(fields, examplesOf(rows, fields), { ...one, ...settings })).importances.filter(Boolean).length;
  expect([await used({}), await used({ columnShare: 0.5 })]).toEqual([4, 2]);
  // 250 rows a leaf allow one split of 800 rows, and none of half as many.
  expect([await used({ leafRows: 250 }), await used({ leafRows: 250, rowShare: 0.5 })]).toEqual([1, 0]);
});

test("in a tree of over 256 leaves, a row's score is that of its own path", async () => {
  const random = seededRandom(3);
  const fields = [NUMBER, NUMBER];
  const examples = examplesOf(
    Array.from({ length: 3000 }, () => [random(), random(), normal(random)]),
    fields,
  );
  const options = gbdt.options.parse({ ...PLAIN, objective: "squared", iterations: 2, leaves: 400, leafRows: 1 });
  const forest = await gbdt.fit({ fields, training: examples }, options, makeRun());
  expect(forest.values.length).toBe(2 * 799);
  const { score, contributions } = gbdt.load(forest, options);
  const walked = contributions(examples).map(total);
  expect(Math.max(...score(examples).map((value, row) => Math.abs(value - walked[row])))).toBeLessThan(1e-5);
});

test("contributions add up to the score, and they and the importances point at the causes", async () => {
  const training = examplesOf(
    mixedRows(4000, (_, first, __, list) => (first === 2 ? 3 : -1) + (list.includes(1) ? 1.5 : 0)),
    EVERY_TYPE,
  );
  const model = await fit(EVERY_TYPE, training, { iterations: 40, leaves: 4 });
  const scores = model.score(training);
  const parts = model.contributions(training);
  expect(Math.max(...parts.map((own, row) => Math.abs(total(own) - scores[row])))).toBeLessThan(1e-4);
  expect(parts.every((own, row) => own[1] > 0 === (training.columns[1].values[row] === 2))).toBe(true);
  expect(total(model.importances)).toBeCloseTo(1, 5);
  expect(model.importances[1] + model.importances[3]).toBeGreaterThan(0.9);
});

test("LambdaRank's gradients equal their definition: each pair's, times the change in NDCG from swapping it", () => {
  const random = seededRandom(1);
  const labels = Float32Array.from({ length: 90 }, () => Math.floor(random() ** 3 * 3));
  const groups = Int32Array.from(labels, (_, row) => (row % 3 === 0 ? row % 2 : 2));
  const workspace = new Workspace();
  const scores = workspace.copy(labels.map(() => normal(random)));
  const gradients = workspace.allocate(Float32Array, 180);
  objectives.lambdarank.gradients(workspace, { labels, groups }, scores, gradients)();

  const dcg = (list) => total(list.slice(0, 30).map((row, place) => labels[row] / Math.log2(place + 2)));
  const expected = new Array(180).fill(0);
  for (const group of [0, 1, 2]) {
    const list = [...groups.keys()].filter((row) => groups[row] === group).sort((a, b) => scores[b] - scores[a]);
    const ideal = dcg(list.toSorted((a, b) => labels[b] - labels[a]));
    for (const better of list) {
      for (const worse of list.filter((row) => labels[row] < labels[better])) {
        const swapped = list.map((row) => (row === better ? worse : row === worse ? better : row));
        const change = Math.abs(dcg(swapped) - dcg(list)) / ideal;
        const wrong = 1 / (1 + Math.exp(scores[better] - scores[worse]));
        expected[2 * better] -= change * wrong;
        expected[2 * worse] += change * wrong;
        for (const row of [better, worse]) expected[2 * row + 1] += change * wrong * (1 - wrong);
      }
    }
  }
  expect([...gradients]).toEqual(expected.map((value) => expect.closeTo((value * labels.length) / 3, 4)));
});

test("LambdaRank orders each list, and spends nothing on what is the same across it", async () => {
  const random = seededRandom(2);
  const groups = Int32Array.from({ length: 4000 }, (_, row) => row >> 3);
  const rows = Array.from(groups, (group) => {
    const quality = normal(random);
    return [quality, group % 2, Number(quality + 0.3 * normal(random) > (group % 2 ? 1.2 : -1.2))];
  });
  const training = { ...examplesOf(rows, [NUMBER, NUMBER]), groups };
  const ranked = (await fit([NUMBER, NUMBER], training, { objective: "lambdarank", iterations: 30 })).score(training);
  expect(meanOf(Float64Array.from(aucByGroup(ranked, training.labels, groups)))).toBeGreaterThan(0.95);
  expect(auc(ranked, training.labels)).toBeLessThan(0.9);
  await expect(fit([NUMBER, NUMBER], { ...training, groups: undefined }, { objective: "lambdarank" })).rejects.toThrow(
    /needs lists/,
  );
});
