// Random mixes of exports and live events. The test knows what really happened, and each thing must count once.

import fc from "fast-check";
import { expect, test } from "vitest";
import { DAY, MINUTE } from "../../src/base/durations.ts";
import { count, features, train } from "../../src/index.ts";
import { checkProperty, useFolder } from "../support/harness.js";
import { open } from "../support/serving.js";

const { fresh } = useFolder();
const START = Date.UTC(2024, 0, 10);
const USERS = ["ann", "bob", "cat"];
const NIGHTS = 3;
const night = fc.nat(NIGHTS);

/** It is in the exports from night `exported` on, and is sent to the server after night `sent`. NIGHTS stands for never. */
const happening = fc.record({
  user: fc.constantFrom(...USERS),
  item: fc.constantFrom("A", "B"),
  event: fc.constantFrom("view", "click", "purchase"),
  day: fc.nat(2),
  minute: fc.oneof(fc.integer({ min: 10, max: 14 }), fc.integer({ min: 10, max: 1400 })),
  exported: night,
  sent: night,
  hasId: fc.boolean(),
  isRetried: fc.boolean(),
});

const shop = fc.record({
  happenings: fc.array(happening, { minLength: 15, maxLength: 40 }),
  grain: fc.constantFrom(1, 1000, MINUTE, DAY),
  lag: fc.constantFrom(0, 700, 20_000, 90_000),
  exportsIds: fc.boolean(),
  readsStore: fc.array(fc.boolean(), { minLength: NIGHTS, maxLength: NIGHTS }),
});

const keyOf = ({ user, item, event }) => `${user} ${item} ${event}`;
const old = USERS.flatMap((user) =>
  ["view", "purchase"].map((event) => ({
    user,
    item: user === "ann" ? "Y" : "Z",
    event,
    day: -5,
    minute: 7,
    exported: 0,
    sent: NIGHTS,
  })),
);

test("every event counts once, in serving and in training", { timeout: 120_000 }, async () => {
  await checkProperty(8, shop, async ({ happenings, grain, lag, exportsIds, readsStore }) => {
    // No rule can tell a live event from a like one that only the export has, at the same time and with no ids.
    const isTwin = (a, b) =>
      keyOf(a) === keyOf(b) && a.day === b.day && (grain === DAY || Math.abs(a.minute - b.minute) < 5);
    const all = [...old, ...happenings].map((one, place, others) => {
      const { exported, sent } = others.find((other) => isTwin(one, other));
      return {
        ...one,
        exported,
        sent,
        id: `e${place}`,
        time: START + one.day * DAY + one.minute * MINUTE + 1234 + place,
      };
    });
    const rowOf = ({ user, item, event, id, time }) => ({
      user,
      item,
      event,
      time: new Date(time + lag - ((time + lag) % grain)),
      ...(exportsIds && { event_id: id }),
    });
    const out = fresh("model");
    let server;
    for (let tonight = 0; tonight < NIGHTS; tonight++) {
      const store = server && readsStore[tonight] ? `${out}.store` : undefined;
      const rows = all.filter(({ exported }) => exported <= tonight).map(rowOf);
      const { report } = await train(rows, { model: "popular", trials: 0, force: true, threads: 1, out, store });
      expect(report.events).toBe(
        all.filter(({ exported, sent }) => exported <= tonight || (store && sent < tonight)).length,
      );

      await server?.close();
      server = await open(out);
      const retried = all.filter(({ sent, hasId, isRetried }) => sent <= tonight && hasId && isRetried);
      const events = [...all.filter(({ sent }) => sent === tonight), ...retried];
      await server.send(
        ...events.map(({ user, item, event, time, id, hasId }) => ({ user, item, event, time, ...(hasId && { id }) })),
      );
      const served = await Promise.all(
        USERS.map(async (user) => (await server.get(`/v1/users/${user}`)).events.map((one) => ({ user, ...one }))),
      );
      // A model holds a type's weight, and a click weighs what a view does.
      const keys = (some) => some.map((one) => keyOf(one).replace("click", "view")).sort();
      expect(keys(served.flat())).toEqual(
        keys(all.filter(({ exported, sent }) => Math.min(exported, sent) <= tonight)),
      );
    }
    await server.close();
  });
});

