// New items, new users and queries, in a shop where cooks buy mugs and campers buy tents.

import { describe, expect, test } from "vitest";
import { seededRandom } from "../../src/base/random.ts";
import { attributeReader, orMissing } from "../../src/dataset/attributes/cells.ts";
import { load, train } from "../../src/index.ts";
import { cli, interactions, useFolder } from "../support/harness.js";

const { fresh, file } = useFolder();
const random = seededRandom(3);
const COLOURS = ["red", "blue", "green", "white", "black"];
const isMug = ({ item }) => Number(item) % 2 === 0;

// Items 40 and 41, and users 60 and 61, have no events.
const items = Array.from({ length: 42 }, (_, id) => ({
  sku: id,
  title: `${COLOURS[id % 5]} ${id % 2 === 0 ? "ceramic mug" : "canvas tent"} no${id}`,
  price: `$${10 + 90 * (id % 2) + id}.50`,
}));
const users = Array.from({ length: 62 }, (_, id) => ({ id, age: id % 2 === 0 ? 60 : 25, town: `t${id % 3}` }));
const events = users
  .slice(0, 60)
  .flatMap(({ id }) => Array.from({ length: 6 }, () => ({ user: id, item: 2 * Math.floor(random() * 20) + (id % 2) })));
const quick = { items, users, trials: 0, threads: 1 };

describe.each(["ease", "content", "two-tower"])("%s with a catalogue and a table of users", async (model) => {
  const out = fresh("model");
  const trained = await train(events, { ...quick, model, out });
  const recommender = await load(out);

  test("recommends a new item to those who like its kind, and finds what it is like", async () => {
    for (const user of [0, 1]) {
      const list = await recommender.recommend({ user, allow: [40, 41] });
      expect(list[0]).toMatchObject({ item: `${40 + user}`, fallback: false });
      expect(list).toEqual(await trained.recommend({ user, allow: [40, 41] }));
    }
    expect((await recommender.similar({ item: 40, n: 5 })).map(isMug)).toEqual(Array(5).fill(true));
    expect((await recommender.recommend({ history: [41], n: 5 })).some(isMug)).toBe(false);
  });

  test("gives a new user a list from their attributes, in the table or in the request", async () => {
    const mugsFor = async (request) => (await recommender.recommend({ ...request, n: 5 })).filter(isMug).length;
    expect([await mugsFor({ user: 60 }), await mugsFor({ user: 61 })]).toEqual([5, 0]);
    expect([
      await mugsFor({ attributes: { Age: "63" } }),
      await mugsFor({ user: 60, attributes: { age: 25 } }),
    ]).toEqual([5, 0]);
    expect((await recommender.recommend({ user: "nobody" }))[0].fallback).toBe(true);
    await expect(recommender.recommend({ attributes: { height: 2 } })).rejects.toThrow(/no attribute "height"/);
  });

  test("lists only what matches a query: first what has more of its words, and then by taste", async () => {
    const found = async (request) =>
      (await recommender.recommend({ ...request, n: 50 })).map(({ item }) => items[item].title);
    const all = await found({ query: "Red CERAMIC mugs" });
    expect(all.slice(0, 5).every((title) => title.startsWith("red ceramic mug"))).toBe(true);
    expect(all).toHaveLength(21 + 4);
    expect((await found({ query: "blue", user: 60 }))[0]).toMatch("blue ceramic mug");
    expect((await found({ query: "blue", user: 61 }))[0]).toMatch("blue canvas tent");
    expect(await found({ query: "teapot" })).toEqual([]);
  });
});

test("a split by items measures among items that training never met, and noise in the catalogue shows as chance", async () => {
  const options = { ...quick, model: "content", split: { by: "items", size: 0.25 }, k: 3 };
  const { test: real } = (await train(events, options)).report;
  const unrelated = items.map(({ sku }) => ({ sku, colour: COLOURS[Math.floor(random() * 5)] }));
  const { test: noise } = (await train(events, { ...options, items: unrelated })).report;
  expect(real.metrics.coverage).toBeLessThanOrEqual(10 / 42);
  expect(real.metrics.recall).toBeGreaterThan(0.5);
  expect(noise.metrics.recall).toBeLessThan(0.42);
});

