import { existsSync, readFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { normal, seededRandom } from "../../src/base/random.ts";
import { categorify, evaluate, features, load, predict, simulateShop, targetEncode, train } from "../../src/index.ts";
import { internalsOf } from "../../src/tasks/recommender.ts";
import { cli, csv, useFolder } from "../support/harness.js";

const { fresh, file } = useFolder();
const funnel = ["cart", "purchase"];
const quick = { model: "logistic", threads: 1 };
const predictions = async (model, rows, options) =>
  (await predict(model, rows, options).toRows()).map(({ prediction }) => prediction);

/** Simulated impressions. The label follows the price, a word, a code, and the cross of device and slot. */
function impressions(count, seed) {
  const random = seededRandom(seed);
  const below = (limit) => Math.floor(random() * limit);
  return Array.from({ length: count }, (_, row) => {
    const device = below(2);
    const slot = below(4);
    const price = Math.exp(normal(random));
    const shop = below(60);
    const word = below(40);
    const margin =
      ((device + slot) % 2 ? 1 : -1) - 0.5 * Math.log(price) + (((shop * 7) % 5) - 2) * 1 + (word < 8 ? 1 : 0);
    return {
      "": row,
      user_id: `u${below(100)}`,
      device: ["phone", "desk"][device],
      "slot's name": `s${slot}`,
      price: random() < 0.1 ? "" : price.toFixed(2),
      shop,
      title: `w${word} with w${40 + below(40)}`,
      email: `${below(500)}@example.com`,
      token: `t${seed}-${row}`,
      site: "main",
      label: Number(random() < 1 / (1 + Math.exp(-margin))),
    };
  });
}

describe("a labelled table", () => {
  const later = impressions(1500, 2);
  const training = file("train.csv", csv(impressions(3000, 1)));
  const held = file("test.csv", csv(later));
  const out = fresh("model");
  const split = { by: "random", size: 0.34 };
  let model;
  beforeAll(async () => {
    model = await train(training, { out, split, threads: 1 });
  });

  test("selects the task, and has each column judged", () => {
    const { task, columns, features: source, validation } = model.report;
    expect(task).toBe("click");
    expect(Object.values(columns).map(({ meaning, reason }) => reason ?? meaning)).toEqual([
      ...["a row id", "id", "category", "category", "number", "id", "text", "e-mail addresses", "a row id", "constant"],
    ]);
    expect(source).toMatch(/cross\((c.device, c\["slot's name"\]|c\["slot's name"\], c.device)\)/);
    expect(validation.map((entry) => entry.model)).toEqual(
      expect.arrayContaining(["gbdt", "logistic", "fm", "wide-deep", "deepfm"]),
    );
  });

  test("predicts well and calibrated, and evaluate measures those very predictions", async () => {
    const found = await predictions(model, held);
    const { metrics, baseline, baseRate, meanPrediction, users } = await evaluate(model, held);
    const loss = -found.reduce((sum, p, row) => sum + Math.log(later[row].label ? p : 1 - p), 0) / found.length;
    expect(metrics.logLoss).toBeCloseTo(loss, 10);
    expect([metrics.auc, metrics.userAuc].every((value) => value > 0.78)).toBe(true);
    expect(metrics.calibrationError).toBeLessThan(0.05);
    expect(meanPrediction).toBeCloseTo(baseRate, 1);
    expect([baseline.auc, users]).toEqual([0.5, 100]);
  });

  test("a loaded model gives one row what a table gets, with or without labels, and contributions add up to it", async () => {
    const loaded = await load(out);
    const rows = [...later.slice(0, 30), { user_id: "new", device: null, title: "" }];
    const table = await predictions(
      model,
      rows.map(({ label: _, ...row }) => row),
    );
    expect(await Promise.all(rows.map((row) => loaded.predict({ ...row, label: "?" })))).toEqual(
      table.map((p) => expect.closeTo(p, 6)),
    );
    const { prediction, base, features: parts, networks } = await loaded.contributions(rows[0]);
    expect(parts.reduce((sum, { contribution }) => sum + contribution, base + networks)).toBeCloseTo(
      Math.log(prediction / (1 - prediction)),
      4,
    );
  });

  test("the printed plan, given back as a config, makes the same model on other threads", async () => {
    const config = file("recsmith.config.ts", cli("features", "print", out).stdout);
    const again = fresh("model");
    expect(
      cli("train", training, "--config", config, "--split", "random:0.34", "--threads", "2", "--out", again).status,
    ).toBe(0);
    expect(await predictions(await load(again), held)).toEqual(await predictions(model, held));
  });

  test("predict writes the input as it was, in order, plus the prediction", () => {
    const path = fresh("scored.csv");
    expect(cli("predict", out, held, "--out", path).status).toBe(0);
    const lines = readFileSync(path, "utf8").trim().split("\n");
    expect(lines[0]).toMatch(/,label,prediction$/);
    expect(lines.slice(1).map((line) => line.replace(/,[^,]*$/, ""))).toEqual(csv(later).trim().split("\n").slice(1));
  });

  test("is not evaluated on its own training rows, nor asked for lists or for rows without its columns", async () => {
    await expect(evaluate(model, training)).rejects.toThrow(/trained on every row/);
    await expect(model.recommend({ user: "u1" })).rejects.toThrow(/task "click".*`task: "recommend"`/);
    await expect(predictions(model, [{ device: "phone" }])).rejects.toThrow(/has no column/);
  });
});

describe("a column that all but equals the label", () => {
  const random = seededRandom(3);
  const leaks = {
    "a noisy copy": (label) => (random() < 0.01 ? 1 - label : label),
    "an amount": (label) => (label ? (1 + 50 * random()).toFixed(2) : 0),
    "an order's number": (label, row) => (label ? `o${row}` : ""),
  };
  const rowsWith = (leak) =>
    impressions(600, 4).map(({ price, label }, row) => ({ price, later: leak(label, row), label }));

  test.each(Object.keys(leaks))("is called out and left out: %s", async (name) => {
    const { report } = await train(rowsWith(leaks[name]), { ...quick, split: { by: "random", size: 0.34 } });
    expect(report.notes.join()).toMatch(/"later" all but equals the label.*`kinds: { later: "/);
    expect(report.test.metrics.auc).toBeLessThan(0.75);
  });

  test("is kept when the user says so", async () => {
    const { report } = await train(rowsWith(leaks["a noisy copy"]), { ...quick, kinds: { later: "number" } });
    expect(report.test.metrics.auc).toBeGreaterThan(0.95);
  });
});

test("a plan's own label and ids never reach the model, and no ranker gets both a key's index and its folds' rate", async () => {
  const plan = features({ user: "id", shop: "id", label: "number" }).derive((c) => ({
    label: c.label,
    user: c.user,
    index: categorify(c.shop),
    rate: targetEncode(c.shop, c.label),
    userIndex: categorify(c.user),
  }));
  const model = await train(impressions(600, 5), { ...quick, features: plan });
  const { featureColumns } = internalsOf(model).contents.settings;
  expect(featureColumns.map(({ name, only }) => [name, only])).toEqual([
    ["index", "networks"],
    ["rate", "trees"],
    ["userIndex", undefined],
  ]);
  expect(model.report.notes.join()).toMatch(/own label: "label".*categorify or hashed: "user"/);
});

test("a file with tabs, no header and empty cells trains by position, and later files may lack the label", async () => {
  const rows = impressions(500, 6).map(({ label, price, device }) => [label, price, device]);
  const tabbed = (cells) => file("raw.txt", cells.map((row) => `${row.join("\t")}\n`).join(""));
  const model = await train(tabbed(rows), { ...quick, columns: { label: 1 } });
  const some = rows.slice(0, 20);
  expect(await predictions(model, tabbed(some.map((row) => row.slice(1))))).toEqual(
    await predictions(model, tabbed(some)),
  );
  await expect(predictions(model, tabbed(some.map((row) => [0, ...row])))).rejects.toThrow(
    /4 columns, and the model was trained on 3/,
  );
});

test.each([
  ["one class", (row) => ({ ...row, label: 0 }), [], 1, /only one class/],
  [
    "a stray value in a binary label",
    (row, place) => ({ ...row, label: place === 2 ? 2 : row.label }),
    [],
    1,
    /row 4, column "label".*must be binary/,
  ],
  ["a diverging loss", (row) => row, ["--model", "deepfm", "--options", "learningRate=1e6"], 1, /diverged/],
  ["options of two tasks", (row) => row, ["--model", "gbdt", "--repeats"], 2, /--repeats is for the task "recommend"/],
])("%s gets a clear error and no folder", (_, change, flags, status, message) => {
  const out = fresh("model");
  const result = cli("train", file("t.csv", csv(impressions(200, 7).map(change))), "--out", out, ...flags);
  expect([result.status, existsSync(out)]).toEqual([status, false]);
  expect(result.stderr.trim().split("\n").at(-1)).toMatch(message);
});

describe("a funnel", () => {
  // Some users always buy and some seldom do, which only their histories can tell the model about a new user.
  const events = [...simulateShop({ users: 900, items: 100, sessions: 3000, days: 40 }).events]
    .filter(({ event_type, user_id }, row) => event_type !== "purchase" || user_id.slice(1) % 2 === 0 || row % 8 === 0)
    .sort((a, b) => a.event_time - b.event_time);
  const cut = events.findIndex(({ event_time }) => event_time >= Date.UTC(2025, 1, 5));
  const early = events.slice(0, cut);
  const late = events.slice(cut);
  let model;
  beforeAll(async () => {
    model = await train(early, { funnel, model: "gbdt", threads: 1 });
  });

  test("is split by time, and keeps histories that pay", () => {
    const { split, features: source, test: held } = model.report;
    expect(split.by).toBe("time");
    expect(source).toMatch(/rate\(c.label, \{ by: c.user_id, at: c.event_time, knownAt: c.known_at/);
    expect(held.metrics.auc).toBeGreaterThan(0.65);
  });

  test("predicts as of the cart: no later event changes a row, and the first is what it would get alone", async () => {
    const whole = await predictions(model, late);
    expect(await predictions(model, late.slice(0, 500))).toEqual(whole.slice(0, 500));
    expect(await model.predict(late[0])).toBeCloseTo(whole[0], 6);
    expect(await predictions(model, late.slice(500, 600), { history: late.slice(0, 500) })).not.toEqual(
      await predictions(model, late.slice(500, 600)),
    );
  });

  test("takes a cumulative export as its new rows alone, and refuses other rows from the past", async () => {
    expect(await evaluate(model, events)).toEqual(await evaluate(model, late));
    expect((await predictions(model, events)).slice(cut)).toEqual(await predictions(model, late));
    await expect(predictions(model, early.slice(100, 200))).rejects.toThrow(/would see the future.*`history`/);
  });
});

describe("on noise, the reported score is that of chance", () => {
  const random = seededRandom(8);
  const below = (limit) => Math.floor(random() * limit);
  const aucOf = async (rows, options) =>
    (await train(rows, { model: "gbdt", threads: 1, split: { by: "random", size: 0.34 }, ...options })).report.test
      .metrics.auc;

  test("where each user has exactly one positive", async () => {
    const rows = Array.from({ length: 4000 }, (_, row) => ({
      user: row >> 2,
      item: below(50),
      label: Number(row % 4 === 0),
    }));
    expect(await aucOf(rows)).toBeLessThan(0.56);
  });

  test("with sampled negatives", async () => {
    const pairs = new Set(Array.from({ length: 1200 }, () => `${below(150)} ${below(300)}`));
    const rows = [...pairs].map((pair) => pair.split(" ")).map(([user, item]) => ({ user, item }));
    expect(await aucOf(rows, { negatives: {} })).toBeLessThan(0.56);
  });

  test.each([
    ["order_id", {}],
    ["customer_id", {}],
    ["order_id", { order_id: "useless", timestamp: "useless" }],
  ])("with a %s that only positives have, told %j", async (name, kinds) => {
    const rows = Array.from({ length: 2000 }, (_, row) => {
      const label = below(2);
      return { timestamp: 1.7e9 + 600 * row, x: random(), [name]: label ? `o${below(300)}` : null, label };
    });
    expect(await aucOf(rows, { split: undefined, kinds })).toBeLessThan(0.58);
  });
});

test("odd columns train and predict: an object, an hour named time, infinity, and names that clash", async () => {
  const rows = impressions(400, 9).map(({ price, label }, row) => ({
    time: label ? 8 + (row % 8) : 12 + (row % 12),
    constructor: row === 5 ? "inf" : price,
    details: { size: row % 3 },
    label,
  }));
  const model = await train(rows, quick);
  expect(Object.values(model.report.columns).map(({ meaning }) => meaning)).toEqual([
    expect.stringMatching(/number|category/),
    "number",
    "number",
  ]);
  expect(Object.keys(model.report.columns)[2]).toMatch(/^details.size$/);
  expect(await predictions(model, rows.slice(0, 9))).toHaveLength(9);
});

test("a cumulative export may have new rows at the last time of training, oldest or newest first", async () => {
  const rows = impressions(600, 10).map(({ price, label }, row) => ({
    date: `2024-01-${10 + Math.floor(row / 40)}`,
    price,
    label,
  }));
  const model = await train(rows.slice(0, 500), quick);
  for (const all of [rows, rows.toReversed()]) expect((await evaluate(model, all)).examples).toBe(100);
});

test("a log with only positives trains on sampled negatives", async () => {
  const views = [...simulateShop({ users: 100, items: 150, sessions: 600 }).events].map(({ user_id, item_id }) => ({
    user_id,
    item_id,
  }));
  const { report } = await train(views, { ...quick, negatives: { count: 2 } });
  expect(report.positives).toBe(views.length);
  expect(report.test.metrics.auc).toBeGreaterThan(0.75);
});
