import fc from "fast-check";
import { expect, test } from "vitest";
import { loadHistories } from "../../src/dataset/histories.ts";
import { simulateShop } from "../../src/dataset/simulate.ts";
import { cutOffs, splitEvents } from "../../src/dataset/splits.ts";
import { fetchRows } from "../../src/engine/query.ts";
import { eventsOf, interactions, makeRun, useEngine } from "../support/harness.js";

const { engine, rowsIn, tableOf } = await useEngine();

async function split(rows, options = {}, run = makeRun()) {
  const parts = await splitEvents(engine, await eventsOf(engine, rows, {}, run), { repeats: false, ...options }, run);
  const train = await rowsIn(parts.validation[0].known);
  const validation = await rowsIn(parts.validation[0].unseen);
  const known = await rowsIn(parts.test.known);
  const unseen = await rowsIn(parts.test.unseen);
  expect([train.length + validation.length, known.length + unseen.length]).toEqual([known.length, rows.length]);
  return { parts, train, validation, test: unseen };
}
const items = (rows) => rows.map(({ item }) => item).join("");
const shop = [...simulateShop({ users: 200, items: 80, sessions: 1000 }).events];

test("by time, the parts follow each other and no timestamp is divided", async () => {
  const daily = shop.map((event) => ({ ...event, event_time: event.event_time - (event.event_time % 86_400_000) }));
  const parts = await split(daily);
  const [train, validation, held] = [parts.train, parts.validation, parts.test].map((rows) =>
    rows.map(({ time }) => time),
  );
  expect(Math.max(...train)).toBeLessThan(Math.min(...validation));
  expect(Math.max(...validation)).toBeLessThan(Math.min(...held));
  expect(held.length / shop.length).toBeCloseTo(0.1, 1);
});

test("a time split that leaves almost nobody gives way to one per user, unless it was asked for", async () => {
  const rows = Array.from({ length: 400 }, (_, at) => ({ user: Math.floor(at / 10), item: at % 13, time: at }));
  const run = makeRun();
  expect((await split(rows, {}, run)).test).toHaveLength(40);
  expect(run.notes.join()).toMatch(/would leave 0 users to evaluate, so the split is per user/);
  expect((await split(rows, { split: { by: "time" } })).parts.split.by).toBe("time");
});

test("last-N goes by time, not by the file's order", async () => {
  const rows = [
    { user: "u", item: "B", time: 1700000002 },
    { user: "u", item: "A", time: 1700000001 },
  ];
  expect(items((await split(rows, { split: { by: "last" } })).test)).toBe("B");
});

test("last-N keeps a basket together, and something of every user in training", async () => {
  const rows = [..."ABCDEF"]
    .map((item, at) => ({ user: "u", item, time: [1, 2, 3, 4, 4, 5][at] }))
    .concat({ user: "v", item: "G", time: 9 });
  const parts = await split(rows, { split: { by: "last", size: 2 } });
  expect([parts.train, parts.validation, parts.test].map(items)).toEqual(["AG", "BC", "DEF"]);
});

test("a share of a user's rows is rounded up", async () => {
  const held = async (length) =>
    (
      await split(
        Array.from({ length }, (_, item) => ({ user: "u", item })),
        { split: { by: "last", size: 0.1 } },
      )
    ).test.length;
  expect([await held(2), await held(30), await held(31)]).toEqual([1, 3, 4]);
});

test("at random, a user's repeats of an item stay together, and only the seed changes the draw", async () => {
  const draw = (seed) => split(shop, { split: { by: "random" } }, makeRun({ seed }));
  const first = await draw(0);
  const again = await draw(0);
  const other = await draw(1);
  const trained = new Set(first.train.map(({ user, item }) => `${user} ${item}`));
  expect([...first.validation, ...first.test].filter(({ user, item }) => trained.has(`${user} ${item}`))).toEqual([]);
  expect(again.test).toEqual(first.test);
  expect(other.test).not.toEqual(first.test);
});

test("changing a held-out item changes nothing that is fitted on", async () => {
  const known = async (history) =>
    loadHistories(
      engine,
      (await split(interactions({ ann: history, bob: "BAE" }), { split: { by: "last" } })).parts.test.known,
    );
  expect(await known("ABC")).toEqual(await known("ABD"));
});

test("cut-offs are the exact percentiles of the times", async () => {
  const logs = fc.array(fc.integer({ min: -9, max: 40 }), { minLength: 1, maxLength: 60, size: "max" });
  for (const [steps, share] of fc.sample(fc.tuple(logs, fc.constantFrom(0.1, 0.15, 0.3)), 25)) {
    const table = await tableOf(
      { time: "time" },
      steps.map((step) => ({ time: step * 1_000_003 })),
    );
    const at = (level) => `percentile_disc(${level}) WITHIN GROUP (ORDER BY time DESC)`;
    const [{ first, second }] = await fetchRows(
      engine,
      `SELECT ${at(2 * share)} AS first, ${at(share)} AS second FROM ${table.sql}`,
    );
    expect(await cutOffs(engine, table, share)).toEqual([first, second]);
  }
});
