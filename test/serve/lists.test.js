import { describe, expect, onTestFinished, test, vi } from "vitest";
import { RunningTotals } from "../../src/aggregates/totals.ts";
import { DAY, HOUR, MINUTE } from "../../src/base/durations.ts";
import { seededRandom, shuffle } from "../../src/base/random.ts";
import { load, parity } from "../../src/index.ts";
import { useFolder } from "../support/harness.js";
import { expectClose } from "../support/operators.js";
import { copyShop, open } from "../support/serving.js";

const { fresh } = useFolder();
const shop = () => copyShop(fresh("model"));
const offline = await load(shop());
const FIRST = Date.UTC(2025, 0, 20);
const featuresOf = async (server, request) => (await server.ask("features", request)).rows;
const withoutUser = (list) => list.map(({ user: _, ...entry }) => entry);

test("before any event, every answer is the library's, however long ago the log ended", async () => {
  const server = await open(shop());
  const requests = {
    recommend: [
      { user: "u2", explain: true },
      { user: "new" },
      { history: ["p1", "p2"], where: { price: { max: 40 } }, n: 4 },
      { user: "u9", query: "skillet" },
      { attributes: { town: "t1" } },
    ],
    similar: [{ item: "p1" }, { item: ["p1", "p2"], kind: "together" }],
    rank: [{ user: "u2", items: ["p7", "unknown", "p3", "p8", "p9"] }],
  };
  for (const [name, all] of Object.entries(requests))
    for (const request of all)
      expect((await server.ask(name, request)).items).toEqual(withoutUser(await offline[name](request)));
  expect(server.lines.map(({ message }) => message).join()).toMatch(
    /Frozen until the next training.*item's popularity/,
  );
});

test("an answer says which items it did not know, and which pins a rule took away", async () => {
  const server = await open(shop());
  const cart = await server.ask("similar", { item: ["p1", "gone"], kind: "together" });
  expect(cart).toMatchObject({
    items: await offline.similar({ item: "p1", kind: "together" }),
    notes: [expect.stringContaining('"gone"')],
  });
  expect((await server.post("/v1/similar", { item: "gone" })).status).toBe(400);
  expect((await server.ask("recommend", { pin: ["p3"] })).notes).toEqual([expect.stringMatching(/^Not pinned.*"p3"/)]);
});

test("ranking keeps what was seen, puts the unknown last, and obeys the rules", async () => {
  const server = await open(shop());
  const [best, second] = await server.list({ user: "u2", n: 2 });
  const ranked = async (request) =>
    (await server.ask("rank", { user: "u2", ...request })).items.map(({ item }) => item);
  expect(await ranked({ items: ["other", second, "p3", best, best] })).toEqual([best, second, "other"]);
  await server.send({ user: "u2", item: best });
  expect(await ranked({ items: [best] })).toEqual([best]);
  expect(await ranked({ items: [best, "other", "more"], newOnly: true, deny: ["more"] })).toEqual(["other"]);
});

