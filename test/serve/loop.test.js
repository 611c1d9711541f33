// From the server to a training and back.

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { DAY } from "../../src/base/durations.ts";
import { evaluate, load, train } from "../../src/index.ts";
import { interactions, useFolder } from "../support/harness.js";
import { open } from "../support/serving.js";

const { fresh } = useFolder();
const START = Date.UTC(2024, 0, 1);
const pairs = interactions({ ann: "ABC", bob: "ABD", cat: "BCE", dan: "ADE" });
const timed = pairs.map((row, place) => ({ ...row, time: new Date(START + (place - 20) * DAY).toISOString() }));
const QUICK = { model: "item-knn", trials: 0, force: true };

async function serving(rows, options = {}) {
  const out = fresh("model");
  const retrain = (all, more) => train(all, { ...QUICK, ...options, out, ...more });
  await retrain(rows);
  const server = await open(out);
  /** Requests go on all the while, and each must succeed. */
  async function swap(...given) {
    const { model } = await server.get("/health");
    const trained = await retrain(...given);
    while ((await server.ask("recommend", { user: "ann" })).model === model)
      await new Promise((resume) => setTimeout(resume, 5));
    return trained;
  }
  const itemsOf = async (user) =>
    (await server.get(`/v1/users/${user}`)).events
      .map(({ item }) => item)
      .sort()
      .join("");
  return { ...server, out, store: `${out}.store`, swap, itemsOf };
}

describe("tonight's export repeats today's events, with no ids", () => {
  test.each([
    ["to the millisecond", 1],
    ["to the second", 1000],
    ["as dates", DAY],
  ])("and times %s", async (_, grain) => {
    const server = await serving(timed);
    const live = [..."DEE"].map((item, place) => ({ user: "ann", item, time: START + 5300 + place * 100 }));
    await server.send(
      ...live,
      { user: "ann", item: "E", time: START + 5600 },
      { user: "bob", item: "C", time: START + 5700 },
    );
    await server.swap([
      ...timed,
      ...live.map((row) => ({ ...row, time: new Date(row.time - (row.time % grain)).toISOString() })),
    ]);
    expect([await server.itemsOf("ann"), await server.itemsOf("bob")]).toEqual(["ABCDEEE", "ABCD"]);
  });

  test("and a time just before the server's own stamp", async () => {
    const server = await serving(timed);
    const time = new Date(Date.now() - 50).toISOString();
    await server.send({ user: "ann", item: "D" });
    await server.swap([...timed, { user: "ann", item: "D", time }]);
    expect(await server.itemsOf("ann")).toBe("ABCD");
    await server.send({ user: "ann", item: "D" });
    expect(await server.itemsOf("ann")).toBe("ABCDD");
  });

  test("and no times", async () => {
    const server = await serving(pairs);
    await server.send({ user: "ann", item: "D" }, { user: "ann", item: "E" });
    await server.swap([...pairs, { user: "ann", item: "D" }]);
    expect(await server.itemsOf("ann")).toBe("ABCDE");
  });
});

test.each([
  ["times", timed],
  ["no times", pairs],
])(
  "training reads the store beside files with %s, and what comes after still counts, however late",
  async (_, rows) => {
    const server = await serving(rows);
    const live = [
      { user: "eve", item: "A", time: START },
      { user: "eve", item: "F", time: START + 2 * DAY },
    ];
    await server.send(...live);
    const exported = rows === timed ? { ...live[0], time: new Date(START).toISOString() } : { user: "eve", item: "A" };
    const { report, items } = await server.swap([...rows, exported], { store: server.store });
    expect([report.events, items.includes("F"), await server.itemsOf("eve")]).toEqual([14, true, "AF"]);
    await server.send({ user: "eve", item: "B", time: START + DAY });
    expect(await server.itemsOf("eve")).toBe("ABF");
  },
);

test("a deleted user stays out of later training, with or without the store, and what they do afterwards is kept", async () => {
  const users = ["ann", "bob", "cat", "dan"].map((user, place) => ({ user, town: `t${place % 2}` }));
  const server = await serving(timed, { users });
  await server.send({ user: "ann", item: "E" });
  await server.remove("/v1/users/ann");
  const without = await server.swap(timed);
  expect([without.report.events, without.users, await server.itemsOf("ann")]).toEqual([9, ["bob", "cat", "dan"], ""]);
  const stored = readdirSync(server.out).filter((name) => name.endsWith(".array"));
  expect(stored.map((name) => readFileSync(join(server.out, name), "latin1")).join()).not.toContain('"ann"');

  await server.send({ user: "ann", item: "D" });
  const out = fresh("elsewhere");
  expect((await train(timed, { ...QUICK, out, store: server.store })).report.events).toBe(10);
  expect((await load(out)).users).toContain("ann");
  await server.swap(timed, { store: server.store });
  expect(await server.itemsOf("ann")).toBe("D");
});

