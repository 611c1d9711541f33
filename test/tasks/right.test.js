// Defaults that must give the right list, or the right figure.

import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { HOUR } from "../../src/base/durations.ts";
import { seededRandom } from "../../src/base/random.ts";
import { evaluate, features, simulateShop, train, writeLists } from "../../src/index.ts";
import { interactions, useFolder } from "../support/harness.js";

const { file, fresh } = useFolder();
const itemsOf = async (list) => (await list).map(({ item }) => item);
const timed = (rows) => rows.map((row, place) => ({ ...row, time: Date.UTC(2024, 0, 1) + place * HOUR }));

test.each(["not_interested", "Dislike", "hide"])(
  "an item that got a %s is not offered until it is bought",
  async (event) => {
    const liked = interactions({ ann: "AB", bob: "ABC", cat: "AB", dan: "AB", eve: "AB" }).map((row) => ({
      ...row,
      event: "purchase",
    }));
    const rows = timed([
      ...liked,
      { user: "dan", item: "A", event },
      { user: "eve", item: "A", event },
      { user: "dan", item: "A", event: "view" },
      { user: "eve", item: "A", event: "purchase" },
    ]);
    const model = await train(rows, { model: "item-knn", trials: 0, repeats: true });
    expect(await itemsOf(model.recommend({ user: "dan" }))).not.toContain("A");
    expect(await itemsOf(model.recommend({ user: "eve" }))).toContain("A");
  },
);

test.each(["session_id", "user_id"])("the last item of a history is the latest, in a log by %s", async (who) => {
  const rows = timed(Array.from({ length: 80 }, (_, row) => ({ [who]: row >> 1, item: "AXBY"[row % 4] })));
  const model = await train(rows, { model: "ease", trials: 0 });
  expect([
    await itemsOf(model.recommend({ history: ["A", "B"] })),
    await itemsOf(model.recommend({ history: ["B", "A"] })),
  ]).toEqual([
    ["Y", "X"],
    ["X", "Y"],
  ]);
});

test("a condition matches a level of a path, and a value of a list however it is printed", async () => {
  const items = [
    {
      item: "A",
      category: "Home > Kitchen > Mugs",
      tags: '{red,"dark blue"}',
      labels: "['sale', 'new']",
      genres: "Drama, War",
      brand: "AC/DC",
    },
    { item: "B", category: "Home>Garden", tags: "{green}", labels: "['new']", genres: "War", brand: "AC" },
    { item: "C", category: "Homeware", tags: "{reddish,green}", labels: "['old']", genres: "Comedy", brand: "DC" },
  ];
  const model = await train(interactions({ ann: "ABC", bob: "AB", cat: "A" }), { items, model: "popular" });
  const found = async (where) => (await itemsOf(model.recommend({ where }))).join("");
  const wanted = [
    { category: "home" },
    { category: "Home>Kitchen" },
    { category: { not: "Garden" } },
    { tags: "red" },
    { tags: "dark blue" },
    { labels: "new" },
    { genres: "War" },
    { brand: "AC" },
  ];
  expect(await Promise.all(wanted.map(found))).toEqual(["AB", "A", "AC", "A", "A", "AB", "AB", "B"]);
});

test("a product keeps its cells through rows for its other images, and a full row replaces it", async () => {
  const items = file(
    "products.csv",
    "handle,title,price,sale,image\nA,Clay mug,9,yes,1\nA,,,,2\nB,Tin jug,5,yes,1\nB,Steel jug,6,,1\nC,Oak tray,7,,1\n",
  );
  const model = await train(interactions({ ann: "ABC", bob: "AB", cat: "A" }), { items, model: "popular" });
  expect((await model.recommend({ where: { price: { min: 6 } } })).map(({ title }) => title)).toEqual([
    "Clay mug",
    "Steel jug",
    "Oak tray",
  ]);
  expect(await itemsOf(model.recommend({ where: { sale: true } }))).toEqual(["A"]);
  const joined = await features({ handle: "id" })
    .join("items", { title: "text", image: "number" }, { on: "handle" })
    .derive((c) => ({ title: c.title }))
    .fit([{ handle: "A" }], { tables: { items } });
  expect(joined.transformRow({ handle: "A" }).title).toBe("Clay mug");
});