describe("an event", () => {
  test("counts once, and filters its item, in the very next request", async () => {
    const server = await open(shop());
    await server.send({ user: "new", item: "p1", event: "view" });
    const [item] = await server.list({ user: "new" });
    const event = { user: "new", item, id: 7 };
    expect(await server.ask("events", event)).toEqual({ status: 200, stored: 1, duplicates: 0, position: 2 });
    expect(await server.send({ ...event, id: "7" })).toMatchObject({ stored: 0, duplicates: 1 });
    expect(await server.list({ user: "new", n: 40 })).not.toContain(item);
    expect((await featuresOf(server, { user: "new", items: [item] }))[0]).toMatchObject({
      "user's events with the item": 1,
      "user's best event with the item": 1,
      "days since the item's last event": 0,
    });
  });

  test("may go by the files' column names, and is told what the model makes of it", async () => {
    const server = await open(shop());
    const { notes } = await server.send(
      { user_id: 5, item_id: "p1", "Event Type": "add_to_wishlist", colour: "red" },
      { user: "5", item: "nothing" },
    );
    expect(notes).toEqual([
      expect.stringContaining('"colour"'),
      expect.stringContaining('"add_to_wishlist"'),
      expect.stringContaining('"nothing"'),
    ]);
    expect((await featuresOf(server, { user: 5, items: ["p1"] }))[0]["user's best event with the item"]).toBeCloseTo(
      2 / 6,
    );
  });

  test("of a guest follows their session", async () => {
    const server = await open(shop());
    await server.send({ session: "s", item: "p1" });
    const { items } = await server.ask("recommend", { session: "s", n: 40 });
    expect([items[0].fallback, items.some(({ item }) => item === "p1")]).toEqual([false, false]);
  });

  test("that is too late for the files counts, unless it is one of their rows", async () => {
    const server = await open(shop());
    const { count, events } = await server.get("/v1/users/u2");
    const { item, time, event } = events[3];
    await server.send({ user: "u2", item, time, event });
    expect((await server.get("/v1/users/u2")).count).toBe(count);
    await server.send({ user: "u2", item, time: Date.parse(time) + 1, event });
    expect((await server.get("/v1/users/u2")).count).toBe(count + 1);
  });

  const WRONG = [
    [{ item: "p1" }, /neither a "user" nor/],
    [{ user: "a" }, /no "item"/],
    [{ user: "a", item: "p1", time: "soon" }, /"soon" is not a time/],
    [{ user: "a", item: "p1", time: Date.now() + 30 * MINUTE }, /five minutes ahead/],
    [{ user: 2 ** 60, item: "p1" }, /lost digits/],
    [{ user: "NULL", item: "p1" }, /missing value/],
    [{ user: "1.2E+18", item: "p1" }, /loses digits/],
    [{ user: "a".repeat(257), item: "p1" }, /256/],
    [{ user: "a", item: "p1", note: "x".repeat(40_000) }, /32,768/],
    [{ user: "a", item: "p1", time: "n/a" }, /not a time/],
    [{ user: "a", item: "p1", timestamp: 0 }, /1970/],
    [{ user: "\ud800", item: "p1" }, /half of a character/],
    [{ user: "a", item: '["p1"]' }, /a list or an object/],
    [{ user: "a", item: "p1", event: "" }, /"event" is empty/],
    [{ user: "a", item: "p1", event_type: null }, /"event" is empty/],
    [{ user: "a", item: "p1", event: "NULL" }, /missing value/],
    [{ user: "a", item: "p1", what: "view" }, /Send that as "event"/],
    [{ user: "a", item: "p1", time: "01/02/2025" }, /day or the month first/],
    [{ user: "a", item: "p1", label: false }, /would count as positive/],
    [{ user: "a", item: "p1", qty: -1 }, /would count as positive/],
  ];
  test("that is wrong refuses its whole batch", async () => {
    const server = await open(shop());
    for (const [wrong, reason] of WRONG) {
      const { status, error } = await server.post("/v1/events", { events: [{ user: "a", item: "p2" }, wrong] });
      expect([status, error]).toEqual([400, expect.stringMatching(/^Event 2 of 2/)]);
      expect(error).toMatch(reason);
    }
    expect((await server.get("/v1/users/a")).position).toBe(0);
  });

  test("four minutes ahead counts at once, and no number of one user's events keeps another's out", async () => {
    const server = await open(shop());
    await server.send({ user: "a", item: "p1", time: Date.now() + 4 * MINUTE });
    expect((await featuresOf(server, { user: "a", items: ["p1"] }))[0]["days since the user's last event"]).toBeCloseTo(
      0,
      6,
    );
    const batch = { events: Array(1000).fill({ user: "a", item: "p1" }) };
    for (let turn = 0; turn < 10; turn++) await server.ask("events", batch);
    expect((await server.send({ user: "a", item: "p2" }, { user: "b", item: "p2" })).stored).toBe(2);
    expect([(await server.get("/v1/users/a")).count, (await server.get("/v1/users/b")).count]).toEqual([10_002, 1]);
  });

  test("is read as a file's row would be, and a body that is not UTF-8 is refused", async () => {
    const server = await open(shop());
    await server.send({ user: "7.0 ", item: " p1", type: "View", time: 202501260930 });
    expect((await server.get("/v1/users/7")).events).toMatchObject([
      { item: "p1", event: "view", time: "2025-01-26T09:30:00.000Z" },
    ]);
    expect(await server.list({ user: " u2 ", history: ["p1 "] })).toEqual(
      await server.list({ user: "u2", history: ["p1"] }),
    );
    const body = Buffer.from('{"user": "José", "item": "p1"}', "latin1");
    const reply = await server.fetch(
      new Request("http://localhost/v1/events", {
        method: "POST",
        body,
        headers: { "content-type": "application/json" },
      }),
    );
    expect([reply.status, (await reply.json()).error]).toEqual([400, expect.stringContaining("UTF-8")]);
  });
});

