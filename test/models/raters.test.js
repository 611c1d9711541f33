import { Matrix, SingularValueDecomposition } from "ml-matrix";
import { describe, expect, test } from "vitest";
import { normal, seededRandom } from "../../src/base/random.ts";
import { buildSparse, compressed, copySparse } from "../../src/compute/sparse.ts";
import { Workspace } from "../../src/compute/workspace.ts";
import { BUILT_IN } from "../../src/models/registry.ts";
import { makeRun } from "../support/harness.js";

const { raters } = BUILT_IN;
const USERS = 120;
const ITEMS = 40;
const total = (values) => values.reduce((sum, value) => sum + value, 0);

const random = seededRandom(1);
const [tastes, features] = [USERS, ITEMS].map((length) =>
  Array.from({ length }, () => [0.4 * normal(random), normal(random)]),
);
const cells = tastes.flatMap(([userBias, taste], user) =>
  features.map(([itemBias, trait], item) => ({
    user,
    item,
    rating: Math.fround(userBias + itemBias + 0.7 * taste * trait + 0.2 * normal(random)),
    held: random() < 0.5,
  })),
);
const known = cells.filter(({ held }) => !held);
const ratings = {
  ...buildSparse(USERS, known.length, (user, add) => {
    for (const cell of known) if (cell.user === user) add(cell.item, cell.rating);
  }),
  itemCount: ITEMS,
};

async function fit(name, settings = {}, run = makeRun()) {
  // The defaults of svd are for ratings with more tastes and far more noise than these.
  const options = raters[name].options.parse({ ...(name === "svd" && { factors: 2, penalty: 3 }), ...settings });
  const fitted = await raters[name].fit(ratings, options, run);
  return { fitted, score: raters[name].load(fitted, options) };
}
const rmse = (score) =>
  Math.sqrt(
    total(cells.map(({ user, item, rating, held }) => held * (score(user, item) - rating) ** 2)) /
      (cells.length - known.length),
  );

describe.each(Object.keys(raters))("%s", (name) => {
  test("beats the mean, and all but the baseline find the tastes", async () => {
    expect(rmse((await fit(name)).score)).toBeLessThan(
      name === "baseline" ? 0.9 * rmse(() => 0) : 0.7 * rmse((await fit("baseline")).score),
    );
  });

  test("gives an unknown user the item's bias, an unknown item the user's, and both the mean", async () => {
    const { score } = await fit(name);
    const best = (all) => all.reduce((most, one, place) => (one[0] > all[most][0] ? place : most), 0);
    expect([score(-1, best(features)) > 0.3, score(best(tastes), -1) > 0.3, score(-1, -1)]).toEqual([true, true, 0]);
  });

  test("fits the same arrays on any number of threads", async () => {
    expect((await fit(name, {}, makeRun({ threads: 3 }))).fitted).toEqual(
      (await fit(name, {}, makeRun({ threads: 1 }))).fitted,
    );
  });
});

test.each(["sgd", "svd++"])("%s says when it diverges", (name) =>
  expect(fit(name, { learningRate: 5 })).rejects.toThrow(/diverged/),
);

test.each([
  ["baseline", { itemPenalty: 3 }],
  ["als", { factors: 3, penalty: 2, biasPenalty: 3, iterations: 30 }],
])("%s ends where its loss is flat in every item's bias and factors", async (name, settings) => {
  const { fitted, score } = await fit(name, settings);
  for (let item = 0; item < ITEMS; item++) {
    const slope = (by) =>
      total(
        known.filter((cell) => cell.item === item).map(({ user, rating }) => (score(user, item) - rating) * by(user)),
      );
    expect(slope(() => 1) + 3 * fitted.itemBiases[item]).toBeCloseTo(0, 2);
    for (let at = 0; at < (settings.factors ?? 0); at++)
      expect(slope((user) => fitted.users[3 * user + at]) + 2 * fitted.items[3 * item + at]).toBeCloseTo(0, 2);
  }
});

