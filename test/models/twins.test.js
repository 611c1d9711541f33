// Each retriever beside its definition, worked out with dense matrices in doubles.

import { inverse, Matrix, SingularValueDecomposition } from "ml-matrix";
import { describe, expect, test } from "vitest";
import { Workspace } from "../../src/compute/workspace.ts";
import { historyOf } from "../../src/dataset/histories.ts";
import { interactionMatrix } from "../../src/dataset/interactions.ts";
import { fitModel } from "../../src/models/fit.ts";
import { BUILT_IN } from "../../src/models/registry.ts";
import { AttributeTable, packAttributes } from "../../src/pipeline/attribute-table.ts";
import { makeRun } from "../support/harness.js";
import { denseOf, historiesOf, randomRows, scoresOf } from "../support/interactions.js";

const { retrievers } = BUILT_IN;
/** Row i has the scores for a history of item i alone. */
async function weightsOf(name, data, settings) {
  const options = retrievers[name].options.parse(settings);
  const scorer = retrievers[name].load(await retrievers[name].fit(data, options, makeRun()), options);
  const { itemCount } = data;
  return new Matrix(
    Array.from({ length: itemCount }, (_, item) => [
      ...scoresOf(scorer, historyOf(historiesOf([[item]], itemCount), 0)),
    ]),
  );
}
const likesIn = (rows, items) => interactionMatrix(historiesOf(rows, items));
const farthest = (a, b) => Matrix.sub(a, b).abs().max();
const offDiagonal = (matrix) => matrix.clone().mul(Matrix.ones(matrix.rows, matrix.rows).sub(Matrix.eye(matrix.rows)));
const powers = (values, power) => values.map((value) => (value > 0 ? value ** power : 0));

describe("ease", () => {
  /** With weights for the users and penalties for the items. */
  function naiveEase(X, userWeights, penalties) {
    const P = inverse(X.transpose().mulRowVector(userWeights).mmul(X).add(Matrix.diag(penalties)));
    return offDiagonal(P.clone().divRowVector(P.diag()).neg());
  }
  const noise = (X) => (Math.sqrt(X.sum() / X.rows) + Math.sqrt(X.sum() / X.columns)) ** 2;

  test.each([
    ["items", 300, 107],
    ["users", 107, 210],
  ])("solved on the side of the %s equals the closed form, with and without damping", async (_, users, items) => {
    const rows = randomRows(users, items);
    const X = denseOf(rows, items);
    const plain = await weightsOf("ease", likesIn(rows, items), { shrinkage: 0.2, userDamping: 0, itemDamping: 0 });
    expect(farthest(plain, naiveEase(X, new Array(users).fill(1), new Array(items).fill(0.2 * noise(X))))).toBeLessThan(
      3e-4,
    );

    const userWeights = powers(X.sum("row"), -0.5);
    const counts = X.sum("column").map((count) => Math.max(count, 1));
    const meanSquare = X.clone().mulColumnVector(userWeights).mulRowVector(powers(counts, -0.3)).sum() / X.sum();
    const penalties = counts.map((count) => noise(X) * meanSquare * count ** 0.3);
    expect(
      farthest(await weightsOf("ease", likesIn(rows, items), {}), naiveEase(X, userWeights, penalties)),
    ).toBeLessThan(1e-4);
  });

  test("is cut to the commonest items only when there are too many users too", async () => {
    const scored = async (users) => {
      const weights = await weightsOf("ease", likesIn(randomRows(users, 60), 60), { head: 30 });
      return weights.abs().sum("column").filter(Boolean).length;
    };
    expect(await scored(80)).toBe(30);
    expect(await scored(30)).toBeGreaterThan(40);
  });
});

describe("item-knn", () => {
  const users = 120;
  const items = 70;
  const rows = randomRows(users, items);
  const X = denseOf(rows, items);
  const rarity = X.sum("row").map((count) => Math.log((items + 1) / count));
  const unit = (matrix) => matrix.clone().mulRowVector(powers(matrix.clone().pow(2).sum("column"), -0.5));
  const saturation = X.sum("column").map((count) => 2.2 / (1 + 1.2 * (0.25 + (0.75 * count) / (X.sum() / items))));
  const weighted = {
    cosine: unit(X),
    tfidf: unit(X.clone().mulColumnVector(rarity)),
    bm25: X.clone().mulColumnVector(rarity).mulRowVector(saturation),
  };

  test.each(Object.keys(weighted))("%s keeps each item's largest dot products", async (similarity) => {
    const all = offDiagonal(weighted[similarity].transpose().mmul(weighted[similarity]));
    expect(farthest(await weightsOf("item-knn", likesIn(rows, items), { similarity }), all) / all.max()).toBeLessThan(
      1e-5,
    );
    const largest = (matrix, count) =>
      new Matrix(
        matrix.to2DArray().map((row) => row.sort((a, b) => b - a).map((value, place) => (place < count ? value : 0))),
      );
    const few = await weightsOf("item-knn", likesIn(rows, items), { similarity, neighbours: 3 });
    expect(farthest(largest(few, items), largest(all, 3)) / all.max()).toBeLessThan(1e-5);
  });
});

