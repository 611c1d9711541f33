// What the dashboard is given. The page itself is checked in Chromium, by checks/serving/page.check.js.

import { expect, test } from "vitest";
import { seededRandom } from "../../src/base/random.ts";
import { browse } from "../../src/cli/demo/visitor.ts";
import { inferMeaning } from "../../src/dataset/attributes/cells.ts";
import { rankingRecipe } from "../../src/features/auto/ranking.ts";
import { createHandler } from "../../src/serve/index.ts";
import { makeMetrics } from "../../src/serve/metrics.ts";
import { reasonsFor } from "../../src/serve/page/browser/reasons.ts";
import { latencyOf } from "../../src/serve/status/latency.ts";
import { statusReply } from "../../src/serve/status/schema.ts";
import { useFolder } from "../support/harness.js";
import { copyShop, open } from "../support/serving.js";

const { fresh } = useFolder();

test("the status counts events and requests, and no edit, link, retry or preview", async () => {
  const variants = { holdout: { model: "popular", share: 0.25 } };
  const server = await open(copyShop(fresh("model")), { variants, imageHosts: ["CDN.example", "localhost:3000"] });
  const event = { id: "e1", user: "u2", session: "s", item: "p1" };
  await server.send(event);
  expect((await server.get("/v1/status")).model.eventsSince).toBe(1);
  await server.send(event, { user: "u3", item: "p2" });
  await server.ask("events", { user: "u3", item: "p4", preview: true });
  await server.ask("items", { item: "p1", price: 3 });
  await server.list({ user: "u2" });
  await server.list({ user: "u2", preview: true });

  const [status, twin] = await Promise.all([server.get("/v1/status"), server.get("/v1/status")]);
  expect({ ...statusReply.parse(status), status: 200 }).toEqual(status);
  expect([status.model.eventsSince, twin.model.eventsSince]).toEqual([3, 3]);
  expect(Object.fromEntries(status.latency.map(({ route, requests }) => [route, requests]))).toEqual({
    "/v1/events": 3,
    "/v1/items": 1,
    "/v1/recommend": 1,
  });
  expect(status.variants).toEqual([
    { variant: "holdout", share: 0.25 },
    { variant: "default", share: 0.75, model: (await server.get("/health")).model },
  ]);
  const { headers } = await server.fetch(new Request("http://localhost/"));
  expect(headers.get("content-security-policy")).toContain("; img-src data: cdn.example localhost:3000;");
});

test("a percentile of latency is the bound of the bucket that has it", async () => {
  const metrics = makeMetrics({}, {});
  const observe = (count, ms, status) => {
    for (let done = 0; done < count; done++)
      metrics.seconds.observe({ method: "POST", route: "/a", status }, ms / 1000);
  };
  observe(9, 0.5, 200);
  observe(10, 7, 400);
  observe(1, 9000, 503);
  expect(await latencyOf(metrics.registry)).toEqual([{ route: "/a", requests: 20, failed: 1, p50: 10, p95: 10 }]);
  observe(1, 9000, 200);
  expect((await latencyOf(metrics.registry))[0].p95).toBe(null);
});

test("an image host cannot add to the policy", async () => {
  for (const host of ["a.example; script-src *", "a b", "*", "*.example", "https:", "a.example\n", "'self'", "a,b", ""])
    await expect(createHandler("unread", { imageHosts: [host] })).rejects.toThrow(/expected a host/);
});

test("pictures' addresses are told from other links", () => {
  const meanings = [
    ["src", "https://cdn.example/1.jpg?v=17&width=200"],
    ["imageUrl", "https://cdn.example/photo-1"],
    ["thumbnail", "https://cdn.example/2"],
    ["url", "https://shop.example/products/1"],
    ["discover_link", "https://shop.example/3"],
  ].map(([name, cell]) => inferMeaning(name, [cell]).meaning);
  expect(meanings).toEqual(["image", "image", "image", "useless", "useless"]);
});

test("every automatic feature has plain words, and one that lowered an item is no reason for it", () => {
  const { labels } = rankingRecipe({
    halfLives: [1e6, 1e7, 1e8, 1e9],
    sources: [{ name: "als", isPersonal: true, lastItems: 3 }],
    follows: true,
    price: "price",
    groups: [{ name: "brand", isList: false }],
  });
  const said = (feature, effect = 1) =>
    reasonsFor({ item: "a", fallback: false, features: [{ feature, effect }] }).join();
  expect(Object.values(labels).filter((label) => !/^Helped by [a-z]/.test(said(label)))).toEqual([]);
  expect(said("user's share of likes in the item's brand")).toBe("Helped by their interest in its brand.");
  expect([said("own_margin"), said("price", -1)]).toEqual(["Helped by “own margin”.", ""]);
});

test("a simulated visitor favours their tastes, and the top of a shelf", () => {
  const random = seededRandom(0);
  const shelf = ["brand-1a", "brand-2a", "brand-1b"].map((brand, place) => ({ item_id: place, brand, price: 5 }));
  const clicks = [0, 0, 0];
  for (let visit = 0; visit < 10_000; visit++)
    for (const { item, event } of browse({ tastes: new Set(["brand-1"]) }, shelf, random))
      if (event === "view") clicks[item] += 1 / 10_000;
  expect(clicks).toEqual([0.3, 0.03 / 2, 0.3 / 3].map((rate) => expect.closeTo(rate, 1.7)));
});
