import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { seededRandom } from "../../src/base/random.ts";
import { count, equal, features, load, recommendAll, simulateShop, train } from "../../src/index.ts";
import { assembleRequest } from "../../src/pipeline/request.ts";
import { makeExamples } from "../../src/tasks/recommend/train/ranker/examples.ts";
import { pipelineOf } from "../../src/tasks/recommender.ts";
import { makeRun, useFolder } from "../support/harness.js";
import { DAY } from "../support/operators.js";
import { open } from "../support/serving.js";

const { fresh } = useFolder();
const shop = simulateShop({ users: 90, items: 200, sessions: 650 });
const events = [...shop.events];
const out = fresh("model");
const options = { trials: 1, model: "two-stage" };
const recommender = await train(events, { ...options, threads: 2, out });
const { report } = recommender;

test("the ranker beats popularity on the test part, with intervals and groups that agree", () => {
  const { metrics, baseline, intervals, gain, byActivity, users } = report.test;
  const lead = metrics.ndcg - baseline.ndcg;
  expect(lead).toBeGreaterThan(0);
  expect([
    intervals.ndcg[0] < metrics.ndcg,
    metrics.ndcg < intervals.ndcg[1],
    gain[0] < lead && lead < gain[1],
  ]).toEqual([true, true, true]);
  expect(byActivity.reduce((sum, group) => sum + (group.users * group.metrics.ndcg) / users, 0)).toBeCloseTo(
    metrics.ndcg,
    9,
  );
  expect(byActivity.every(({ likes: [fewest] }, place) => fewest > (byActivity[place - 1]?.likes[1] ?? 0))).toBe(true);
  expect(report.recalls.at(-1).recall).toBeGreaterThan(
    Math.max(...report.recalls.slice(0, -1).map(({ recall }) => recall)),
  );
});

test("noise in the test period changes no choice, on any number of threads, and the reported metric falls to chance", async () => {
  const from = Date.parse(/the test from (\S+Z)/.exec(report.notes.join())[1]);
  const random = seededRandom(1);
  const noise = (event) => ({ ...event, item_id: shop.catalogue[Math.floor(random() * 200)].item_id });
  const noisy = await train(
    events.map((event) => (event.event_time < from ? event : noise(event))),
    { ...options, threads: 1 },
  );
  expect([noisy.report.validation, noisy.report.options]).toEqual([report.validation, report.options]);
  // Ten of 200 items find a twentieth of what is drawn at random.
  const [low, high] = noisy.report.test.intervals.recall;
  expect([low < 10 / 200, high > 10 / 200, high < report.test.intervals.recall[0]]).toEqual([true, true, true]);
});

describe("a batch that is shared among threads", () => {
  const strangers = (count) => Array.from({ length: count }, (_, place) => `new${place}`);
  const users = [...strangers(60), ...recommender.users, ...strangers(940).slice(60)];
  const given = { for: users.map((user) => ({ user })), threads: 3 };
  const threads = () => process.report.getReport().workers.length;

  test("gives each user the list of a single request, in order", async () => {
    const rules = { n: 4, deny: ["p1"], novelty: 0.2, explain: true };
    const exclude = recommender.users.map((user, place) => ({ user, item: recommender.items[place % 9] }));
    const lists = [];
    for await (const list of recommendAll(recommender, { ...given, ...rules, exclude })) lists.push(list);
    expect(lists.map(([{ user }]) => user)).toEqual(users);
    for (const [place, { user, item }] of exclude.entries())
      if (place % 5 === 0)
        expect(lists[60 + place]).toEqual(await recommender.recommend({ ...rules, user, deny: ["p1", item] }));
  });

  test("ends its threads when it is cancelled", async () => {
    const controller = new AbortController();
    const lists = recommendAll(recommender, { ...given, signal: controller.signal });
    for (let taken = 0; taken < 150; taken++) await lists.next();
    expect(threads()).toBe(2);
    controller.abort();
    await expect.poll(threads, { timeout: 20_000 }).toBe(0);
    await expect(lists.next()).rejects.toThrow(/abort/i);
  });

  test("has ended its threads by the time its caller has left it", async () => {
    const lists = recommendAll(recommender, given);
    for (let taken = 0; taken < 150; taken++) await lists.next();
    expect(threads()).toBe(2);
    await lists.return();
    expect(threads()).toBe(0);
  });

  test("is whole, and in order, even if a thread ends midway", async () => {
    const started = once(process, "worker");
    const found = [];
    for await (const [{ user }] of recommendAll(recommender, given))
      if (found.push(user) === 250) await (await started)[0].terminate();
    expect(found).toEqual(users);
  });
});

