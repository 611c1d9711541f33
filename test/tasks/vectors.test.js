import { expect, test } from "vitest";
import { nearby } from "../../examples/plugins/recsmith.config.ts";
import { exportCandidates, load, simulateShop, train } from "../../src/index.ts";
import { interactions, useFolder } from "../support/harness.js";

const { fresh, file } = useFolder();
const log = interactions({ ann: "A", bob: "ABC", cat: "BCD", dan: "DE" });
const VECTORS = { A: [3, 4], B: [1, 0], C: [0, 10], D: [-3, 4], Z: [6, 8] };
const rows = Object.entries(VECTORS).map(([item, vector]) => ({ item, vector }));
const alone = { model: "vectors", trials: 0, threads: 1 };
const scores = (list) => list.map(({ item, score }) => `${item} ${Number(score.toFixed(4))}`);

test.each([
  ["rows", () => rows],
  [
    "an export, whose users may have the items' ids",
    () => ["item", "user"].flatMap((kind) => rows.map(({ item, vector }) => ({ kind, id: item, vector }))),
  ],
  [
    "lists as text",
    () => file("v.csv", `name,id,v\n${rows.map(({ item, vector }) => `x,${item},"[${vector}]"\n`).join("")}`),
  ],
  [
    "a column for each number",
    () => file("v.csv", `sku,x,y\n${rows.map(({ item, vector }) => `${item},${vector}\n`).join("")}`),
  ],
])("scores are cosines, from %s", async (_, source) => {
  const out = fresh("model");
  await train(log, { ...alone, vectors: source(), out });
  const model = await load(out);
  expect(scores(await model.recommend({ user: "ann", n: 3 }))).toEqual(["C 0.8", "B 0.6", "D 0.28"]);
  expect(scores(await model.similar({ item: "D", n: 2 }))).toEqual(["C 0.8", "A 0.28"]);
});

test("or dot products, and a catalogue's item with no events has its own", async () => {
  const items = [..."ABCDEZ"].map((item) => ({ item, colour: "red" }));
  const model = await train(log, { ...alone, vectors: rows, items, options: { similarity: "dot" } });
  expect(scores(await model.recommend({ user: "ann", n: 2 }))).toEqual(["Z 50", "C 40"]);
});

test("they are a source of two stages unasked, as a plugin is, and must be given again", async () => {
  const { events, catalogue } = simulateShop({ users: 60, items: 40, sessions: 200 });
  const vectors = catalogue.map(({ item_id, price }) => ({ item_id, vector: [Math.cos(price), Math.sin(price)] }));
  const all = [...events];
  const out = fresh("model");
  const plugins = { retrievers: { nearby } };
  const { report } = await train(all, { plugins, model: "two-stage", effort: "quick", vectors, threads: 1, out });
  expect(report.recalls.find(({ source }) => source === "vectors").candidates).toBeGreaterThan(5);
  expect(report.recalls.map(({ source }) => source)).toContain("nearby");
  const { features } = await exportCandidates(await load(out, { plugins }), fresh("candidates.csv"));
  expect(features).toContain("rank_by_vectors");
  await expect(train(all, { reuse: out, plugins })).rejects.toThrow(/Give it with `vectors`/);
});

test.each([
  [[...rows, rows[0]], /"A" has two vectors/],
  [[...rows, { item: "E", vector: [1, 2, 3] }], /"E" has 3 numbers, and the first has 2/],
  [
    [
      { item: "A", x: 1, y: 2 },
      { item: "B", x: 1, y: null },
    ],
    /"B" has a number that is missing/,
  ],
  [[{ item: "Q", vector: [1, 2] }], /No item of the log/],
  [[{ item: "A", one: [1, 2], other: [3, 4] }], /one column of lists/],
  [undefined, /needs a table/],
])("a wrong table is refused: %#", (vectors, message) =>
  expect(train(log, { ...alone, vectors })).rejects.toThrow(message),
);
