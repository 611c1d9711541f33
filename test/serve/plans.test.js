// Fitted plans, click models and rating models.

import { expect, test } from "vitest";
import { DAY } from "../../src/base/durations.ts";
import { seededRandom } from "../../src/base/random.ts";
import {
  count,
  decayedCount,
  distinctCount,
  features,
  lastValues,
  load,
  mean,
  parity,
  rate,
  sum,
  targetEncode,
  train,
} from "../../src/index.ts";
import { withStore } from "../../src/store/open.ts";
import { useFolder } from "../support/harness.js";
import { expectClose } from "../support/operators.js";
import { open } from "../support/serving.js";

const { fresh } = useFolder();
const START = Date.UTC(2024, 0, 1);
const at = (seconds) => new Date(START + seconds * 1000).toISOString();
const rows = [
  { user_id: "ann", item_id: "mug", t: at(1), price: 2 },
  { user_id: "bob", item_id: "mug", t: at(100), price: 3 },
];
const base = features({ user_id: "id", item_id: "id", t: "time", price: "number" });
const plan = base.derive((c) => ({
  views: count({ by: c.item_id, at: c.t }),
  own: count({ by: c.user_id, at: c.t, last: "1h" }),
}));

test("a fitted plan is a feature store, and a new feature is backfilled from the raw events", async () => {
  const out = fresh("plan");
  await plan.fit(rows, { out });
  const server = await open(out, { logFeatures: 1 });
  const read = async (row) => (await server.ask("features", { rows: [{ user: "ann", item: "mug", ...row }] })).rows[0];
  await server.send({ user: "ann", item: "mug", time: START + 200_400, price: 10 });
  expect([await read({ t: at(200) }), await read({ t: at(201) }), await read({})]).toEqual([
    { views: 2, own: 1 },
    { views: 3, own: 2 },
    { views: 3, own: 0 },
  ]);
  await server.send({ user_id: "ann", item_id: "mug", t: at(150), price: 100 });
  expect(await read({ t: at(200) })).toEqual({ views: 3, own: 2 });
  // The first is too late for the table, and the second is a row of it.
  await server.send({ user: "ann", item: "mug", time: at(50), price: 0 }, rows[1]);
  expect(await read({ t: at(200) })).toEqual({ views: 4, own: 3 });
  expect((await server.post("/v1/recommend", {})).error).toMatch(/a fitted plan, which cannot make lists/);
  await expect.poll(() => parity(out)).toMatchObject({ requests: 5, values: 10, differences: 0, late: 7 });

  // The new table has both live events, rounded down to the second.
  const exported = [...rows, { ...rows[0], t: at(150), price: 100 }, { ...rows[0], t: at(200), price: 10 }];
  await server.send({ user: "cat", item: "mug", time: START + 200_500, price: 1000 });
  await plan.derive((c) => ({ spent: sum(c.price, { by: c.item_id, at: c.t }) })).fit(exported, { out });
  await expect.poll(() => read({ t: at(300) }), { timeout: 10_000 }).toEqual({ views: 6, own: 4, spent: 1115 });
  await server.remove("/v1/users/ann");
  expect((await read({ t: at(300) })).own).toBe(0);
});

test("events from before a plan's end give what a fit on all of them gives", async () => {
  const random = seededRandom(5);
  const all = Array.from({ length: 120 }, (_, row) => ({
    user_id: `u${row % 3}`,
    item_id: `p${Math.floor(9 * random())}`,
    t: at(600 * row),
    price: row,
  }));
  const wide = base.derive((c) => {
    const past = { by: c.user_id, at: c.t };
    return {
      ever: sum(c.price, past),
      lately: count({ ...past, last: "5h" }),
      stepped: mean(c.price, { ...past, last: "9h", step: "2h", offset: "1h" }),
      kinds: distinctCount(c.item_id, past),
      last: lastValues(c.item_id, 4, past),
      faded: decayedCount({ ...past, halfLife: "3h" }),
    };
  });
  const out = fresh("plan");
  const late = all.slice(0, -1).filter(() => random() < 0.5);
  const exported = all.filter((row) => !late.includes(row));
  await wide.fit(exported, { out });
  const server = await open(out, { logFeatures: 1 });
  await server.send(...late.toReversed());
  const asked = ["u0", "u1", "u2"].map((user_id) => ({ user_id, t: at(600 * 121) }));
  const expected = await (await wide.fit(all)).transform(asked).toRows();
  expectClose((await server.ask("features", { rows: asked })).rows, expected);
  await expect.poll(() => parity(out)).toMatchObject({ requests: 1, differences: 0 });
  expectClose(await (await wide.fit(exported, { store: `${out}.store` })).transform(asked).toRows(), expected);
});

test("parity catches a served value that is off by one", async () => {
  const out = fresh("plan");
  await plan.fit(rows, { out });
  const server = await open(out, { logFeatures: 1 });
  await server.ask("features", { rows: [{ user: "ann", item: "mug" }] });
  await server.close();
  await withStore(`${out}.store`, async (store) =>
    store.record((await store.records())[0].replace('"views":[2]', '"views":[3]'), []),
  );
  const report = await parity(out);
  expect(report.features).toMatchObject([
    { feature: "views", differences: 1, example: { served: 3, offline: 2 } },
    { feature: "own", differences: 0 },
  ]);
});