/** With silences of days between its bursts, of which the first is within the files' time. */
function someEvents(count) {
  const random = seededRandom(1);
  const below = (limit) => Math.floor(random() * limit);
  return Array.from({ length: count }, (_, place) => ({
    id: place,
    user: `u${below(6)}`,
    item: `p${below(42)}`,
    event: ["view", "view", "cart", "purchase", "refund"][below(5)],
    time: FIRST + Math.floor(place / 15) * 9 * DAY + place * 7 * MINUTE,
  }));
}

test("events in any order, or replayed after a restart, give the same features", async () => {
  const events = someEvents(60);
  const folder = shop();
  const inOrder = await open(shop());
  const shuffled = await open(folder);
  await inOrder.send(...events);
  for (const place of shuffle(Int32Array.from(events.keys()), seededRandom(2))) await shuffled.send(events[place]);
  const request = { user: "u2", items: offline.items };
  const expected = await featuresOf(inOrder, request);
  await expect.poll(async () => expectClose(await featuresOf(shuffled, request), expected) ?? true).toBe(true);
  await shuffled.close();
  expectClose(await featuresOf(await open(folder), request), expected);
});

test("the first event after a long silence leaves the counters, and other users' lists, much as they were", async () => {
  const server = await open(shop());
  const request = { user: "u2", items: offline.items };
  const before = await featuresOf(server, request);
  const list = await server.list({ user: "u2", n: 5 });
  await server.send({ user: "u9", item: "p1", event: "view" });
  for (const [row, after] of (await featuresOf(server, request)).entries()) {
    expect(after["days since the user's last event"] - before[row]["days since the user's last event"]).toBeLessThan(
      (2 * HOUR) / DAY,
    );
    if (after.item !== "p1" && after["item's age in days"] !== null)
      expect(after["item's long-term share of events"]).toBeCloseTo(before[row]["item's long-term share of events"], 1);
  }
  expect((await server.list({ user: "u2", n: 5 })).filter((item) => list.includes(item)).length).toBeGreaterThan(2);
});

describe("items and users", () => {
  test("a hidden item leaves every list at once, and stays out after a restart", async () => {
    const folder = shop();
    const server = await open(folder);
    const [item] = await server.list({ user: "new" });
    await server.remove(`/v1/items/${item}`);
    await server.close();
    const again = await open(folder);
    const lists = [
      again.ask("recommend", { user: "new", n: 40, pin: [item] }),
      again.ask("recommend", { history: ["p1"], n: 40 }),
      again.ask("similar", { item: item === "p1" ? "p2" : "p1", n: 40 }),
      again.ask("rank", { items: [item] }),
    ];
    for (const { items } of await Promise.all(lists)) expect(items.map((entry) => entry.item)).not.toContain(item);
    await again.ask("items", { item, hidden: false });
    expect((await again.list({ user: "new" }))[0]).toBe(item);
  });

  test("an added item is found, listed and counted, with the events that came before it", async () => {
    const server = await open(shop());
    await server.send({ user: "a", item: "fresh" });
    const { attributes } = await server.get("/v1/items/p1");
    await server.ask("items", { ...attributes, item_id: "fresh", title: `${attributes.title} zebra`, brand: "own" });
    expect((await server.ask("recommend", { query: "zebra" })).items).toMatchObject([
      { item: "fresh", title: `${attributes.title} zebra` },
    ]);
    expect((await server.ask("recommend", { history: ["p1"], allow: ["fresh"] })).items).toMatchObject([
      { item: "fresh", fallback: false },
    ]);
    expect((await server.ask("similar", { item: "fresh", n: 3 })).items.map(({ item }) => item)).toContain("p1");
    expect(await server.list({ user: "a", allow: ["fresh"] })).toEqual([]);
    expect((await featuresOf(server, { user: "u2", items: ["fresh"] }))[0]["days since the item's last event"]).toBe(0);
  });

  test("a changed attribute reaches rules and features, and a wrong one changes nothing", async () => {
    const server = await open(shop());
    const edits = [
      { item: "p1", Price: "$1000" },
      { item: "p2", price: "dear" },
    ];
    expect((await server.post("/v1/items", { items: edits })).error).toMatch(/Item 2 of 2.*"dear" is not a number/);
    expect(await server.list({ where: { price: { min: 999 } } })).toEqual([]);
    await server.ask("items", edits[0]);
    expect(await server.list({ where: { price: { min: 999 } } })).toEqual(["p1"]);
    expect((await featuresOf(server, { user: "u2", items: ["p1"] }))[0].price).toBeCloseTo(1000, 2);
  });

  test("a user's attributes serve as a request's would, and a hidden user is a stranger", async () => {
    const server = await open(shop());
    await server.ask("users", {
      users: [
        { user: "new", town: "t1" },
        { user: "new", age: 30 },
        { user: "u2", hidden: true },
      ],
    });
    expect(await server.list({ user: "new" })).toEqual(await server.list({ attributes: { town: "t1", age: 30 } }));
    await server.send({ user: "u2", item: "p1" });
    expect(await server.list({ user: "u2" })).toEqual(await server.list({ user: "stranger" }));
    await server.ask("users", { user: "u2", hidden: false });
    expect((await server.ask("recommend", { user: "u2" })).items[0].fallback).toBe(false);
  });

  test("a deleted user is gone from the store, the counters and the folder, and can start afresh", async () => {
    const folder = shop();
    const events = someEvents(40);
    const server = await open(folder);
    const never = await open(shop());
    await server.send(...events);
    await never.send(...events.filter(({ user }) => user !== "u2"));
    expect((await server.remove("/v1/users/u2")).status).toBe(200);
    expect(await server.get("/v1/users/u2")).toMatchObject({ count: 0, attributes: {} });
    const request = { user: "u4", items: offline.items };
    await expect
      .poll(async () => expectClose(await featuresOf(server, request), await featuresOf(never, request)) ?? true)
      .toBe(true);
    const loaded = await load(folder);
    expect(loaded.users).toEqual(offline.users.filter((user) => user !== "u2"));
    expect((await loaded.recommend({ user: "u2" }))[0].fallback).toBe(true);
    const again = await server.send({ user: "u2", item: "p1" }, { user: "u2", item: "p2", time: FIRST });
    expect([again.stored, again.notes, (await server.get("/v1/users/u2")).count]).toEqual([
      1,
      [expect.stringContaining("was deleted")],
      1,
    ]);
  });
});