test("with shared ids, a like event of the same day that has another id is another event", async () => {
  const rows = [..."ABCD"].map((item, place) => ({
    event_id: `order-${place}`,
    user: `u${place % 2}`,
    item,
    date: "2024-01-10",
  }));
  const out = fresh("model");
  await train(rows, { model: "popular", out });
  const server = await open(out);
  const time = "2024-01-10T15:00:00Z";
  await server.send(
    { id: "order-0", user: "u0", item: "A", time: "2024-01-09T12:00:00Z" },
    { id: "order-9", user: "u0", item: "C", time },
  );
  expect((await server.get("/v1/users/u0")).events.map(({ item }) => item).sort()).toEqual(["A", "C", "C"]);
  expect((await train(rows, { model: "popular", store: `${out}.store` })).report.events).toBe(5);
});

const old3 = [..."ABC"].flatMap((item, place) =>
  ["ann", "bob"].map((user) => ({ user, item, time: START - 1234567 * (1 + place) })),
);
const quick = { model: "popular", force: true, threads: 1 };

/** How many events of z there are when these have been sent, and a training has read the store beside each later export. */
async function countsAfter(first, events, ...exports) {
  const out = fresh("model");
  await train(first, { ...quick, out });
  let server = await open(out);
  await server.send(...events.map((event) => ({ user: "z", item: "A", ...event })));
  const counts = [];
  for (const rows of exports)
    for (const store of [undefined, `${out}.store`]) {
      await server.close();
      await train(rows, { ...quick, out, store });
      server = await open(out);
      counts.push((await server.get("/v1/users/z")).count);
    }
  return [...new Set(counts)];
}

test.each([
  ["just after their rows", [0, 60_000], -50],
  [
    "close together, newest first, and before their rows",
    Array.from({ length: 13 }, (_, turn) => 15_000 * (12 - turn)),
    70_000,
  ],
])("events that are %s all find their copies", async (_, times, lag) => {
  const events = times.map((time) => ({ time: START + 777 + time }));
  expect(
    await countsAfter(old3, events, [
      ...old3,
      ...events.map(({ time }) => ({ user: "z", item: "A", time: time + lag })),
    ]),
  ).toEqual([times.length]);
});

test.each([
  ["dates", { time: new Date().toISOString().slice(0, 10) }],
  ["no times", {}],
])("with %s, a row that was there before an event is not its copy in later exports", async (_, when) => {
  const first = [...old3, { user: "z", item: "A" }].map(({ user, item }) => ({ user, item, ...when }));
  const second = [...first, { user: "cat", item: "B", ...when }];
  expect(await countsAfter(first, [{}], second, [...second, first.at(-1)])).toEqual([2]);
});

test("local dates are dates, and a log with no types may be of plays", async () => {
  const dated = [3, 5, 8, 10].map((day) => ({
    user: day < 10 ? "ann" : "z",
    item: day < 10 ? `p${day}` : "A",
    time: `2024-01-${`${day}`.padStart(2, "0")}T00:00:00+01:00`,
  }));
  expect(await countsAfter(old3, [{ time: "2024-01-10T17:30:00+01:00" }], dated)).toEqual([1]);
  expect(
    await countsAfter(
      old3,
      [{ event: "play", time: START + 100 }],
      [...old3, { user: "z", item: "A", time: START + 2100 }],
    ),
  ).toEqual([1]);
});

test("however many events a server took for one user, training keeps them", async () => {
  const rows = Array.from({ length: 300 }, (_, row) => ({ user: row % 100, item: row % 7 }));
  expect(await countsAfter(rows, Array(900).fill({}), rows)).toEqual([900]);
});

test("a plan tells events from rows by a user that it does not read, and can delete theirs", async () => {
  const out = fresh("plan");
  const views = (who, lag) =>
    Array.from({ length: 20 }, (_, row) => ({
      user_id: `${who}${row}`,
      item_id: "A",
      timestamp: START + 1001 * row + lag,
    }));
  const plan = features({ item_id: "id", timestamp: "time" }).derive((c) => ({
    views: count({ by: c.item_id, at: c.timestamp }),
  }));
  await plan.fit(views("member", 20_000), { out });
  const server = await open(out);
  await server.send(...views("guest", 0), ...views("member", 0).slice(15));
  const served = async () => (await server.ask("features", { rows: [{ item: "A" }] })).rows[0].views;
  expect(await served()).toBe(40);
  await server.remove("/v1/users/guest3");
  await expect.poll(served).toBe(39);
});
