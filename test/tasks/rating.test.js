import { beforeAll, expect, test } from "vitest";
import { normal, seededRandom } from "../../src/base/random.ts";
import { evaluate, load, predict, train } from "../../src/index.ts";
import { cli, csv, useFolder } from "../support/harness.js";

const { file, fresh } = useFolder();
const random = seededRandom(2);
/** Simulated half stars. Users love the items of their own parity, and user 0 loves everything. */
const all = Array.from({ length: 80 * 30 }, (_, cell) => {
  const user = cell % 80;
  const item = Math.floor(cell / 80);
  const exact = (user === 0 ? 9 : (user + item) % 2 ? 1.5 : 4.5) + 0.4 * normal(random);
  return {
    userId: user,
    movieId: `m${item}`,
    rating: Math.max(0.5, Math.min(5, Math.round(2 * exact) / 2)),
    held: random() < 0.3,
  };
});
const part = (held) => all.filter((row) => row.held === held).map(({ held: _, ...row }) => row);
const known = part(false);
const later = part(true);
const out = fresh("model");
let model;
beforeAll(async () => {
  model = await train(known, { task: "rating", trials: 4, out, threads: 1 });
});

test("chooses among all six, and reports errors beside those of the mean", () => {
  const { validation, test: held } = model.report;
  expect(validation.map((standing) => standing.model).sort()).toEqual([
    "als",
    "baseline",
    "item-knn",
    "sgd",
    "svd",
    "svd++",
  ]);
  expect(validation.at(-1).model).toBe("baseline");
  expect(held.metrics.rmse).toBeLessThan(0.4 * held.baseline.rmse);
  expect(held.intervals.rmse[0] < held.metrics.rmse && held.metrics.rmse < held.intervals.rmse[1]).toBe(true);
});

test("predictions stay inside the scale, and are the same for a table, a row and evaluate", async () => {
  const rows = await predict(model, later).toRows();
  const bold = await train(known, { model: "sgd", trials: 0, options: { penalty: 0, biasPenalty: 0 } });
  const extremes = await Promise.all(later.map((row) => bold.predict(row)));
  expect([Math.min(...extremes) >= 0.5, Math.max(...extremes)]).toEqual([true, 5]);
  const loaded = await load(out);
  expect([
    await loaded.predict(later[3]),
    await loaded.predict({ user: later[3].userId, item: later[3].movieId }),
  ]).toEqual([rows[3].prediction, rows[3].prediction]);
  await expect(loaded.predict({ usr: 1, item: "m1" })).rejects.toThrow(/no "user"/);
  const errors = rows.map(({ prediction, rating }) => prediction - rating);
  const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;
  expect((await evaluate(model, [...known, ...later])).metrics).toEqual({
    rmse: expect.closeTo(Math.sqrt(mean(errors.map((error) => error ** 2))), 9),
    mae: expect.closeTo(mean(errors.map(Math.abs)), 9),
  });
});

test("a row with an unknown user has a finite error, and is counted", () => {
  const path = file("later.csv", csv([later[0], { userId: "new", movieId: "m1", rating: 3 }]));
  expect(JSON.parse(cli("evaluate", out, path, "--json").stdout)).toMatchObject({
    ratings: 2,
    coldRatings: 1,
    metrics: { rmse: expect.any(Number) },
  });
});

test("ratings that the model was trained on are skipped, with or without their times", async () => {
  const timed = await train(
    known.map((row, place) => ({ ...row, time: 1.7e9 + place })),
    { model: "baseline", trials: 0 },
  );
  expect((await evaluate(timed, [...known, ...later])).ratings).toBe(later.length);
});

test("the latest of a user's ratings counts, and any scale gives the same model", async () => {
  const predicted = async (rows) => (await train(rows, { model: "svd++", trials: 0 })).predict({ user: 1, item: "m1" });
  const plain = await predicted(known);
  expect(await predicted([{ ...known[0], rating: 99 }, ...known])).toBe(plain);
  expect(await predicted(known.map((row) => ({ ...row, rating: 20 * row.rating - 50 })))).toBeCloseTo(
    20 * plain - 50,
    2,
  );
});

test("a log without ratings, or a single one, is handled", async () => {
  await expect(train([{ user: "a", item: "b" }], { task: "rating" })).rejects.toThrow(/No rating column/);
  expect(
    await (await train([{ user: "a", item: "b", rating: 3.7 }], { task: "rating" })).predict({ user: "c", item: "b" }),
  ).toBe(3.7);
});
