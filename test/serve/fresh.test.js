// A news site: articles come and go within hours, and the model must keep up without a training.

import { cpSync } from "node:fs";
import { expect, test } from "vitest";
import { HOUR, MINUTE } from "../../src/base/durations.ts";
import { seededRandom } from "../../src/base/random.ts";
import { evaluate, load, parity, train } from "../../src/index.ts";
import { useFolder } from "../support/harness.js";
import { open } from "../support/serving.js";

const { fresh } = useFolder();
const START = Date.UTC(2025, 0, 1);
const random = seededRandom(1);
/** A visit every three minutes, and an article every hour. A reader goes on to the article before the one that they opened. */
const all = Array.from({ length: 2400 }, (_, visit) => {
  const first = 6 + Math.floor(visit / 20) - Math.floor(5 * random() ** 2);
  const user = `u${Math.floor(400 * random())}`;
  return [0, 1].map((step) => ({
    user,
    item: `a${first - step}`,
    session: `s${visit}`,
    event: ["view", "share"][Number(random() < 0.1)],
    time: START + (3 * visit + step) * MINUTE,
  }));
}).flat();
const later = all.splice(4600);
const dated = (rows) => rows.map((row) => ({ ...row, time: new Date(row.time) }));
const out = fresh("model");
const { report } = await train(dated(all), { out, threads: 1, effort: "quick" });
const now = all.at(-1).time + MINUTE;

test("an article is recommended from its first events, to readers and strangers, alike on every replica and in parity", async () => {
  const store = fresh("store");
  const server = await open(out, { logFeatures: 1, store });
  expect(await server.list({ user: "u1" })).toEqual(
    (await (await load(out)).recommend({ user: "u1" })).map(({ item }) => item),
  );
  const read = (user, item, minutes) => ({ user, item, session: user, event: "view", time: now + minutes * MINUTE });
  for (let reader = 0; reader < 8; reader++)
    await server.send(read(`r${reader}`, "scoop", reader), read(`r${reader}`, "sequel", reader + 0.5));
  // More than there are spare numbers for.
  await server.send(
    ...Array.from({ length: 300 }, (_, place) => read(`bot${place}`, `junk${place}`, -5 * 60)),
    read("late", "scoop", 9),
  );
  async function answers(replica) {
    const lists = ["u1", "stranger", "late"].map((user) =>
      replica.ask("recommend", { user, n: 3, at: now + 10 * MINUTE }),
    );
    return [...(await Promise.all(lists)), await replica.ask("similar", { item: "scoop", kind: "together", n: 1 })].map(
      ({ items }) => items,
    );
  }
  const first = await answers(server);
  const [reader, stranger, late, together] = first.map((items) => items.map(({ item }) => item));
  expect([reader.includes("scoop"), stranger.includes("scoop"), late[0], late.includes("scoop"), together]).toEqual([
    true,
    true,
    "sequel",
    false,
    ["sequel"],
  ]);
  expect(await server.list({ user: "stranger", n: 1000 })).not.toContain("");
  await server.close();
  expect(await answers(await open(out, { store }))).toEqual(first);
  expect(await parity(out, { store })).toMatchObject({ differences: 0 });
});

test("a replay scores what a server answers before each event", async () => {
  const some = later.slice(0, 60);
  const server = await open(out, { store: fresh("store") });
  const gains = [];
  for (const [place, event] of some.entries()) {
    const rank = (await server.list({ user: event.user, at: event.time })).indexOf(event.item);
    const isSeen = [...all, ...some.slice(0, place)].some(
      ({ user, item }) => user === event.user && item === event.item,
    );
    if (!isSeen) gains.push(rank < 0 ? 0 : 1 / Math.log2(rank + 2));
    await server.send(event);
  }
  const { replay } = await evaluate(await load(out), dated(some), { replay: true });
  const isTargeted = report.aim !== undefined;
  expect([isTargeted, replay.requests, replay.ndcg]).toEqual([
    false,
    gains.length,
    expect.closeTo(gains.reduce((a, b) => a + b) / gains.length, 9),
  ]);
});

test("the report compares with simple rules, live too, and measures similar items and baskets", () => {
  const { againstRules, replay, similar, together } = report.test;
  const popular = ({ rules }) => rules.find(({ name }) => name === "the most popular items").ndcg;
  expect(popular(againstRules)).toBeCloseTo(report.test.baseline.ndcg, 12);
  expect([replay.ndcg > 0.5, replay.rules[0].ndcg > 0.4, popular(replay) < 0.1]).toEqual([true, true, true]);
  expect([similar.requests > 0, together.requests > 0]).toEqual([true, true]);
});

test("with no purchases every event makes an item seen, unless some types are named", async () => {
  const rows = ["ann A view", "ann B share", "bob A view", "bob B view", "bob C share"].map((text) => {
    const [user, item, event] = text.split(" ");
    return { user, item, event };
  });
  const listOf = async (some, options) =>
    (await (await train(some, { model: "popular", trials: 0, ...options })).recommend({ user: "ann" })).map(
      ({ item }) => item,
    );
  const shop = rows.map((row) => ({ ...row, event: row.event.replace("share", "purchase") }));
  expect([
    await listOf(rows),
    await listOf(rows, { seen: ["share"] }),
    await listOf(shop),
    await listOf(shop, { seen: ["view", "purchase"] }),
  ]).toEqual([["C"], ["A", "C"], ["A", "C"], ["C"]]);
  await expect(listOf(rows, { seen: ["buy"] })).rejects.toThrow(/none of the log's positive types/);
});

test("anonymous sessions are split by time and asked for their last item, and repeats are pointed out", async () => {
  const sessions = Array.from({ length: 1200 }, (_, session) => {
    const first = Math.floor(30 * random());
    return [first, first + 1, session % 4 === 0 ? first + 2 : first].map((item, step) => ({
      user: `s${session}`,
      item: `p${item}`,
      time: new Date(START + session * HOUR + step * MINUTE),
    }));
  }).flat();
  const {
    report: { split, test: measured },
  } = await train(sessions, { model: "transitions", trials: 0, threads: 1 });
  expect([split.by, measured.isOfSessions, measured.users, measured.metrics.ndcg > 0.6]).toEqual([
    "time",
    true,
    30,
    true,
  ]);
  expect(measured.withRepeats.gain[1]).toBeLessThan(0);
});

test("a replay heeds hidden items, and a cumulative export scores as its later rows do", async () => {
  const folder = fresh("model");
  cpSync(out, folder, { recursive: true, filter: (path) => !path.includes(".store") });
  const measure = async (rows) => evaluate(await load(folder), dated(rows), { replay: true });
  const alone = await measure(later);
  const cumulative = await measure([...all, ...later]);
  expect([cumulative.replay, cumulative.together, cumulative.users]).toEqual([
    alone.replay,
    alone.together,
    alone.users,
  ]);
  const server = await open(folder);
  await server.ask("items", {
    items: [...new Set(later.map(({ item }) => item))].map((item) => ({ item, hidden: true })),
  });
  await server.close();
  expect([alone.replay.ndcg > 0.5, (await measure(later)).replay.ndcg]).toEqual([true, 0]);
});

test("an effort does not make a labelled table a log", () =>
  expect(
    train(
      dated(later).map((row, place) => ({ ...row, label: place % 2 })),
      { effort: "quick" },
    ),
  ).rejects.toThrow(/is for lists/));