test("no spreadsheet finds a formula in a CSV file, whatever it splits at, and the ids come back", async () => {
  const ids = ["a;=1+1;b", "c\t@x", "d\n-2+3", "=e;'+f", 'g;"=h', "plain; text"];
  const path = fresh("lists.csv");
  await writeLists(
    ids.map((item) => ({ item, rank: 1, score: 1, fallback: false })),
    path,
  );
  const text = readFileSync(path, "utf8");
  expect(text).not.toMatch(/(^|[,;\t\n])"*[=+@-]/);
  expect(text).toContain('"plain; text"');
  const fitted = await features({ item: "id" })
    .derive((c) => ({ item: c.item }))
    .fit(path);
  expect(await itemsOf(fitted.transform(path).toRows())).toEqual(ids);
});

test("a rating far off the scale is set aside and counted", async () => {
  const rows = Array.from({ length: 60 }, (_, row) => ({ user: row % 7, item: row % 9, rating: 1 + (row % 5) }));
  const options = { task: "rating", model: "baseline", trials: 0 };
  const clean = await train(rows, options);
  const dirty = await train([...rows, { user: 1, item: 20, rating: 99 }, { user: 1, item: 21, rating: -99 }], options);
  expect(await dirty.predict({ user: 1, item: 2 })).toBe(await clean.predict({ user: 1, item: 2 }));
  expect(dirty.report.notes.join()).toMatch(/Set aside 2 ratings far outside the scale of 1 to 5/);
});

test("with sampled negatives, the report estimates what a later file of any size gives", async () => {
  const log = [...simulateShop({ users: 200, items: 300, sessions: 1500, seed: 4 }).events];
  const cut = Math.floor(0.9 * log.length);
  const model = await train(log.slice(0, cut), { negatives: { count: 4 }, model: "logistic" });
  for (const later of [log.slice(cut), log.slice(cut, cut + 150)])
    expect(Math.abs((await evaluate(model, later)).metrics.auc - model.report.test.metrics.auc)).toBeLessThan(0.07);
});

test("a click model is not measured on a part of its own training rows", async () => {
  const random = seededRandom(2);
  const rows = Array.from({ length: 3000 }, () => ({
    ad: `a${Math.floor(700 * random())}`,
    label: Number(random() < 0.5),
  }));
  const model = await train(rows.slice(0, 2000), { model: "gbdt", options: { iterations: 5 } });
  await expect(evaluate(model, rows.slice(500, 1500))).rejects.toThrow(/trained on many rows/);
  expect((await evaluate(model, rows.slice(2000))).examples).toBe(1000);
});

test("a catalogue's sales rank is for rules alone, unless it is said to be known beforehand", async () => {
  const rows = Array.from({ length: 40 }, (_, item) =>
    Array.from({ length: 1 + item }, (_, user) => ({ user, item })),
  ).flat();
  const items = Array.from({ length: 42 }, (_, item) => ({
    item,
    sales_rank: item < 40 ? 40 - item : [1, 40][item - 40],
    shelf: `s${item % 2}`,
  }));
  const similarTo = async (model) => (await model.similar({ item: 40, allow: [2, 38] })).map(({ score }) => score);
  const plain = await train(rows, { items, model: "content", trials: 0 });
  const told = await train(rows, { items, model: "content", trials: 0, kinds: { sales_rank: "number" } });
  expect([new Set(await similarTo(plain)).size, new Set(await similarTo(told)).size]).toEqual([1, 2]);
  expect(await itemsOf(plain.recommend({ where: { sales_rank: 2 } }))).toEqual(["38"]);
});
