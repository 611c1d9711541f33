// Random mixes of exports and live events. The test knows what really happened, and each thing must count once.

import fc from "fast-check";
import { expect, test } from "vitest";
import { DAY, MINUTE } from "../../src/base/durations.ts";
import { train } from "../../src/index.ts";
import { useFolder } from "../support/harness.js";
import { open } from "../support/serving.js";

const { fresh } = useFolder();
const START = Date.UTC(2024, 0, 10);
const [USERS, NIGHTS] = [["ann", "bob", "cat"], 3];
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
  lag: fc.constantFrom(0, 700, 20_000),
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
  const property = fc.asyncProperty(shop, async ({ happenings, grain, lag, exportsIds, readsStore }) => {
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
  await fc.assert(property, { numRuns: Number(process.env.RUNS ?? 8) });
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
