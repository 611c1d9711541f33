import { beforeAll, describe, expect, test } from "vitest";
import { normal, seededRandom, shuffle } from "../../src/base/random.ts";
import { loadConfig } from "../../src/cli/config.ts";
import { count, evaluate, features, predict, rate, train } from "../../src/index.ts";
import { withStandings } from "../../src/tasks/click/standings.ts";
import { csv, useFolder } from "../support/harness.js";
import { open } from "../support/serving.js";

const { fresh, file } = useFolder();
const START = Date.UTC(2025, 0, 1);
const times = (length, make) => Array.from({ length }, (_, place) => make(place));
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const predictions = async (model, rows) => (await predict(model, rows).toRows()).map(({ prediction }) => prediction);
const closeTo = (values) => values.map((value) => expect.closeTo(value, 6));

function spearman(a, b) {
  const ranks = (values) =>
    values.map((value) => mean(values.map((other) => (1 + Math.sign(value - other)) / 2)) - 0.5);
  const dot = (x, y) => mean(x.map((value, place) => value * y[place]));
  const [x, y] = [ranks(a), ranks(b)];
  return dot(x, y) / Math.sqrt(dot(x, x) * dot(y, y));
}

describe("simulated impressions, where position p gets 1 / p of the attention", () => {
  const random = seededRandom(1);
  // An earlier ranker has favourites of its own, which have nothing to do with appeal.
  const items = times(40, (item) => ({ item_id: `i${item}`, appeal: 0.1 + 0.6 * random(), favour: normal(random) }));
  const log = times(2000, (request) => {
    const order = Int32Array.from(items.keys());
    shuffle(order, random);
    return Array.from(order.subarray(0, 8), (item) => ({
      ...items[item],
      score: items[item].favour + 0.5 * normal(random),
    }))
      .sort((a, b) => b.score - a.score)
      .map(({ item_id, appeal }, place) => ({
        request_id: `r${request}`,
        item_id,
        position: place + 1,
        label: Number(random() < appeal / (place + 1)),
      }));
  }).flat();
  const appeals = items.map(({ appeal }) => appeal);

  test("the bias and the order of true appeal are recovered, which click rates do not give", async () => {
    const model = await train(file("biased.csv", csv(log)), { threads: 1 });
    const clickRates = items.map((item) =>
      mean(log.filter(({ item_id }) => item_id === item.item_id).map(({ label }) => label)),
    );
    expect(spearman(clickRates, appeals)).toBeLessThan(0.7);
    expect(spearman(await model.predict(items.map(({ item_id }) => ({ item_id }))), appeals)).toBeGreaterThan(0.85);
    const [top, ...rest] = model.report.positionBias;
    for (const { from, attention } of rest)
      expect(Math.abs(Math.log((from * attention) / top.attention))).toBeLessThan(0.3);
    expect(model.report.notes.join()).toMatch(/"position" is no feature.*`columns: { position: null }`/);
  });
});

describe("simulated requests, in which the cheapest row is taken", () => {
  const random = seededRandom(2);
  // Prices differ far more between requests than within one, and each row is logged a second after the one above it.
  const log = times(600, (request) => {
    const level = 1000 * random();
    const prices = times(4, () => Number((level + random()).toFixed(3)));
    return prices.map((price, place) => ({
      request_id: `r${request}`,
      timestamp: new Date(START + 60_000 * request + 1000 * place).toISOString(),
      user_id: `u${request % 7}`,
      item_id: `i${Math.floor(20 * random())}`,
      price,
      position: place + 1,
      label: Number(random() < (price === Math.min(...prices) ? 0.8 : 0.1)),
    }));
  }).flat();
  const training = file("requests.csv", csv(log.slice(0, 2000)));
  const later = log.slice(2000);
  const asked = later.map(({ label: _, position: _position, ...row }) => row);
  const out = fresh("model");
  let model;
  let scores;
  beforeAll(async () => {
    model = await train(training, { out, model: "gbdt", threads: 1 });
    scores = await predictions(model, asked);
  });

  test("evaluate gives the NDCG within each request of what predict gives", async () => {
    const dcg = (rows) => rows.reduce((sum, { label }, place) => sum + label / Math.log2(place + 2), 0);
    const lists = times(100, (list) =>
      times(4, (place) => ({ ...later[4 * list + place], score: scores[4 * list + place] })),
    );
    const orders = (rows, sign) => rows.toSorted((a, b) => b.score - a.score || sign * (b.label - a.label));
    const telling = lists.filter((rows) => rows.some(({ label }) => label !== rows[0].label));
    const [worst, best] = [-1, 1].map((sign) =>
      mean(telling.map((rows) => dcg(orders(rows, sign)) / dcg(rows.toSorted((a, b) => b.label - a.label)))),
    );
    const { metrics, requests, ndcgLead } = await evaluate(model, later);
    expect(requests).toBe(telling.length);
    expect(metrics.ndcg).toBeGreaterThanOrEqual(worst - 1e-9);
    expect(metrics.ndcg).toBeLessThanOrEqual(best + 1e-9);
    expect([worst > 0.85, ndcgLead[0] > 0.1]).toEqual([true, true]);
  });

  test("no label, position or order of rows changes a prediction", async () => {
    expect((await predictions(model, later.toReversed())).toReversed()).toEqual(scores);
  });

  test("the library and the server make lists as a table does", async () => {
    const server = await open(out);
    // A table's rows also see its earlier requests, which those of a call do not.
    const rows = asked.slice(0, 8);
    const expected = closeTo([...scores.slice(0, 4), ...(await predictions(model, rows.slice(4)))]);
    expect(await model.predict(rows)).toEqual(expected);
    expect((await server.ask("predict", { rows })).predictions).toEqual(expected);
    const unnamed = rows.slice(0, 4).map(({ request_id: _, ...row }) => ({ ...row, position: "top" }));
    expect((await server.ask("predict", { rows: unnamed })).predictions).toEqual(closeTo(scores.slice(0, 4)));
  });

  test("the printed plan trains the same model", async () => {
    const config = file("recsmith.config.ts", model.report.features);
    const again = await train(training, { ...(await loadConfig(config)), model: "gbdt", threads: 1 });
    expect(await predictions(again, asked)).toEqual(scores);
  });

  test("a history does not count the rows above a row in its own request", async () => {
    const plan = features({ user_id: "id", timestamp: "time" }).derive((c) => ({
      shown: count({ by: c.user_id, at: c.timestamp, last: "1m" }),
    }));
    const topmost = log.slice(0, 800).map(({ position, ...row }) => ({ ...row, label: Number(position === 1) }));
    const { report } = await train(topmost, { features: plan, model: "gbdt", threads: 1 });
    expect(report.test.metrics.ndcg).toBeCloseTo(report.test.baseline.ndcg, 10);
  });
});