test("with a sample, choices and metrics are of its users, and the model still knows them all", async () => {
  const sampled = await train(events, { ...options, trials: 0, sample: events.length >> 1 });
  const { test, users, validation } = sampled.report;
  expect([users, sampled.report.events]).toEqual([report.users, report.events]);
  expect(test.users / report.test.users).toBeGreaterThan(0.25);
  expect(test.users / report.test.users).toBeLessThan(0.75);
  expect(test.metrics.ndcg).toBeGreaterThan(test.baseline.ndcg);
  const popular = (leaderboard) => leaderboard.find(({ model }) => model === "popular").score;
  expect(popular(validation)).not.toBe(popular(report.validation));
  const userCounts = (model) => pipelineOf(model).dataset.popularity;
  expect(userCounts(sampled)).toEqual(userCounts(recommender));
});

test("a loaded model gives the same lists, a longer list starts with a shorter one, and rules leave the scores alone", async () => {
  const loaded = await load(out);
  const all = await loaded.recommend({ user: "u1", n: 1000 });
  expect(all.slice(0, 10)).toEqual(await recommender.recommend({ user: "u1" }));
  const bought = new Set(
    events.filter((one) => one.user_id === "u1" && one.event_type === "purchase").map((one) => one.item_id),
  );
  expect(all).toHaveLength(loaded.items.length - bought.size);
  const allow = [all[3].item, ...all.slice(-9).map(({ item }) => item)];
  const narrow = await loaded.recommend({ user: "u1", allow });
  expect([narrow.length, narrow.find(({ item }) => item === all[3].item).score]).toEqual([10, all[3].score]);
});

test("a server counts the ranker's own inputs against training's, and no preview", async () => {
  const server = await open(out, { store: fresh("store") });
  const [user] = recommender.users;
  const request = { user, items: [(await server.list({ user, preview: true }))[0]] };
  await server.ask("rank", request);
  const [{ item: _, ...given }] = (await server.ask("features", request)).rows;
  const { requests, drift } = (await server.get("/v1/status")).features;
  const isMissing = ({ bins }) => bins.find(({ current }) => current === 1).label === "(missing)";
  expect(requests).toBe(1);
  expect(Object.fromEntries(drift.map((one) => [one.name, isMissing(one)]))).toEqual(
    Object.fromEntries(Object.entries(given).map(([name, value]) => [name, value === null])),
  );
});

test("an item that was just bought is seen at once, and is the reason for the next list", async () => {
  const [{ item }] = await recommender.recommend({ user: "new" });
  const list = await recommender.recommend({ user: "new", history: [item], explain: true });
  expect(list.map((entry) => entry.item)).not.toContain(item);
  expect(list.filter(({ because }) => because[0]?.item === item).length).toBeGreaterThan(5);
  expect(list[0].features).toHaveLength(3);
  const { reranker, context, dataset } = pipelineOf(recommender);
  const request = assembleRequest(context, { user: "new", history: [item] });
  expect(reranker.features(request, dataset.indicesOf([item]))["user's events with the item"]).toEqual([1]);
});

test("an example's features see the events before its request, and its labels only those after", async () => {
  const { context, dataset, reranker } = pipelineOf(recommender);
  const at = dataset.now() + DAY;
  const [first, second] = (await recommender.recommend({ user: "u1" })).map(({ item }) => item);
  async function exampleWith(last) {
    const ones = Float32Array.of(1, 1);
    const later = {
      users: ["u1"],
      items: [first, last],
      offsets: Int32Array.of(0, 2),
      item: Int32Array.of(0, 1),
      time: Float64Array.of(at, at + 5000),
      eventWeight: Float32Array.of(1, 6),
      quantity: ones,
    };
    const sizes = { batch: 0, live: 2, negatives: 5 };
    const { examples } = await makeExamples(context, { later, split: { by: "time" } }, sizes, makeRun());
    const group = examples.groups.at(-1);
    const row = examples.labels.findIndex((label, place) => label === 1 && examples.groups[place] === group);
    return (name) => examples.columns[reranker.rankerFeatures.labels.indexOf(name)].values[row];
  }
  const again = await exampleWith(first);
  const other = await exampleWith(second);
  for (const name of ["days since the user's last event", "days since the user last had the item"])
    expect(again(name)).toBeCloseTo(5000 / DAY, 10);
  expect([again("days since the item's last event"), again("user's last event with the item")]).toEqual([
    0,
    Math.fround(1 / 6),
  ]);
  const last = Math.max(...events.filter(({ item_id }) => item_id === second).map((one) => one.event_time));
  expect(other("days since the item's last event")).toBeGreaterThan((dataset.now() - last) / DAY);
});

