// Several models, a search space of one's own, several k and several folds.

import { expect, test } from "vitest";
import { byModel, dimension } from "../../src/cli/settings.ts";
import { evaluate, simulateShop, train } from "../../src/index.ts";
import { cli, csv, useFolder } from "../support/harness.js";

const { fresh, file } = useFolder();
const events = [...simulateShop({ users: 60, items: 40, sessions: 250, days: 60 }).events];
const DAY = 86_400_000;
const start = new Date(events[0].event_time).getTime();
const between = (from, to) => ({ by: "time", dates: [new Date(start + from * DAY), new Date(start + to * DAY)] });
const reportOf = async (options, rows = events) => (await train(rows, { threads: 1, ...options })).report;
const scoreOf = ({ validation }, name) => validation.find(({ model }) => model === name).score;

test("the command line compares the named models, each with its options and within its space", () => {
  const flags = "--model item-knn,svd --options svd.factors=4,item-knn.similarity=bm25 --trials 6 -k 10,3 --json";
  const space = "item-knn.neighbours=2..9:log,svd.halfLife=5d..9d";
  const log = file("events.csv", csv(events));
  const report = JSON.parse(cli("train", log, ...flags.split(" "), "--space", space, "--out", fresh("model")).stdout);
  const [knn, svd] = report.validation.toSorted((a, b) => a.model.localeCompare(b.model));
  expect([report.validation.length, knn.options.similarity, svd.options.factors]).toEqual([2, "bm25", 4]);
  expect([knn.trials.length > 1, svd.trials.length > 1]).toEqual([true, true]);
  for (const { settings } of knn.trials) expect(JSON.stringify(settings)).toMatch(/^{"neighbours":[2-9]}$/);
  for (const { settings } of svd.trials) expect(JSON.stringify(settings)).toMatch(/^{"halfLife":"[5-9][.\d]*d"}$/);
  expect([report.model, report.test.k, report.test.otherK[0].k]).toEqual([report.validation[0].model, 10, 3]);

  expect(dimension("a|2|true")).toEqual({ choices: ["a", 2, true] });
  expect(() => dimension("1..many")).toThrow(/Expected a range/);
  expect(byModel({ factors: 3 })).toEqual({ factors: 3 });
});

test("each k has the figures that it has alone", async () => {
  const model = await train(events.slice(0, 800), { model: "ease", trials: 0, threads: 1 });
  const [both, five, twenty] = await Promise.all(
    [[5, 20], 5, 20].map((k) => evaluate(model, events.slice(800), { k })),
  );
  expect(both).toMatchObject(five);
  expect(twenty).toMatchObject(both.otherK[0]);
  expect(twenty.metrics.recall).toBeGreaterThan(five.metrics.recall);
});

test("a list model's score over folds is the mean of each alone, and the test is as without them", async () => {
  const options = { model: ["ease", "popular"], trials: 0, events: { view: 1, cart: 1, purchase: 1 } };
  const both = await reportOf({ ...options, split: between(40, 50), folds: 2 });
  const earlier = await reportOf({ ...options, split: between(30, 40) });
  const later = await reportOf({ ...options, split: between(40, 50) });
  expect(scoreOf(earlier, "ease")).not.toBe(scoreOf(later, "ease"));
  expect(scoreOf(both, "ease")).toBeCloseTo((scoreOf(earlier, "ease") + scoreOf(later, "ease")) / 2, 12);
  expect(both.test.baseline).toEqual(later.test.baseline);
});

test("two stages and clicks are validated on folds too", async () => {
  const lists = await reportOf({ sources: ["ease"], effort: "quick", folds: 2 });
  expect([lists.split.folds, scoreOf(lists, "two-stage") > 0]).toEqual([2, true]);
  const rows = Array.from({ length: 300 }, (_, row) => ({
    time: new Date(start + (row * DAY) / 5),
    price: row % 11,
    label: Number(row % 11 < 5 !== (row >= 150 && row < 200)),
  }));
  // Only the earlier fold goes against the pattern.
  const clicks = (folds) => reportOf({ model: ["logistic"], split: between(40, 50), folds }, rows);
  expect([(await clicks(1)).validation[0].auc > 0.9, (await clicks(2)).validation[0].auc < 0.8]).toEqual([true, true]);
});

test("ratings' folds are pooled, each of a tenth of the rows", async () => {
  const rows = Array.from({ length: 100 }, (_, row) => ({
    user: `u${row}`,
    item: `p${row}`,
    rating: row < 70 ? 2 + 2 * (row % 2) : row < 80 ? 5 : 3,
    time: new Date(start + row * DAY),
  }));
  const report = await reportOf(
    { task: "rating", model: ["baseline", "svd"], trials: 0, metric: "mae", folds: 2, force: true },
    rows,
  );
  // Nobody is known, so the mean is predicted: 3 for ten ratings of 5, and then 3.25 for ten of 3.
  expect(scoreOf(report, "svd")).toBeCloseTo((2 + 0.25) / 2, 6);
});

test.each([
  [{ model: ["ease", "gbdt"] }, /"recommend", and .*"click"/],
  [{ model: ["ease", "two-stage"] }, /`sources`/],
  [{ model: ["ease", "als"], options: { factors: 3 } }, /starts with one of ease.*"factors"/],
  [{ space: { factors: { low: 1, high: 3 } } }, /Name it with `model`/],
  [{ model: "als", space: { factorz: { low: 1, high: 3 } } }, /space for als.*factorz/],
  [{ model: "als", space: { factors: { low: 0, high: 3 } } }, /space for als.*factors/],
  [{ model: "als", space: { factors: { choices: [3] } }, options: { factors: 4 } }, /in both/],
  [{ model: "als", space: { factors: { choices: [3] } }, trials: 0 }, /needs trials/],
  [{ folds: 3, split: { by: "random" } }, /periods of time/],
  [{ folds: 12 }, /no row to train the first/],
])("%j is refused", (options, message) => expect(reportOf(options)).rejects.toThrow(message));
