import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { memory } from "../../examples/plugins/memory-store.ts";
import { evaluate, listStats, load, loadConfig, recommendAll, simulateShop, train } from "../../src/index.ts";
import { metricContract, rankerContract, retrieverContract, storeContract } from "../../src/testing/index.ts";
import { cli, interactions, testAll, useFolder } from "../support/harness.js";
import { open } from "../support/serving.js";

const { fresh, file } = useFolder();
const EXAMPLE = fileURLToPath(new URL("../../examples/plugins/recsmith.config.ts", import.meta.url));
const { plugins } = await loadConfig(EXAMPLE);
const { nearby } = plugins.retrievers;
const events = [...simulateShop({ users: 60, items: 40, sessions: 200 }).events];
const tiny = interactions({ ann: "AB", bob: "ABC", cat: "BCD", dan: "DE" });
const itemsOf = (list) => list.map(({ item }) => item);

/** Goes by the one number that differs most between the classes. */
const stump = {
  defaults: { step: 1 },
  space: { step: { low: 0.5, high: 2 } },
  fit({ fields, training: { columns, labels } }) {
    const mean = (values) => values.reduce((sum, value) => sum + (value || 0), 0) / values.length;
    const splits = columns.map(({ values }, field) => {
      if (fields[field].type !== "number") return [field, 0, 0];
      const cut = mean(values);
      const share = (label) => mean(values.filter((_, row) => labels[row] > 0 === label).map((value) => value > cut));
      return [field, cut, share(true) - share(false) || 0];
    });
    return { split: Float64Array.from(splits.sort((a, b) => Math.abs(b[2]) - Math.abs(a[2]))[0]) };
  },
  load: ({ split: [field, cut, lead] }, { step }) => ({
    score: ({ columns }) => columns[field].values.map((value) => step * (value > cut ? lead : -lead)),
  }),
};

describe("the contracts", () => {
  let stores = 0;
  describe("a retriever", () => testAll(retrieverContract(nearby, { options: { window: 20 } })));
  describe("a metric", () => testAll(metricContract(plugins.metrics.rbp)));
  describe("a ranker", () => testAll(rankerContract(stump)));
  describe("a store", () => testAll(storeContract(memory, () => `memory://${stores++}`)));

  test("fail for plugins that break them", async () => {
    const failures = async (contract) =>
      (await Promise.allSettled(Object.values(contract).map((check) => check()))).filter(({ reason }) => reason).length;
    const blind = { fit: () => ({}), load: () => ({ score: (_, scores) => scores?.fill(1) }) };
    expect(await failures(retrieverContract(blind))).toBe(1);
    expect(await failures(retrieverContract(blind, { findsTaste: false }))).toBe(0);
    expect(await failures(rankerContract(stump, { options: { step: -1 } }))).toBe(1);
    expect(await failures(metricContract({ ofUser: ({ items }) => 1 / items.length }))).toBe(1);
    const forgetful = async (...given) => ({ ...(await memory(...given)), records: async () => [] });
    const contract = Object.entries(storeContract(forgetful, () => `memory://${stores++}`));
    expect(await failures(Object.fromEntries(contract.slice(0, 4)))).toBe(1);
  });
});

test("the example is tuned by its own metric, is a source of two stages, and is saved and served", async () => {
  expect(readFileSync(EXAMPLE, "utf8").split("\n").length).toBeLessThan(50);
  const out = fresh("model");
  const options = { plugins, sources: ["nearby", "ease"], metric: "rbp", trials: 4, effort: "quick", threads: 1, out };
  const trained = await train(events, options);
  const { model, validation, recalls, test: tested } = trained.report;
  const { trials, score, options: chosen } = validation.find((entry) => entry.model === "nearby");
  expect(new Set(trials.map((trial) => trial.score)).size).toBeGreaterThan(1);
  expect(chosen).toMatchObject(trials.find((trial) => trial.score === score).settings);
  expect([model, ...recalls.slice(0, 2).map(({ source }) => source)]).toEqual(["two-stage", "nearby", "ease"]);
  expect(recalls[0].recall).toBeGreaterThan(0);
  expect(tested.metrics.rbp).toBeGreaterThan(0);

  const user = trained.users[0];
  const list = await trained.recommend({ user, explain: true });
  expect(await (await load(out, { plugins })).recommend({ user, explain: true })).toEqual(list);
  const server = await open(out, { plugins: { ...plugins, stores: { memory } }, store: "memory://shop" });
  expect(await server.list({ user })).toEqual(itemsOf(list));
  await server.send({ user: "new", item: list[0].item }, { user: "other", item: "unheard of" });
  for (const asking of ["new", "other", "stranger"]) expect(await server.list({ user: asking })).toHaveLength(10);
  await server.close();
  const fromStore = { plugins: { ...plugins, stores: { memory } }, store: "memory://shop" };
  expect((await listStats(out, fromStore)).rows[0].lists).toBe(4);
  const again = await train(events, { ...fromStore, model: "popular", trials: 0, force: true, threads: 1 });
  expect(again.users).toContain("new");

  for (const opening of [() => load(out), () => open(out), () => train(events, { reuse: out })])
    await expect(opening()).rejects.toThrow(/needs the retriever "nearby".*`plugins`/);
  await expect(open(out, { plugins, store: "memory://shop" })).rejects.toThrow(/for memory:\/\/ with `plugins`/);
});

