import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { evaluate, evaluateLists, exportVectors, load, recommendAll, simulateShop, train } from "../../src/index.ts";
import { cli, csv, interactions, useFolder } from "../support/harness.js";
import { copyShop, open } from "../support/serving.js";

const { file, fresh } = useFolder();

const known = interactions({ ann: "AB", bob: "AC", cy: "ABD", di: "E" });
// Ann has seen A, Di has nothing new, and Ed is a stranger.
const later = interactions({ ann: "ACZ", bob: "B", cy: "C", di: "E", ed: "A" });
const ranked = (lists) =>
  Object.entries(lists).flatMap(([user, items]) => [...items].map((item, place) => ({ user, item, rank: place + 1 })));
const second = 1 / Math.log2(3);

test("a worked example, with a seen item, an unknown one, a repeated one and a user with no list", async () => {
  const notes = [];
  const lists = ranked({ ann: "AZC", bob: "BBD", ed: "A" }).reverse();
  const result = await evaluateLists(lists, later, { train: known, k: 3, onNote: (note) => notes.push(note) });
  expect(result).toMatchObject({ users: 3, unlisted: 1, coldUsers: 1 });
  expect(result.metrics.ndcg).toBeCloseTo(((second + 0.5) / (1 + second) + 1 + 0) / 3, 12);
  expect(result.metrics.precision).toBeCloseTo((2 / 3 + 1 / 3) / 3, 12);
  expect(result.metrics.recall).toBeCloseTo(2 / 3, 12);
  expect(result.metrics.coverage).toBeCloseTo(4 / 5, 12);
  expect(notes.join("\n")).toMatch(/no list.*1 user.*had seen them.*1 item/s);

  const withRepeats = await evaluateLists(lists, later, { train: known, k: [3, 1], repeats: true });
  expect(withRepeats).toMatchObject({ users: 4, otherK: [{ k: 1, metrics: { precision: 2 / 4 } }] });
  expect(withRepeats.metrics.ndcg).toBeCloseTo(2 / 4, 12);
});

test("scores make lists without the seen items, and rows with neither rank nor score go in order", async () => {
  const rows = ranked({ ann: "ADC" });
  const scores = rows.map(({ rank, ...ids }) => ({ ...ids, score: -rank })).reverse();
  const ndcgOf = async (lists) => 3 * (await evaluateLists(lists, later, { train: known })).metrics.ndcg;
  expect(await ndcgOf(scores)).toBeCloseTo(second / (1 + second), 12);
  expect(await ndcgOf(rows.map(({ rank: _, ...ids }) => ids))).toBeCloseTo(0.5 / (1 + second), 12);
  const objects = [{ user: "ann", items: rows.map(({ item, rank }) => ({ item_id: item, rank })).reverse() }];
  expect(await ndcgOf(objects)).toBeCloseTo(0.5 / (1 + second), 12);
  expect(await ndcgOf(file("lists.jsonl", '{"user":"ann","items":["A","D","C"]}\n'))).toBeCloseTo(
    0.5 / (1 + second),
    12,
  );
});