test("a dirty catalogue trains: the last of an id is kept, and what was dropped is counted", async () => {
  const rows = [
    { asin: "A", title: "stale garden hose", tags: ["x"], price: "$5.00", own: [1, 0.5] },
    { asin: "B", title: "红色陶瓷杯", tags: [], price: "$1,200.00", own: [0.5, 1] },
    { asin: "C", title: '<span class="a-size-medium"', tags: ["x", "y"], price: ".a-box{margin:0}", own: [1, 2, 3] },
    { asin: "D", title: "", price: "3,50", own: [0.4, 1] },
    { asin: "A", title: "蓝色陶瓷杯", tags: ["y"], price: "7", own: [1, -0.5], photo: "https://example.com/a.jpg" },
    { title: "no id at all" },
  ];
  const options = { items: rows, model: "content" };
  const recommender = await train(interactions({ ann: "AC", bob: "ABC" }), options);
  const notes = recommender.report.notes.join("\n");
  for (const note of [
    "Read 4 items",
    "Skipped 1 row of the input with no id",
    "Skipped 1 row of the input with a repeated id",
    '"price" of the input has 1 cell taken as missing',
    '"own" of the input has 1 cell taken as missing, since it is not a vector of 2',
    '"photo" of the input is not used without `imageModel`',
  ])
    expect(notes).toContain(note);
  const found = async (query) => (await recommender.recommend({ query })).map(({ item }) => item);
  expect([await found("蓝色杯"), await found("hose"), await found("span")]).toEqual([["A", "B"], [], []]);
  expect((await recommender.similar({ item: "D" }))[0].item).toBe("B");
});

test("the ids' column is found by its values, and a table with none of the log's ids is refused", async () => {
  const log = interactions({ ann: "AB", bob: "BC" });
  const { report } = await train(log, { items: file("items.csv", "title,ref\nmug,A\npot,B\n"), model: "popular" });
  expect(report.notes.join("\n")).toMatch(/by column "ref"/);
  const numbered = train(interactions({ ann: "12", bob: "23" }), {
    items: file("items.csv", ",ref,title\n1,3,mug\n2,1,pot\n3,2,cup\n"),
  });
  await expect(numbered).rejects.toThrow(/Any of "", "ref" .* could hold the ids/);
  const events = file("log.csv", "user,item\n1,A\n2,B\n");
  const other = file("items.csv", "item_id,title\nX,mug\n");
  const { status, stderr } = cli("train", events, "--items", other, "--out", fresh("model"));
  expect([status, stderr]).toEqual([1, expect.stringMatching(/No id in column "item_id".*--columns items=NAME/)]);
});

test("a click model learns from the catalogue's columns, and so predicts for a new item", async () => {
  const rows = Array.from({ length: 600 }, (_, row) => ({
    item: row % 40,
    label: Number(random() < (row % 2 ? 0.1 : 0.8)),
  }));
  const dirty = items.map(({ sku, title, price }) => ({
    title,
    ref: sku,
    price: sku === 3 ? "call us" : price,
    rank: sku,
  }));
  const options = { columns: { items: "ref" }, kinds: { "items.rank": "useless" }, model: "logistic", threads: 1 };
  const model = await train(rows, { ...options, items: dirty });
  expect(Object.keys(model.report.columns)).toEqual(["item", "title", "price"]);
  expect((await model.predict({ item: 40 })) - (await model.predict({ item: 41 }))).toBeGreaterThan(0.3);
  expect(model.report.features).toContain('.join("items"');
});

test("prices are read as people write them, and a doubtful one is not guessed", () => {
  const prices = {
    "$1,106": 1106,
    "1.234,50 €": 1234.5,
    "12.5 USD": 12.5,
    "1,234,567": 1234567,
    "-3,5": -3.5,
    "12%": 12,
    "1,106": null,
  };
  expect(
    Object.keys(prices)
      .map(attributeReader({ meaning: "number" }))
      .map(orMissing),
  ).toEqual(Object.values(prices));
});
