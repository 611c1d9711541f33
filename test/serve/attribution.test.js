import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { DAY, HOUR } from "../../src/base/durations.ts";
import { seededRandom } from "../../src/base/random.ts";
import { listStats } from "../../src/index.ts";
import { keys } from "../../src/store/lists/list.ts";
import { withStore } from "../../src/store/open.ts";
import { useFolder } from "../support/harness.js";
import { copyShop, open } from "../support/serving.js";
import { visit } from "../support/visitors.js";

const { fresh } = useFolder();
const shop = () => copyShop(fresh("model"));
const earned = async (server) =>
  (await server.get("/v1/stats")).rows.map(({ shelf, lists, clicks, purchases, revenue }) => [
    shelf,
    lists,
    clicks,
    purchases,
    revenue,
  ]);
const later = (time) => vi.setSystemTime(Date.now() + time);
const keysIn = (folder) =>
  withStore(`${folder}.store`, async ({ lists }) =>
    (await lists.range({ from: " ", to: "~", most: 1000 })).map(([key]) => key),
  );
afterEach(() => vi.useRealTimers());

test("the figures are the visitors' own count, through retries, a restart and two replicas", async () => {
  const folder = shop();
  const options = { variants: { holdout: { model: "popular", share: 0.3 } } };
  const servers = [await open(folder, options), await open(folder, options)];
  const random = seededRandom(2);
  async function between(turn) {
    if (turn % 10 === 0) await servers[0].get("/v1/stats");
    if (turn !== 35) return;
    await servers[1].close();
    servers[1] = await open(folder, options);
  }
  const own = await visit(() => servers[Math.floor(2 * random())], { visits: 70, users: 20, between });
  await servers[1].close();
  const { rows, experiments } = await servers[0].get("/v1/stats");
  expect(rows).toEqual(own.rows);
  expect(rows.every(({ clicks }) => clicks > 0)).toBe(true);
  expect(experiments[0].variants).toEqual(
    expect.arrayContaining(own.variants.map((one) => expect.objectContaining(one))),
  );
  const { series, ...whole } = await listStats(folder, { every: "day" });
  expect(whole).toEqual({ rows, experiments });
  expect(series.reduce((sum, { lists }) => sum + lists, 0)).toBe(140);
});

test("an event goes to the list that it names, or else to the latest that showed its item within the window", async () => {
  const server = await open(shop(), { attributionWindow: "1h" });
  const ask = (shelf, user = "ann") => server.ask("rank", { user, shelf, items: ["p1", "p2"] });
  await server.send({ user: "ann", item: "p1", event: "view" });
  const first = await ask("first");
  await ask("second");
  await ask("another's", "bob");
  await server.ask("rank", { user: "ann", shelf: "preview", items: ["p1"], preview: true });
  const { notes } = await server.send(
    { user: "ann", item: "p1", event: "view" },
    { user: "ann", item: "p1", event: "purchase", revenue: "12.5", recommendation: first.id },
    { user: "ann", item: "p2", event: "cart", recommendation: "mistyped", revenue: 7 },
    { user: "ann", item: "p2", event: "impression" },
    { user: "ann", item: "p2", event: "view", time: Date.now() - 5000 },
    { user: "ann", item: "p4", event: "purchase", revenue: 99 },
  );
  expect(notes.join()).toMatch(/Not counted.*"recommendation", "revenue"/);
  later(2 * HOUR);
  await server.send(
    { user: "ann", item: "p2", event: "view" },
    { user: "ann", item: "p2", event: "view", recommendation: first.id },
  );
  expect(await earned(server)).toEqual([
    ["another's", 1, 0, 0, 0],
    ["first", 1, 1, 1, 12.5],
    ["second", 1, 2, 0, 0],
  ]);
  expect((await server.get(`/v1/stats?from=${new Date().toISOString()}`)).rows).toEqual([]);
});

test("a guest's list earns what they buy once they have signed in, and nobody's list what names it", async () => {
  const server = await open(shop());
  await server.ask("rank", { session: "s", shelf: "guest", items: ["p1"] });
  const { id } = await server.ask("similar", { item: "p2" });
  await server.ask("users/merge", { from: "session:s", into: "ann" });
  await server.send(
    { user: "ann", item: "p1", event: "purchase" },
    { user: "ann", item: "p9", event: "view", recommendation: id },
  );
  expect(await earned(server)).toEqual([
    ["guest", 1, 0, 1, 0],
    ["similar", 1, 1, 0, 0],
  ]);
});