test("svd projects on the leading singular vectors, each as far as it stands out", async () => {
  const rows = randomRows(150, 50);
  const { rightSingularVectors, diagonal } = new SingularValueDecomposition(denseOf(rows, 50));
  const V = rightSingularVectors.subMatrix(0, 49, 0, 4);
  const W = diagonal.slice(0, 5).map((value) => 1 - (diagonal[5] / value) ** 2);
  expect(
    farthest(
      await weightsOf("svd", likesIn(rows, 50), { factors: 5, iterations: 20 }),
      V.clone().mulRowVector(W).mmul(V.transpose()),
    ),
  ).toBeLessThan(1e-3);
});

test("pagerank, with enough steps, solves the walk's equation", async () => {
  const rows = randomRows(60, 25);
  const X = denseOf(rows, 25);
  const step = X.transpose()
    .divColumnVector(X.sum("column"))
    .mmul(X.clone().divColumnVector(X.sum("row")));
  const visits = step.mmul(inverse(Matrix.eye(25).sub(step.clone().mul(0.6)))).mul(0.4);
  const found = await weightsOf("pagerank", likesIn(rows, 25), { persistence: 0.6, steps: 40, damping: 0.5 });
  expect(farthest(found, visits.mulRowVector(powers(X.sum("column"), -0.5)))).toBeLessThan(1e-6);
});

describe("with baskets", () => {
  const withBaskets = (users, baskets, firstGuest) => ({
    ...likesIn(users, 4),
    baskets: { ...likesIn(baskets, 4), firstGuest },
  });
  const close = (rows) => rows.map((row) => row.map((value) => expect.closeTo(value, 6)));

  test("together gives each basket one vote for each of its items, a guest's too", async () => {
    const weights = await weightsOf(
      "together",
      withBaskets(
        [[0, 1]],
        [
          [0, 1],
          [0, 1, 2, 3],
        ],
        1,
      ),
      { damping: 0, shrinkage: 0 },
    );
    expect(weights.to2DArray().slice(0, 3)).toEqual(
      close([
        [0, 2 / 3, 1 / 6, 1 / 6],
        [2 / 3, 0, 1 / 6, 1 / 6],
        [1 / 3, 1 / 3, 0, 1 / 3],
      ]),
    );
  });

  test("together's next pairs look only ahead, the nearer the more", async () => {
    const weights = await weightsOf("together", withBaskets([[0]], [[2, 0, 1]], 1), {
      pairs: "next",
      damping: 0,
      shrinkage: 0,
    });
    expect(weights.to2DArray().slice(0, 3)).toEqual(
      close([
        [0, 1, 0, 0],
        [0, 0, 0, 0],
        [2 / 3, 1 / 3, 0, 0],
      ]),
    );
  });

  test("trending halves a like for each half-life, and counts guests' orders but not users' twice", async () => {
    // Users' events are on days 0 to 2. The guest's item is on day 3.
    const data = withBaskets([[0, 1], [1]], [[0, 1], [1], [3]], 2);
    expect([(await weightsOf("trending", data, { halfLife: "1d" })).getRow(0)]).toEqual(
      close([[1 / 8, 1 / 4 + 1 / 2, 0, 1]]),
    );
  });
});

test("a half-life fades old likes in training, and in the history that is scored", async () => {
  const options = retrievers["item-knn"].options.parse({ similarity: "cosine", halfLife: "2d" });
  const fitted = await retrievers["item-knn"].fit(
    likesIn(
      [
        [0, 1],
        [0, 1],
        [0, 2],
        [3, 4],
      ],
      5,
    ),
    options,
    makeRun(),
  );
  const scores = (history) =>
    scoresOf(retrievers["item-knn"].load(fitted, options), historyOf(historiesOf([history], 5), 0));
  expect(scores([0])[2]).toBeGreaterThan(scores([0])[1]);
  expect(scores([3, 0])[4] / scores([0, 3])[4]).toBeCloseTo(Math.SQRT1_2, 5);
});