const clicks = Array.from({ length: 400 }, (_, row) => ({
  user_id: `u${row % 7}`,
  item_id: `p${row % 4}`,
  timestamp: at(row * 3600),
  clicked: Number(row % 4 === 0),
}));
const SMALL = { task: "click", model: "gbdt", options: { iterations: 20, leafRows: 5 } };

test("a click model predicts as the library does, learns from live labels, and trains on them", async () => {
  const out = fresh("model");
  const config = features({ item: "id", time: "time", clicked: "number" }).derive((c) => ({
    rate: rate(c.clicked, { by: c.item, at: c.time }),
  }));
  const model = await train(clicks, { ...SMALL, features: config, out });
  const server = await open(out, { logFeatures: 1 });
  const row = { item_id: "p1", timestamp: at(420 * 3600), clicked: "never read" };
  const predicted = async () => (await server.ask("predict", { rows: [row] })).predictions[0];
  const before = await predicted();
  expect(before).toBe(await model.predict(row));
  expect(await model.predict({ item: "p1", time: row.timestamp })).toBe(before);
  await expect(model.predict({ sku: "p1" })).rejects.toThrow(/none of the model's inputs/);
  expect((await server.post("/v1/predict", { rows: [{ sku: "p1" }] })).error).toMatch(/none of the model's inputs/);
  await server.send(...Array(100).fill({ user: "u1", item: "p1", time: at(410 * 3600), label: true }));
  expect(await predicted()).toBeGreaterThan(before);
  await expect.poll(() => parity(out)).toMatchObject({ requests: 2, differences: 0 });
  const { report } = await train(clicks, { ...SMALL, features: config, store: `${out}.store` });
  expect([report.examples, report.positives]).toEqual([500, 200]);
});

test("a funnel's rates stay frozen, and the server says so", async () => {
  const out = fresh("model");
  const events = clicks.flatMap(({ clicked, ...row }) =>
    ["cart", ...(clicked ? ["purchase"] : [])].map((event) => ({ ...row, event })),
  );
  const config = features({ item: "id", time: "time", label: "number", known_at: "time" }).derive((c) => ({
    bought: rate(c.label, { by: c.item, at: c.time, knownAt: c.known_at }),
    usual: targetEncode(c.item, c.label, { at: c.time, knownAt: c.known_at }),
    carts: count({ by: c.item, at: c.time }),
  }));
  await train(events, { ...SMALL, funnel: ["cart", "purchase"], features: config, out });
  const server = await open(out);
  expect(server.lines.find(({ level }) => level === "warn").message).toMatch(/^Frozen.*: "bought", "usual"\.$/);
  const read = async () => (await server.ask("features", { rows: [{ item: "p1", time: START + 30 * DAY }] })).rows[0];
  const before = await read();
  await server.send({
    user: "u1",
    item: "p1",
    event: "cart",
    time: START + 20 * DAY,
    label: 1,
    known_at: START + 21 * DAY,
  });
  expect(await read()).toEqual({ ...before, carts: before.carts + 1 });
});

test("a rating model predicts, forgets a deleted user, and trains on stored ratings", async () => {
  const out = fresh("model");
  const ratings = clicks
    .slice(0, 28)
    .map(({ user_id, item_id }, row) => ({ user_id, item_id, stars: user_id === "u1" ? 5 : 1 + (row % 2) }));
  const options = { task: "rating", model: "baseline", trials: 0 };
  const model = await train(ratings, { ...options, out });
  const server = await open(out);
  const predicted = async (user) => (await server.ask("predict", { rows: [{ user, item_id: "p1" }] })).predictions[0];
  expect(await predicted("u1")).toBe(await model.predict({ user: "u1", item: "p1" }));
  expect((await server.post("/v1/events", { user: "u9", item: "p1" })).error).toMatch(/no "rating"/);
  expect((await server.post("/v1/events", { user: "u9", item: "p1", stars: 50 })).error).toMatch(/run from 1 to 5/);
  await server.send({ user: "u9", item: "p1", stars: 4 });
  await server.remove("/v1/users/u1");
  expect([await predicted("u1"), await (await load(out)).predict({ user: "u1", item: "p1" })]).toEqual(
    Array(2).fill(await predicted("nobody")),
  );
  expect((await train(ratings, { ...options, store: `${out}.store` })).report.ratings).toBe(25);
});

test("an input named id is no event's id, and a deletion says when it cannot find the user", async () => {
  const out = fresh("plan");
  await features({ id: "id", t: "time" })
    .derive((c) => ({ seen: count({ by: c.id, at: c.t }) }))
    .fit([{ id: "k", t: at(1) }], { out });
  const server = await open(out);
  await server.send({ id: "k" }, { id: "k", event_id: 1 }, { id: "k", event_id: 1 });
  expect((await server.ask("features", { rows: [{ id: "k" }] })).rows).toEqual([{ seen: 3 }]);
  expect((await server.remove("/v1/users/k")).notes).toEqual([expect.stringContaining("not masked")]);
});