test("a retriever's scores are the list, and a metric is the mean of its users", async () => {
  const own = { ...plugins, metrics: { ...plugins.metrics, cost: { ofUser: ({ items }) => -items.length } } };
  const model = await train(tiny, { plugins: own, model: "nearby", options: { window: 1, recency: 0.5 }, trials: 0 });
  // Ann had B last. It is beside C twice, and A is beside neither C nor D.
  expect((await model.recommend({ user: "ann", n: 1 }))[0]).toMatchObject({
    item: "C",
    score: expect.closeTo(Math.log(3)),
  });
  const { metrics } = await evaluate(model, interactions({ ann: "C", dan: "A" }), { k: 1 });
  expect([metrics.rbp, metrics.cost]).toEqual([0.1, -1]);
});

test("a metric may be negative", async () => {
  const metrics = { misses: { ofUser: ({ items, relevant }) => -items.filter((item) => !relevant.has(item)).length } };
  const given = { plugins: { ...plugins, metrics }, trials: 0, threads: 1 };
  const { validation } = (await train(events, { ...given, model: ["popular", "nearby"], metric: "misses" })).report;
  expect(validation[1].score).toBeLessThan(validation[0].score);
  expect(validation[0].score).toBeLessThan(0);
});

test("a space of one's own keeps a plugin's whole numbers whole", async () => {
  const space = { window: { low: 4, high: 6 } };
  const [{ trials }] = (await train(events, { plugins, model: "nearby", space, threads: 1 })).report.validation;
  expect(trials.map(({ settings }) => settings.window).sort()).toEqual([4, 5, 6]);
});

test("a ranker predicts clicks, and is a second stage", async () => {
  const given = { plugins: { rankers: { stump } }, threads: 1, out: fresh("clicks") };
  const rows = Array.from({ length: 200 }, (_, row) => ({
    price: row % 50,
    label: Number(row % 50 < 25 !== (row % 7 === 0)),
  }));
  const { report } = await train(rows, { ...given, model: "stump", trials: 2 });
  expect(report.tuning[0].trials).toHaveLength(3);
  const [cheap, dear] = await (await load(given.out, { plugins: given.plugins })).predict([
    { price: 3 },
    { price: 40 },
  ]);
  expect([cheap > 0.6, dear < 0.4]).toEqual([true, true]);
  await expect(load(given.out)).rejects.toThrow('needs the ranker "stump"');

  const out = fresh("lists");
  const lists = await train(events, { ...given, sources: ["ease"], effort: "quick", ranker: { model: "stump" }, out });
  expect(
    new Set((await lists.recommend({ user: lists.users[0], n: 40 })).map(({ score }) => score)).size,
  ).toBeGreaterThan(1);
  await expect(load(out)).rejects.toThrow('needs the ranker "stump"');
});

test("the command line takes plugins from a config, and so do a batch's threads", async () => {
  const marked = fresh("marked");
  const source = `import { writeFileSync } from "node:fs";
    import { isMainThread } from "node:worker_threads";
    const load = () => ({ score({ items }, scores) {
      if (!isMainThread && items[0] === 0) writeFileSync(${JSON.stringify(marked)}, "thread");
      scores[(items[0] + 1) % scores.length] = 1;
    } });
    export default { plugins: { retrievers: { next: { fit: () => ({}), load } } } };`;
  const config = file("recsmith.config.js", source);
  const lines = Array.from({ length: 20_000 }, (_, user) => `u${user},p${user % 7}`);
  const log = file("events.csv", `user,item\n${lines.join("\n")}`);
  const out = fresh("model");
  expect(
    cli("train", log, "--model", "next", "--trials", "0", "--force", "--config", config, "--out", out).status,
  ).toBe(0);
  expect(cli("recommend", out, "--user", "u1").stderr).toMatch(/needs the retriever "next".*--config/);

  writeFileSync(marked, "");
  const lists = fresh("lists.csv");
  cli("recommend", out, "--all", "-n", "1", "--threads", "2", "--config", config, "--out", lists);
  expect(readFileSync(lists, "utf8").match(/^u\d+,p\d/gm)).toEqual(
    lines.map((_, user) => `u${user},p${(user + 1) % 7}`),
  );
  expect(readFileSync(marked, "utf8")).toBe("thread");

  const notes = [];
  const model = await load(out, { plugins: { ...(await loadConfig(config)).plugins } });
  for await (const _ of recommendAll(model, { threads: 2, onNote: (note) => notes.push(note) })) break;
  expect(notes.join()).toMatch(/one thread/);
});

test.each([
  [{ retrievers: { als: nearby } }, /als: that name is taken/],
  [{ retrievers: { "my model": nearby } }, /letters and digits/],
  [{ retrievers: { own: { fit: nearby.fit } } }, /own: load: expected a function/],
  [{ retrievers: { own: { ...nearby, defaults: {} } } }, /space: it names an option that has no default/],
  [{ retriever: {} }, /retriever/],
  [
    { retrievers: { own: { ...nearby, fit: () => ({ counts: new Uint8Array(3) }) } } },
    /"counts", which cannot be saved/,
  ],
  [{ retrievers: { own: { ...nearby, fit: () => ({ counts: [new Map()] }) } } }, /"counts", which cannot be saved/],
  [{ retrievers: { own: { ...nearby, fit() {} } } }, /no plain object/],
])("a wrong plugin is refused: %#", (wrong, message) =>
  expect(train(tiny, { plugins: wrong, model: "own", trials: 0 })).rejects.toThrow(message),
);
