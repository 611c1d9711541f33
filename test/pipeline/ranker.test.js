// The ranker's features are a plan. Here it meets its twin, is printed and edited, and is scored by other models.

import { writeFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { seededRandom } from "../../src/base/random.ts";
import { loadConfig } from "../../src/cli/config.ts";
import * as r from "../../src/index.ts";
import { Pipeline } from "../../src/pipeline/pipeline.ts";
import { assembleRequest } from "../../src/pipeline/request.ts";
import { pipelineOf } from "../../src/tasks/recommender.ts";
import { checkProperty, useFolder } from "../support/harness.js";
import { HOUR } from "../support/operators.js";
import { Counters } from "../support/ranker-twin/counters.js";
import { orderSignals } from "../support/ranker-twin/order.js";
import { automaticSignals } from "../support/ranker-twin/signals.js";
import { touchesOf } from "../support/ranker-twin/touches.js";
import { open } from "../support/serving.js";

const { fresh } = useFolder();
const shop = r.simulateShop({ users: 60, items: 80, sessions: 420 });
const random = seededRandom(3);
const events = [...shop.events];
const items = shop.catalogue.map(({ item_id, price, brand }, place) => ({
  item_id,
  price: place % 9 === 0 ? null : price,
  brand: place % 7 === 0 ? null : brand,
  genres: ["jazz", "folk", "pop|", "rock"].filter(() => random() < 0.4),
}));
const quick = { trials: 0, threads: 1, items, kinds: { genres: "list" } };
const out = fresh("model");
const trained = await r.train(events, { ...quick, model: "two-stage", out });

describe("the automatic plan", () => {
  const { context, dataset } = pipelineOf(trained);
  const { histories, settings, ranker } = dataset.contents;
  const { halfLives } = settings.ranking;
  const cellsOf = (name) => dataset.catalogue.columnsOf(histories.items).find((column) => column.name === name).cells;
  const logged = ranker["facts.logged"].filter(({ name }) => !["price", "brand"].includes(name));
  const facts = {
    repeats: ranker["facts.repeats"],
    audience: ranker["facts.audience"],
    prices: cellsOf("price").map((price) => (price > 0 ? Math.log(price) : Number.NaN)),
    groups: [...["brand", "genres"].map((name) => ({ name, cells: cellsOf(name) })), ...logged].map(
      ({ name, cells }) => ({
        name,
        members: cells.map((cell) => [cell ?? []].flat()),
      }),
    ),
  };
  const all = histories.items.map((_, item) => item);

  /** Few items and coarse times make repeats and ties, and some events are refunds, rejections or late. */
  const laterEvents = fc.array(
    fc.record({
      isOwn: fc.boolean(),
      item: fc.nat(11),
      time: fc.integer({ min: -12, max: 30 }).map((step) => dataset.now() + (step * HOUR) / 4),
      eventWeight: fc.constantFrom(1, 3, dataset.topWeight, 0),
      quantity: fc.constantFrom(1, 1, 2.5, -1),
    }),
    { maxLength: 60, size: "max" },
  );

  test("gives every feature as its twin does, whatever has happened since training", () =>
    checkProperty(15, laterEvents, fc.nat(70), fc.constantFrom(1, HOUR / 3, 5000 * HOUR), async (later, who, pause) => {
      const { reranker } = new Pipeline(context);
      const counters = new Counters(all.length, halfLives, dataset.topWeight);
      for (let event = 0; event < histories.item.length; event++) counters.addFrom(histories, event);
      for (const { item, time, ...label } of later) {
        counters.add(item, time, label);
        reranker.rankerFeatures.observe("someone", histories.items[item], time, label);
      }
      const own = later.filter(({ isOwn }) => isOwn);
      const arrayOf = (Type, name) => Type.from(own, (event) => event[name]);
      const at = Math.max(dataset.now(), ...later.map(({ time }) => time)) + pause;
      const request = assembleRequest(
        context,
        {},
        {
          user: `u${who}`,
          events: {
            item: arrayOf(Int32Array, "item"),
            time: arrayOf(Float64Array, "time"),
            eventWeight: arrayOf(Float32Array, "eventWeight"),
            quantity: arrayOf(Float32Array, "quantity"),
          },
          at,
          date: at + HOUR,
        },
      );
      const touches = touchesOf(request.userContext.history, at, halfLives);
      const scene = { dataset, facts, counters, touches, at, date: at + HOUR };
      const { history } = request.userContext;
      const twin = {
        ...automaticSignals(scene),
        ...orderSignals({ ...scene, history, later: later.filter(({ quantity }) => quantity > 0) }),
      };
      const found = reranker.features(request, all);
      expect(
        Object.keys(found)
          .filter((label) => !/^(rank by|score by|agreement)/.test(label))
          .sort(),
      ).toEqual(Object.keys(twin).sort());
      for (const [label, signal] of Object.entries(twin))
        for (const item of all) {
          const expected = typeof signal === "number" ? signal : signal(item);
          const value = found[label][item];
          const isSame = Number.isFinite(expected)
            ? value !== null && Math.abs(value - expected) <= 1e-9 * Math.max(1, Math.abs(expected))
            : value === null;
          if (!isSame) expect({ label, item, value }).toEqual({ label, item, value: expected });
        }
    }));

  test("printed and trained with, gives the same model", async () => {
    const path = fresh("recsmith.config.ts");
    writeFileSync(path, trained.report.features);
    const { ranker: printed } = await loadConfig(path);
    const [same, automatic] = [
      await r.train(events, { ...quick, reuse: out, ranker: printed }),
      await r.train(events, { ...quick, reuse: out }),
    ];
    const request = { user: "u3", explain: true };
    expect(await same.recommend(request)).toEqual(await automatic.recommend(request));
    expect(same.report.features).toBeUndefined();
  });
});

describe("a config's own ranker", () => {
  const log = r.features({ user: "id", item: "id", time: "time", weight: "number", strength: "number" });
  const features = log.join("items", { item_brand: "text" }, { on: "item" }).derive((c) => ({
    buyers: r.countEncode(c.item),
    people: r.count({ by: c.item, at: c.time, once: [c.user, c.item] }),
    alike: r.cosine(r.tfIdf(c.item_brand), r.pooled(r.tfIdf(c.item_brand), c.item, 1, { by: c.user, at: c.time })),
    thisWeek: r.count({ by: c.item_brand, at: c.time, last: "7d" }),
    ownLately: r.sum(c.weight, { by: [c.user, c.item_brand], at: c.time, last: "3d" }),
    isLastBrand: r.equal(r.lag(c.item_brand, { by: c.user, at: c.time }), c.item_brand),
  }));

  test("replaces the automatic features, under its labels, for any model", async () => {
    const folder = fresh("model");
    const ranker = { features, labels: { buyers: "events of the item" }, model: "logistic" };
    await r.train(events, { ...quick, reuse: out, out: folder, ranker });
    const model = await r.load(folder);
    const { reranker, context, dataset } = pipelineOf(model);
    const brandOf = new Map(items.map(({ item_id, brand }) => [item_id, brand]));
    const now = dataset.now();
    const last = events
      .toSorted((a, b) => a.event_time - b.event_time)
      .findLast(({ item_id, user_id }) => user_id && brandOf.get(item_id));
    const ofBrand = (days) =>
      events.filter(
        (one) =>
          one.user_id &&
          brandOf.get(one.item_id) === brandOf.get(last.item_id) &&
          one.event_time >= now - days * 24 * HOUR,
      );
    const weights = { view: 1, cart: 3, purchase: 6 };
    const ownLately = ofBrand(3).reduce(
      (sum, one) => sum + (one.user_id === last.user_id ? weights[one.event_type] / 6 : 0),
      0,
    );
    expect(
      reranker.features(assembleRequest(context, { user: last.user_id }), dataset.indicesOf([last.item_id])),
    ).toEqual({
      "events of the item": [events.filter((one) => one.user_id && one.item_id === last.item_id).length],
      thisWeek: [ofBrand(7).length],
      ownLately: [expect.closeTo(ownLately, 9)],
      isLastBrand: [1],
      alike: [expect.closeTo(1, 6)],
      people: [new Set(events.flatMap((one) => (one.user_id && one.item_id === last.item_id ? one.user_id : []))).size],
    });
    expect(await model.recommend({ user: "u3", explain: true })).toHaveLength(10);
    await expect(r.train(events, { ...quick, reuse: folder })).rejects.toThrow(/trained with `ranker`/);
  });

  const byItem = (c) => ({ by: c.item, at: c.time });
  test.each([
    [{ features: r.features({ device: "id" }).derive((c) => ({ a: r.isNull(c.device) })) }, /"device" is no input/],
    [{ features: log.derive((c) => ({ a: r.sum(c.strength, byItem(c)) })) }, /what only a request has/],
    [
      { features: log.derive((c) => ({ a: r.mean(r.count(byItem(c)), { by: c.user, at: c.time }) })) },
      /by user of one that is not/,
    ],
    [{ features: log.derive((c) => ({ a: r.categorify(c.item) })) }, /plain number/],
    [{ features: log.derive((c) => ({ a: r.targetEncode(c.item, c.weight) })) }, /by folds/],
    [{ features, labels: { buyers: "thisWeek" } }, /two features are called "thisWeek"/],
    [
      {
        features: r.features({ user: "id", date: "time" }).derive((c) => ({ a: r.count({ by: c.user, at: c.date }) })),
      },
      /no event has/,
    ],
    [
      { features: log.join("items", { item_price: "number" }, { on: "user" }).derive((c) => ({ a: c.item_price })) },
      /another column/,
    ],
    [{ model: "als" }, /none of gbdt/],
  ])("is refused before any work if no request could work it out: %#", (ranker, message) =>
    expect(r.train(events, { ...quick, ranker })).rejects.toThrow(message),
  );
});

test("an edit of the catalogue reaches a config's own features, live, offline and in parity", async () => {
  const features = r
    .features({ item: "id", time: "time" })
    .join("items", { price: "number", brand: "id" }, { on: "item", key: "item_id" })
    .derive((c) => ({ twice: r.multiply(c.price, 2), ofBrand: r.count({ by: c.brand, at: c.time }) }));
  const folder = fresh("model");
  await r.train(events, { ...quick, reuse: out, out: folder, features });
  const server = await open(folder, { logFeatures: 1 });
  const [, { item_id: item, price }] = items;
  async function found() {
    await server.ask("rank", { user: "u3", items: [item, "added"] });
    const { rows } = await server.ask("features", { user: "u3", items: [item, "added"] });
    return rows.map((row) => [row["config: twice"], row["config: ofBrand"]]);
  }
  await server.send({ user: "u3", item });
  await server.ask("items", { item: "added", price: 4 });
  expect(await found()).toEqual([
    [2 * price, expect.any(Number)],
    [8, null],
  ]);
  await server.ask("items", {
    items: [
      { item, price: 50, brand: "other" },
      { item: "added", brand: "other" },
    ],
  });
  await expect.poll(found).toEqual([
    [100, 1],
    [8, 1],
  ]);
  await server.close();
  expect((await r.parity(folder)).features.filter(({ differences }) => differences > 0)).toEqual([]);
  const { reranker, context, dataset } = pipelineOf(await r.load(folder));
  expect(
    reranker.features(assembleRequest(context, { user: "u3" }), dataset.indicesOf([item]))["config: twice"],
  ).toEqual([100]);
});