test("columns of other names are named, and numbers are not passed over in silence", async () => {
  const lists = ["C", "D"].map((rec, place) => ({ who: "ann", rec, pred: place }));
  const notes = [];
  const ndcgOf = async (listColumns) =>
    3 *
    (await evaluateLists(lists, later, { train: known, listColumns, onNote: (note) => notes.push(note) })).metrics.ndcg;
  const ids = { user: "who", item: "rec" };
  await expect(ndcgOf({ user: "who" })).rejects.toThrow(/No item column.*listColumns/);
  await expect(ndcgOf(ids)).rejects.toThrow(/"pred" .* may give the lists' order/);
  expect(await ndcgOf({ ...ids, score: "pred" })).toBeCloseTo(second / (1 + second), 12);
  expect(await ndcgOf({ ...ids, rank: null })).toBeCloseTo(1 / (1 + second), 12);
  expect(notes.join()).toContain("1 have fewer than 10 items");
});

test("equal scores do not gain from a file that puts the hits first", async () => {
  const users = Array.from({ length: 300 }, (_, user) => `u${user}`);
  const each = (items) => users.flatMap((user) => [...items].map((item) => ({ user, item })));
  const training = [...each("AF"), ...interactions({ other: "BCDE" })];
  const scores = each("BCDE").map((row) => ({ ...row, score: 1 }));
  const { metrics } = await evaluateLists(scores, each("B"), { train: training, k: 1, onNote() {} });
  expect(Math.abs(metrics.hitRate - 0.25)).toBeLessThan(0.08);
});

test.each([
  [ranked({ u1: "A" }), /No user in .* whose ids look like "ann"/],
  [ranked({ ann: "x" }), /No item in .* whose ids look like "A"/],
  [[...ranked({ ann: "C" }), ...ranked({ ann: "D" })], /"ann" has two items at rank 1/],
])("lists that cannot be meant are refused (%#)", async (lists, message) => {
  await expect(evaluateLists(lists, later, { train: known })).rejects.toThrow(message);
});

const events = [...simulateShop({ users: 150, items: 60, sessions: 900 }).events];
const cut = Math.floor(0.8 * events.length);
const folder = fresh("model");
const model = await train(events.slice(0, cut), { model: "als", trials: 0, options: { factors: 12 }, out: folder });

test("a model's own lists score as it does, and worse ones have a paired interval below zero", async () => {
  const own = [];
  for await (const list of recommendAll(model)) own.push(...list);
  const same = await evaluateLists(own, events.slice(cut), { against: model });
  const { metrics } = await evaluate(model, events.slice(cut));
  expect(same.metrics).toEqual(metrics);
  expect(same.against).toMatchObject({ model: "als", metrics, lead: { ndcg: [0, 0] } });

  const halved = own.filter(({ rank }) => rank <= 2).map(({ user, item, rank }) => ({ user, item, rank }));
  const [lists, test] = [halved, events.slice(cut)].map((rows) => file("rows.csv", csv(rows)));
  const { stdout } = cli("evaluate", folder, test, "--lists", lists);
  expect(stdout).toContain("the given lists are worse than the model's");
  expect(cli("evaluate", test, "--lists", lists).stderr).toContain("Give a model folder or --train FILE");
});

test("exported vectors give the model's scores", async () => {
  const vectors = exportVectors(model);
  const rows = [...vectors];
  const vectorOf = (kind, id) => rows.find((row) => row.kind === kind && row.id === id).vector;
  expect(vectors).toMatchObject({ source: "als", dimensions: 12 });
  expect(rows.filter(({ kind }) => kind === "item").map(({ id }) => id)).toEqual(model.items);
  for (const user of model.users.slice(0, 5))
    for (const { item, score } of await model.recommend({ user, n: 3 })) {
      const product = vectorOf("user", user).reduce((sum, value, at) => sum + value * vectorOf("item", item)[at], 0);
      expect(product).toBeCloseTo(score, 5);
    }
  const out = fresh("vectors.jsonl");
  expect(await vectors.toFile(out)).toBe(rows.length);
  expect(readFileSync(out, "utf8").trim().split("\n").map(JSON.parse)).toEqual(rows);
});

test("a deleted user has no vector, and a model with none says so", async () => {
  const shop = copyShop(fresh("shop"));
  const idsOf = async () => [...exportVectors(await load(shop))].map(({ id }) => id);
  const [user] = (await load(shop)).users;
  expect(await idsOf()).toContain(user);
  const server = await open(shop);
  await server.remove(`/v1/users/${user}`);
  await server.close();
  expect(await idsOf()).not.toContain(user);

  const popular = await train(events, { model: "popular" });
  expect(() => exportVectors(popular)).toThrow(/has no vectors, since it scores by "popular"/);
});