test.each([
  ["ease", { head: 50_000 }, /ease would need about 14\.0 GB.*`options: { head: N/],
  ["als", { factors: 1024 }, /als would need about 8\.2 GB.*factors: N/],
  ["item-knn", { neighbours: 5000 }, /neighbours: N/],
])("%s is refused before it starts if it would not fit", async (name, settings, message) => {
  const huge = { offsets: new Int32Array(1e6), items: new Int32Array(0), itemCount: 60_000 };
  await expect(
    fitModel(name, retrievers[name], huge, retrievers[name].options.parse(settings), makeRun()),
  ).rejects.toThrow(message);
});

test("kernel is a kernel ridge regression, for a user of training and for anyone else", async () => {
  const rows = randomRows(60, 30);
  const X = denseOf(rows, 30);
  const counts = X.sum("column");
  const unit = (interactions) => {
    const damped = interactions.clone().mulRowVector(powers(counts, -0.15));
    return damped.divColumnVector(powers(damped.clone().pow(2).sum("row"), 0.5));
  };
  const kernels = (interactions) => unit(interactions).mmul(unit(X).transpose()).mul(3.5).expm1().div(Math.expm1(3.5));
  const histories = [rows[8], rows[26], [...rows[8], 29], [4]];
  const expected = kernels(denseOf(histories, 30))
    .mmul(inverse(kernels(X).add(Matrix.eye(60).mul(0.5))))
    .mmul(X);

  const options = retrievers.kernel.options.parse({ popularity: 0.1 });
  const scorer = retrievers.kernel.load(await retrievers.kernel.fit(likesIn(rows, 30), options, makeRun()), options);
  const scores = new Matrix(histories.map((items) => [...scoresOf(scorer, historyOf(historiesOf([items], 30), 0))]));
  expect(farthest(scores, expected.mulRowVector(powers(counts, 0.1)))).toBeLessThan(3e-4);
});

test("content is TF-IDF with the leading singular values cut down to the next", async () => {
  // Every item has one of two themes of three tags, and two of 150 others.
  const tags = Array.from({ length: 300 }, (_, item) =>
    [0, 1, 2].map((tag) => 150 + tag + 3 * Number(item % 3 === 0)).concat(item % 75, 75 + (item >> 2)),
  );
  const cells = tags.map((own) => own.map((tag) => `t${tag}`));
  const { features } = new AttributeTable(
    packAttributes({ ids: tags.map((_, item) => `${item}`), columns: [{ name: "tags", meaning: "list", cells }] }),
  );
  const F = denseOf(tags, 156);
  F.mulRowVector(F.sum("column").map((count) => 1 + Math.log(301 / (1 + count))));
  F.divColumnVector(powers(F.clone().pow(2).sum("row"), 0.5));
  const { leftSingularVectors: U, diagonal } = new SingularValueDecomposition(F);
  const cut = U.clone()
    .mulRowVector(diagonal.map((value) => Math.min(value, diagonal[1]) ** 2))
    .mmul(U.transpose());

  const options = retrievers.content.options.parse({ rarity: 1, evenness: 1, company: 0 });
  const data = { ...likesIn(randomRows(20, 300), 300), features: { items: features } };
  const scorer = retrievers.content.load(await retrievers.content.fit(data, options, makeRun()), options, features);
  expect(
    farthest(new Matrix([[...scoresOf(scorer, historyOf(historiesOf([[7]], 300), 0))]]), cut.getRowVector(7)),
  ).toBeLessThan(1e-3);
  expect(farthest(new Matrix([[...scorer.similarTo([7]).all()]]), F.mmul(F.transpose()).getRowVector(7))).toBeLessThan(
    1e-5,
  );
});

test("the in-batch softmax leaves out a user's other likes, and copies of the liked item", () => {
  const workspace = new Workspace();
  const owners = [0, 0, 1, 2];
  const items = [5, 6, 5, 7];
  const weights = [1, 2, 1, 0.5];
  const products = Array.from({ length: 16 }, (_, at) => Math.sin(at));
  const offsets = [0.3, -1, 0.3, 2];
  const logits = workspace.copy(Float32Array.from(products));
  const given = [
    Float32Array.from(offsets),
    Int32Array.from(owners),
    Int32Array.from(items),
    Float32Array.from(weights),
  ];
  workspace.run("softmaxRows", 4, 4, logits, 4, 3, ...given.map((values) => workspace.copy(values)));
  const expected = owners.flatMap((owner, row) => {
    const isRival = (column) => column === row || (owners[column] !== owner && items[column] !== items[row]);
    const odds = offsets.map((offset, column) =>
      isRival(column) ? Math.exp(3 * products[4 * row + column] + offset) : 0,
    );
    const total = odds.reduce((a, b) => a + b);
    return odds.map((own, column) => expect.closeTo(weights[row] * (own / total - Number(column === row)), 5));
  });
  expect([...logits]).toEqual(expected);
});