test("svd's first vector is that of the dense residuals, and each user's loss is flat", async () => {
  const { fitted, score } = await fit("svd", { factors: 3 });
  const { score: biased } = await fit("baseline");
  const left = Matrix.zeros(USERS, ITEMS);
  for (const { user, item, rating } of known) left.set(user, item, rating - biased(user, item));
  const exact = new SingularValueDecomposition(left).rightSingularVectors.getColumn(0);
  const first = exact.map((_, item) => fitted.items[3 * item]);
  expect(Math.abs(total(first.map((value, item) => value * exact[item]))) / Math.hypot(...first)).toBeCloseTo(1, 4);
  for (let user = 0; user < USERS; user++) {
    const own = known.filter((cell) => cell.user === user);
    const slope = total(own.map(({ item, rating }) => (score(user, item) - rating) * fitted.items[3 * item]));
    expect(slope + 3 * fitted.users[3 * user]).toBeCloseTo(0, 2);
  }
});

test("item-knn equals a naive twin", async () => {
  const { score } = await fit("item-knn", { neighbours: 5, shrinkage: 10, damping: 0.2 });
  const { score: biased } = await fit("baseline");
  const residuals = features.map(
    (_, item) =>
      new Map(
        known.filter((cell) => cell.item === item).map(({ user, rating }) => [user, rating - biased(user, item)]),
      ),
  );
  function similarity(a, b) {
    const pairs = [...residuals[a]]
      .filter(([user]) => residuals[b].has(user))
      .map(([user, own]) => [own, residuals[b].get(user)]);
    const [xy, xx, yy] = [([x, y]) => x * y, ([x]) => x * x, ([, y]) => y * y].map((term) => total(pairs.map(term)));
    return ((xy / Math.sqrt(xx * yy)) * (pairs.length - 1)) / (pairs.length + 9);
  }
  for (const { user, item } of cells.filter((_, place) => place % 37 === 0)) {
    const rated = features.flatMap((_, other) =>
      other !== item && residuals[other].has(user) ? [[similarity(item, other), residuals[other].get(user)]] : [],
    );
    const nearest = rated
      .filter(([weight]) => weight > 0)
      .sort((a, b) => b[0] - a[0])
      .slice(0, 5);
    const shift =
      total(nearest.map(([weight, residual]) => weight * residual)) / (0.2 + total(nearest.map(([weight]) => weight)));
    expect(score(user, item)).toBeCloseTo(biased(user, item) + shift, 4);
  }
});

test("an epoch of svd++ equals the textbook one, which steps every rated item's vector for every rating", () => {
  const width = 8;
  const rate = 0.02;
  const penalty = 0.1;
  const biasPenalty = 0.05;
  const workspace = new Workspace();
  const arrays = [USERS, ITEMS, USERS * width, ITEMS * width, ITEMS * width].map((length) =>
    workspace.copy(new Float32Array(length).map(() => 0.2 * normal(random))),
  );
  const [bu, bi, p, q, y] = arrays.map((array) => [...array]);
  const order = workspace.copy(Int32Array.from(tastes.keys()));
  workspace.run(
    "stepRatings",
    USERS,
    USERS,
    order,
    ...compressed(copySparse(workspace, ratings)),
    ...arrays,
    width,
    rate,
    penalty,
    biasPenalty,
    workspace.allocate(Float32Array, 2 * width),
  );

  const factors = [...Array(width).keys()];
  for (const { user, item, rating } of known) {
    const rated = known.filter((cell) => cell.user === user).map((cell) => cell.item);
    const whole = factors.map(
      (at) => p[user * width + at] + total(rated.map((other) => y[other * width + at])) / Math.sqrt(rated.length),
    );
    const error = rating - bu[user] - bi[item] - total(factors.map((at) => q[item * width + at] * whole[at]));
    const step = (weights, at, slope, own = penalty) => {
      weights[at] += rate * (error * slope - own * weights[at]);
    };
    step(bu, user, 1, biasPenalty);
    step(bi, item, 1, biasPenalty);
    for (const at of factors) {
      step(p, user * width + at, q[item * width + at]);
      for (const other of rated) step(y, other * width + at, q[item * width + at] / Math.sqrt(rated.length));
      step(q, item * width + at, whole[at]);
    }
  }
  const gaps = [bu, bi, p, q, y].flatMap((naive, place) =>
    naive.map((value, at) => Math.abs(value - arrays[place][at])),
  );
  expect(Math.max(...gaps)).toBeLessThan(1e-4);
});