test("parity finds no difference through late events, edits and guests, counts lateness, and skips what a deletion took", async () => {
  const folder = shop();
  const events = someEvents(60);
  const server = await open(folder, { logFeatures: 1 });
  await expect(parity(folder)).rejects.toThrow(/`logFeatures/);
  await server.list({ user: "u2" });
  const held = events.splice(35, 3).map((event) => ({ ...event, item: "p11", event: "view" }));
  for (let from = 0; from < events.length; from += 10) {
    await server.send(...events.slice(from, from + 10), { session: "s", item: `p${from}`, time: events[from].time });
    await server.ask("items", {
      items: [
        { item: `p${40 + from / 10}`, title: "red mug", price: from },
        { item: `p${from / 10}`, hidden: true },
      ],
    });
    await server.ask("users", { user: "u1", age: from });
    await server.list({ user: "u1", session: "s", history: ["p9"] });
    await server.ask("rank", { user: events[from].user, items: ["p40", "p11", "p12"] });
  }
  await server.send(...held);
  await server.close();
  const report = await parity(folder);
  expect(report).toMatchObject({ differences: 0, skipped: { otherModel: 0, beforeDeletion: 0 } });
  const late = (name) => report.features.find(({ feature }) => feature === name).late;
  expect([
    report.requests > 10,
    late("item's recent share of events") > 0,
    late("config: views") > 0,
    late("price"),
  ]).toEqual([true, true, true, 0]);

  const again = await open(folder);
  await again.remove("/v1/users/u3");
  expect(await parity(folder)).toMatchObject({ requests: 1, differences: 0 });
});

test("parity catches a fault in how the server counts the ranker's histories", async () => {
  const folder = shop();
  const fault = vi.spyOn(RunningTotals.prototype, "add").mockImplementation(() => {});
  onTestFinished(() => fault.mockRestore());
  const server = await open(folder, { logFeatures: 1 });
  await server.send(...someEvents(10));
  await server.list({ user: "u2" });
  await server.close();
  const { features } = await parity(folder);
  const differences = (name) => features.find(({ feature }) => feature === name).differences;
  expect([differences("item's long-term share of events") > 0, differences("price")]).toEqual([true, 0]);
});
