// The top-N split and its matrices, as `prepare` writes them.

import { expect, test } from "vitest";
import { evaluate, prepare, simulateShop, train } from "../../src/index.ts";
import { useEngine, useFolder } from "../support/harness.js";

const { engine, rowsIn } = await useEngine();
const { fresh } = useFolder();

async function read({ file }) {
  const { table, names } = await engine.scan(file, { format: "parquet" });
  const named = (row) => Object.fromEntries(Object.values(row).map((cell, place) => [names[place], cell]));
  return (await rowsIn(table)).map(named);
}

const shop = [...simulateShop({ users: 150, items: 60, sessions: 900, days: 30 }).events];

test.each([undefined, { by: "random", size: 0.2 }])(
  "the parts are those that training measures on: %j",
  async (split) => {
    const options = { split, seed: 3, model: "item-knn", trials: 0 };
    const { report } = await train(shop, options);
    const prepared = await prepare(shop, { task: "recommend", split, seed: 3, out: fresh("parts") });
    const { parts } = prepared;
    expect(prepared).toMatchObject({ split: report.split, users: report.users, items: report.items });
    expect(parts.train.events + parts.validation.events + parts.test.events).toBe(shop.length);
    // A model of the first two parts alone scores on the third just what training's test gave.
    const known = [...(await read(parts.train)), ...(await read(parts.validation))];
    const earlier = await train(
      known.toSorted((a, b) => a.time - b.time),
      options,
    );
    expect(earlier.report.aim).toEqual(report.aim);
    const { users, metrics } = await evaluate(earlier, parts.test.file);
    expect(users).toBe(report.test.users);
    expect(metrics.ndcg).toBeCloseTo(report.test.metrics.ndcg, 10);
  },
);

test("each matrix has the strengths of its own events, and all number users and items alike", async () => {
  const log = [
    ["ann", "007", "view", 1],
    ["bob", "B", "purchase", 2],
    ["bob", "B", "refund", 3],
    ["ann", "007", "view", 4],
    ["bob", "C", "purchase", 11],
    ["ann", "007", "view", 12],
    ["cy", "B", "purchase", 21],
  ].map(([user, item, event, day]) => ({ user, item, event, time: Date.UTC(2024, 0, day) }));
  const { parts, matrices, users, items } = await prepare(log, {
    task: "recommend",
    events: { view: 1, purchase: 5, refund: -5 },
    split: { by: "time", dates: ["2024-01-10", "2024-01-20"] },
    out: fresh("parts"),
  });
  expect([await read(parts.train), await read(parts.test)]).toEqual([log.slice(0, 4), log.slice(6)]);
  expect([users, items, parts.train.positives]).toEqual([3, 3, 3]);
  const entries = async (name) => (await read(matrices[name])).map(Object.values);
  expect(await entries("train")).toEqual([["ann", "007", 0, 0, expect.closeTo(Math.log2(3), 6)]]);
  const known = [
    ["ann", "007", 0, 0, 2],
    ["bob", "C", 1, 2, 5],
  ];
  expect(await entries("train-validation")).toEqual(known);
  expect(await entries("all")).toEqual([...known, ["cy", "B", 2, 1, 5]]);
});

test.each([
  [{ task: "rating" }, /task/],
  [{ task: "recommend", funnel: ["cart", "purchase"] }, /for the task "recommend".*funnel/],
  [{ repeats: true }, /for the task "click".*repeats/],
])("refuses %j", async (options, message) => {
  await expect(prepare(shop, { out: fresh("parts"), ...options })).rejects.toThrow(message);
});