test("a list that another person's event names is credited, and keeps nothing of that event", async () => {
  const server = await open(shop());
  const { id } = await server.ask("rank", { user: "ann", items: ["p1"] });
  await server.send({ user: "bob", item: "p2", event: "purchase", revenue: 9, recommendation: id });
  expect(await earned(server)).toEqual([["rank", 1, 0, 1, 9]]);
  expect((await server.get("/v1/users/ann/export")).lists[0].credited).toEqual([]);
});

test("in an experiment, a guest who signs in stays in the group that they shopped in", async () => {
  const server = await open(shop(), { variants: { holdout: { model: "popular", share: 0.5 } } });
  const bought = { holdout: 0, default: 0 };
  for (let person = 0; person < 12; person++) {
    const ids = { session: `s${person}`, user: `v${person}` };
    bought[(await server.ask("recommend", { session: ids.session })).variant]++;
    later(1000);
    await server.ask("recommend", ids);
    await server.send({ ...ids, item: "p1", event: "purchase" });
  }
  const [{ variants }] = (await server.get("/v1/stats")).experiments;
  expect(Object.fromEntries(variants.map(({ variant, purchases }) => [variant, purchases]))).toEqual(bought);
});

test("what was ignored sinks once its window has ended, unless it was taken, and a cap takes it out", async () => {
  const folder = shop();
  const server = await open(folder);
  const request = { user: "u1", n: 2 };
  const [first, second] = await server.list(request);
  for (let turn = 0; turn < 30; turn++) expect((await server.list(request))[0]).toBe(first);
  await server.send({ user: "u1", item: second, event: "view" });
  await server.get("/v1/stats");
  const long = { user: "u1", n: 1000, preview: true };
  const before = await server.list(long);
  later(DAY + 1000);
  const after = await server.list(long);
  expect(before.indexOf(first)).toBeLessThan(5);
  expect(after.indexOf(first)).toBeGreaterThan(20);
  expect(after.filter((item) => item !== first)).toEqual(before.filter((item) => item !== first));
  expect(await (await open(folder, { maxIgnored: 31 })).list(long)).not.toContain(first);
  expect(await (await open(folder, { maxIgnored: 32 })).list(long)).toContain(first);
});

test("lists are in a user's export, go with their deletion or with time, and leave their counts", async () => {
  const folder = shop();
  const options = { keepLists: "2d", variants: { holdout: { model: "popular", share: 0.5 } } };
  const server = await open(folder, options);
  const replica = await open(folder, options);
  const { id, items } = await server.ask("recommend", { user: "ann", n: 1 });
  await server.ask("recommend", { user: "bob" });
  await server.send({ user: "ann", item: items[0].item, event: "view" });
  expect((await server.get("/v1/users/ann/export")).lists).toMatchObject([
    { id, items: [{ item: items[0].item, rank: 1 }], credited: [{ item: items[0].item, kind: "click" }] },
  ]);
  const unwritten = await replica.ask("recommend", { user: "ann" });
  await server.remove("/v1/users/ann");
  await replica.close();
  expect((await server.get("/v1/users/ann/export")).lists).toEqual([]);
  await withStore(`${folder}.store`, (store) => store.scrub(new AbortController().signal));
  const bytes = readdirSync(`${folder}.store`)
    .map((name) => readFileSync(join(`${folder}.store`, name), "latin1"))
    .join();
  expect([id, unwritten.id].filter((own) => bytes.includes(`"id":"${own}"`))).toEqual([]);
  expect((await keysIn(folder)).filter((key) => /^(list|participant)\//.test(key))).toHaveLength(2);

  await (await open(folder, { keepLists: 0 })).close();
  expect((await server.get("/v1/users/bob/export")).lists).toHaveLength(1);

  later(4 * DAY);
  const { rows } = await server.get("/v1/stats");
  expect(["lists", "clicks"].map((name) => rows.reduce((sum, row) => sum + row[name], 0))).toEqual([3, 1]);
  const kinds = (await keysIn(folder)).map((key) => key.split("/")[0]);
  expect(new Set(kinds)).toEqual(new Set([keys.progress, "deletion", "experiment", "tallies"]));
});
