// Served features against training's.

import { expect, test } from "vitest";
import { seededRandom } from "../../src/base/random.ts";
import * as r from "../../src/index.ts";
import { BUILT_IN } from "../../src/models/registry.ts";
import { ServedFeatures } from "../../src/online/served-features.ts";
import { asMetric, featuresOf } from "../../src/serve/status/features.ts";
import { statusReply } from "../../src/serve/status/schema.ts";
import { readContents } from "../../src/tasks/contents.ts";
import { useFolder } from "../support/harness.js";
import { copyShop, open } from "../support/serving.js";

const { fresh } = useFolder();
const random = seededRandom(0);

/** One user has a fifth of the rows. */
function visit() {
  const isHeavy = random() < 0.2;
  const device = random() < 0.7 ? "desktop" : "phone";
  return {
    user: isHeavy ? "heavy" : `u${Math.floor(300 * random())}`,
    income: isHeavy ? 48_213 : 20_000 + 60_000 * random(),
    device,
    price: 100 * random(),
    label: Number(random() < (device === "phone" ? 0.5 : 0.2)),
  };
}
const clicks = fresh("clicks");
const plan = r.features({ user: "id", income: "number", device: "id", price: "number" }).derive((c) => ({
  who: r.categorify(c.user),
  income: c.income,
  screen: r.categorify(c.device),
  price: c.price,
}));
await r.train(Array.from({ length: 1500 }, visit), { features: plan, model: "gbdt", out: clicks });
const contents = await readContents(clicks, BUILT_IN);

test("what is stored has no bin for one user, however many rows they have", () => {
  const bins = Object.fromEntries(contents.distributions.features.map(({ name, bins }) => [name, bins]));
  // 2 and 1 are the indices for rare and missing.
  expect(bins.who).toEqual({ values: [2, 1] });
  expect(bins.screen).toEqual({ values: [3, 4, 2, 1] });
  expect(bins.income.edges.filter((edge) => edge % 100 === 0)).toHaveLength(9);
});

test("a click model's server tells the features that changed from those that did not", async () => {
  const server = await open(clicks, { store: fresh("store") });
  expect((await server.get("/v1/status")).features).toEqual({ requests: 0, drift: [] });
  for (let sent = 0; sent < 150; sent++)
    await server.ask("predict", { rows: [{ ...visit(), device: "tv", price: null }] });
  const { features } = statusReply.parse(await server.get("/v1/status"));
  const found = Object.fromEntries(features.drift.map((one) => [one.name, one]));
  expect(features.requests).toBe(150);
  expect(features.drift.filter(({ level }) => level === "large" || level === "moderate")).toHaveLength(2);
  expect(found.price.bins.at(-1)).toEqual({ label: "(missing)", reference: 0, current: 1 });
  expect(found.screen.bins).toEqual([
    { label: "desktop", reference: expect.closeTo(0.7, 1), current: 0 },
    { label: "phone", reference: expect.closeTo(0.3, 1), current: 0 },
    { label: "(rare or unseen)", reference: 0, current: 1 },
  ]);
  expect((await server.get("/metrics")).text).not.toContain("served_features");
});

test("old requests drop out, and the workers of one model add up", () => {
  const worker = (id, requests, rowOf) => {
    const features = new ServedFeatures(contents.distributions.features, contents.plan);
    for (let sent = 0; sent < requests; sent++) features.addRows([{ who: 3, screen: 3, ...rowOf(sent) }]);
    return { id, features };
  };
  const workers = [
    worker("a", 12_000, (sent) => ({ price: sent < 5000 ? 1 : null })),
    worker("a", 3000, () => ({ price: 1e6 })),
    worker("b", 10, () => ({ price: 1 })),
  ];
  const { requests, drift } = featuresOf(workers[0], JSON.parse(JSON.stringify(workers.map(asMetric))));
  expect(requests).toBe(10_000);
  const { bins } = drift.find(({ name }) => name === "price");
  expect(bins.map(({ current }) => current).filter(Boolean)).toEqual([0.3, 0.7]);
});

test("a released folder, which has no distributions, serves without them", async () => {
  const server = await open(copyShop(fresh("model")));
  expect(await server.list({ user: "u2" })).toHaveLength(10);
  expect(await server.get("/v1/status")).not.toHaveProperty("features");
});