test("standings equal a worked example", () => {
  const standing = (as) => ({ name: as, standing: { as, of: "x" } });
  const { columns } = withStandings(
    { length: 5, columns: [{ values: Float32Array.of(4, 9, 1, Number.NaN, 4) }] },
    [{ name: "x" }, ...["rank", "gap", "length"].map(standing)],
    Int32Array.of(0, 1, 0, 0, 0),
  );
  const known = (values) => Array.from(values).toSpliced(3, 1);
  expect(known(columns[1].values)).toEqual(closeTo([2 / 3, 1 / 2, 1 / 6, 2 / 3]));
  expect(known(columns[2].values)).toEqual(closeTo([Math.SQRT1_2, 0, -Math.SQRT2, Math.SQRT1_2]));
  expect([columns[1].values[3], ...columns[3].values]).toEqual([Number.NaN, 4, 1, 4, 4, 4]);
});

test("a rate counts exposure in place of events, and a batch counts from its end", async () => {
  const rows = [
    { at: "2025-01-01 10:00", y: 1, seen: 0.5 },
    { at: "2025-01-01 11:00", y: 0, seen: 2 },
    { at: "2025-01-02 09:00", y: 1, seen: 1.5 },
    { at: "2025-01-02 10:00", y: 0, seen: 1 },
  ];
  const fitted = await features({ at: "time", y: "number", seen: "number" })
    .derive((c) => ({
      exposed: rate(c.y, { at: c.at, exposure: c.seen, smoothing: 1, prior: 0 }),
      nightly: count({ at: c.at, batch: "1d" }),
    }))
    .fit(rows);
  const found = await fitted.transform(rows).toRows();
  expect(found.map(({ exposed }) => exposed)).toEqual(closeTo([0, 1 / 1.5, 1 / 3.5, 2 / 5]));
  expect(found.map(({ nightly }) => nightly)).toEqual([0, 0, 2, 2]);
});

describe.each(["gbdt", "logistic"])("%s", (model) => {
  const random = seededRandom(3);
  const kinds = [{ kind: "a" }, { kind: "b" }];

  test("predicts a continuous label in its own units", async () => {
    const rows = times(1500, (row) => ({ ...kinds[row % 2], label: (row % 2 ? 60 : 30) + 60 * (random() - 0.5) }));
    const trained = await train(rows, { model, threads: 1 });
    expect(await trained.predict(kinds)).toEqual([expect.closeTo(30, -0.7), expect.closeTo(60, -0.7)]);
    expect(trained.report.test.metrics.rmse).toBeCloseTo(60 / Math.sqrt(12), -0.5);
  });

  test("undoes the sampling of negatives by their weights, which are no feature", async () => {
    const rows = times(6000, (row) => ({ ...kinds[row % 2], label: Number(random() < (row % 2 ? 0.4 : 0.1)) }))
      .filter(({ label }) => label || random() < 0.2)
      .map((row) => ({ ...row, sample_weight: row.label ? 1 : 5 }));
    const trained = await train(rows, { model, threads: 1 });
    expect(await trained.predict(kinds)).toEqual([expect.closeTo(0.1, 1), expect.closeTo(0.4, 1)]);
  });
});

test("a negative row weight is refused", async () => {
  const rows = times(50, (row) => ({ x: row % 7, label: row % 2, w: row === 9 ? -1 : 2 }));
  await expect(train(rows, { columns: { weight: "w" } })).rejects.toThrow(/"w" is negative in 1 example.*weight: null/);
});