describe("a nightly run", () => {
  test("keeps the choices without a search, and gives the ranker a config's features", async () => {
    const plan = features({ user: "id", item: "id", time: "time", event_type: "text" }).derive((c) => ({
      carts: count({ by: [c.user, c.item], at: c.time, where: equal(c.event_type, "cart") }),
      views: count({ by: c.item, at: c.time, last: "7d" }),
    }));
    const stages = new Set();
    const next = fresh("model");
    const nightly = await train(events, {
      reuse: out,
      out: next,
      features: plan,
      threads: 1,
      onProgress: ({ stage }) => stages.add(stage),
    });
    expect([...stages].join()).not.toMatch(/Validating|Tuning/);
    expect([nightly.report.model, nightly.report.options]).toEqual(["two-stage", report.options]);
    expect(nightly.report.importances.find(({ feature }) => feature === "config: views").importance).toBeGreaterThan(0);
    expect(await (await load(next)).recommend({ user: "u2" })).toEqual(await nightly.recommend({ user: "u2" }));
    await expect(train(events, { reuse: next })).rejects.toThrow(/trained with `features`/);
  });

  test.each([
    [
      "lists",
      {
        model: "item-knn",
        split: { by: "random" },
        repeats: true,
        events: { view: 2 },
        deny: ["p1"],
        k: 5,
        items: shop.catalogue,
        kinds: { price: "category" },
      },
    ],
    [
      "clicks",
      { model: "logistic", funnel: ["cart", "purchase"], split: { by: "random" }, kinds: { price: "useless" } },
    ],
    ["ratings", { model: "baseline", columns: { rating: "price" }, split: { by: "last" }, metric: "mae" }],
  ])("for %s is told nothing again, and gives the same test on the same rows", async (_, told) => {
    const folder = fresh("model");
    const rows = events.slice(0, 3000);
    const first = await train(rows, { ...told, trials: 0, threads: 1, out: folder });
    const again = await train(rows, { reuse: folder, out: folder, items: told.items, threads: 1 });
    expect([again.report.test, again.report.told]).toEqual([first.report.test, first.report.told]);
    if (!told.items) return;
    await expect(train(rows, { reuse: folder, out: folder, items: told.items.slice(0, 90) })).rejects.toThrow(
      /90 catalogue items/,
    );
  });

  test("does not replace a model when the data or the quality has collapsed, unless forced", async () => {
    const events = [...simulateShop({ users: 300, items: 300, sessions: 1700 }).events];
    const quick = { out: fresh("model"), model: "item-knn", trials: 0, threads: 1 };
    const manifest = () => readFileSync(join(quick.out, "manifest.json"), "utf8");
    await train(events, quick);
    const before = manifest();
    await expect(train(events.slice(0, 3000), quick)).rejects.toThrow(/data has collapsed: 3,000 events.*`force/);
    const scrambled = events.map((event, row) => ({ ...event, item_id: events[(row * 7919) % events.length].item_id }));
    await expect(train(scrambled, quick)).rejects.toThrow(/quality has collapsed/);
    expect(manifest()).toBe(before);
    await train(scrambled, { ...quick, force: true });
    expect(manifest()).not.toBe(before);
  });
});

test("without times a ranker learns from held-out likes, and is dropped where it does no better", async () => {
  // Each user likes all of one block of five items but for the one that is held out, so a retriever is already perfect.
  const blocks = Array.from({ length: 600 }, (_, row) => ({
    user: Math.floor(row / 5),
    item: (Math.floor(row / 5) % 4) * 5 + (row % 5),
  }));
  const { report: own } = await train(blocks, { trials: 0, threads: 1 });
  expect(own.validation.map(({ model }) => model)).toContain("two-stage");
  expect([own.model === "two-stage", own.notes.join()]).toEqual([
    false,
    expect.stringContaining("A ranker did no better"),
  ]);
});

test("with enough purchases to measure, only they count as hits", async () => {
  const rows = Array.from({ length: 120 }, (_, user) => [
    { user, item: "start", event: "view", time: "2024-01-01" },
    ...["02", "03"].flatMap((month) => [
      { user, item: "lure", event: "view", time: `2024-${month}-01` },
      { user, item: `own ${user} ${month}`, event: "purchase", time: `2024-${month}-01` },
    ]),
  ]).flat();
  const split = { by: "time", dates: ["2024-02-01", "2024-03-01"] };
  const [many, few] = await Promise.all(
    [rows, rows.slice(0, 200)].map((log) => train(log, { model: "popular", split })),
  );
  expect([many.report.test.metrics.hitRate, few.report.test.metrics.hitRate]).toEqual([0, 1]);
  const folder = fresh("model");
  await many.save(folder);
  const reweighed = await train(rows, { reuse: folder, split, events: { purchase: 3 } });
  expect([many.report.aim, reweighed.report.aim, reweighed.report.test.users]).toEqual([
    ["purchase"],
    ["purchase"],
    120,
  ]);
});