test("an edit outlasts a catalogue that lags behind it, and gives way to a new value", async () => {
  const catalogue = (a, b) => [..."ABCDE"].map((item, place) => ({ item, price: [a, b][place] ?? place }));
  const server = await serving(timed, { items: catalogue(10, 10) });
  for (const price of [11, 12])
    await server.ask("items", {
      items: [
        { item: "A", price },
        { item: "B", price },
        { item: "G", price },
      ],
    });
  await server.swap(timed, { items: catalogue(11, 50) });
  const prices = await Promise.all(
    [..."ABG"].map(async (item) => (await server.get(`/v1/items/${item}`)).attributes.price),
  );
  expect(prices).toEqual([12, 50, 12]);
});

test("a damaged model leaves the old one serving, until it is mended", async () => {
  const server = await serving(timed);
  const { model } = await server.get("/health");
  const other = fresh("other");
  await train(timed.slice(1), { ...QUICK, out: other });
  const copy = (name) => writeFileSync(join(server.out, name), readFileSync(join(other, name)));
  copy("manifest.json");
  await expect.poll(async () => (await server.get("/health")).refusedModel, { timeout: 10_000 }).toMatch(/damaged/);
  expect((await server.ask("recommend", { user: "ann" })).model).toBe(model);
  readdirSync(other).forEach(copy);
  await expect.poll(async () => (await server.get("/health")).model, { timeout: 10_000 }).not.toBe(model);
  expect(await server.get("/health")).not.toHaveProperty("refusedModel");
});

test("orders from an export and clicks from the server all count, before and after each retrain", async () => {
  const server = await serving(timed);
  await server.send(
    { user: "eve", item: "A", event: "view" },
    { user: "eve", item: "B", event: "view" },
    { user: "eve", item: "B", event: "cart" },
  );
  const check = async () => {
    expect(await server.itemsOf("eve")).toBe("ABB");
    // Only a purchase would take an item off her list.
    expect(await server.list({ user: "eve" })).toEqual(expect.arrayContaining(["A", "B"]));
  };
  await check();
  const later = [
    ...timed,
    { user: "bob", item: "E", time: new Date().toISOString() },
    { user: "cat", item: "A", time: "2052-01-01" },
  ];
  await server.swap(later);
  await check();
  const model = await server.swap(later, { store: server.store, reuse: server.out, model: undefined });
  await check();
  expect([model.report.events, model.report.notes.join("\n")]).toEqual([
    16,
    expect.stringMatching(/Set aside 1 row.*future.*Kept 3 events.* 0 more/s),
  ]);
  expect((await evaluate(model, [{ user: "ann", item: "D", time: Date.now() }])).users).toBe(1);
  await server.send({ user: "eve", item: "C" });
  expect(Date.parse((await server.get("/v1/users/eve")).events[0].time)).toBeLessThanOrEqual(Date.now());
});

test("in a log with no types, a refund cancels and a dislike takes the item away", async () => {
  const server = await serving(timed, { repeats: true });
  await server.send(
    { user: "eve", item: "A" },
    { user: "eve", item: "A", event: "refund" },
    { user: "ann", item: "D", event: "dislike" },
  );
  expect((await server.ask("recommend", { user: "eve" })).items[0].fallback).toBe(true);
  expect((await server.list({ user: "ann" })).sort().join("")).toBe("ABCE");
});

test("where sessions are users, a guest's stored and exported events are one history", async () => {
  const rows = timed.map(({ user, ...row }) => ({ session_id: user, ...row }));
  const server = await serving(rows);
  await server.send({ session_id: "ann", item: "D" }, { session: "eve", item: "A" });
  for (const options of [{}, { store: server.store }]) {
    await server.swap([...rows, { ...rows[0], item: "E", session_id: `x${options.store}` }], options);
    expect([
      await server.itemsOf("ann"),
      await server.itemsOf("session:eve"),
      await server.list({ session: "ann" }),
    ]).toEqual(["ABCD", "A", ["E"]]);
  }
});

test("a second export of the same date is another export", async () => {
  const date = new Date().toISOString().slice(0, 10);
  const rows = [...timed, { user: "bob", item: "E", time: date }];
  const server = await serving(rows);
  await server.send({ user: "eve", item: "A" });
  await server.swap([...rows, { user: "eve", item: "A", time: date }]);
  expect(await server.itemsOf("eve")).toBe("A");
});

test("training keeps late events and guests' sessions through a deletion, and survives a stored cell of the wrong kind", async () => {
  const server = await serving(timed);
  await server.send({ user: "eve", item: "A", time: timed[0].time }, { session: "s", item: "B" });
  await server.remove("/v1/users/dan");
  await server.swap(timed, { store: server.store });
  expect([await server.itemsOf("eve"), (await server.ask("recommend", { session: "s" })).items[0].fallback]).toEqual([
    "A",
    false,
  ]);
  await server.send({ user: "eve", item: "C", quantity: "two" });
  const { report } = await train(
    timed.map((row) => ({ ...row, quantity: 1 })),
    { ...QUICK, store: server.store },
  );
  expect([report.events, report.notes.join()]).toEqual([11, expect.stringContaining('1 stored cell of "quantity"')]);
});
