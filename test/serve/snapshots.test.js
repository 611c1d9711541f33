// Snapshots, the compaction of histories, and the retention of events.

import { expect, test } from "vitest";
import { DAY, HOUR } from "../../src/base/durations.ts";
import { seededRandom } from "../../src/base/random.ts";
import { count, decayedCount, distinctCount, features, lag, max, mean, rollback, train } from "../../src/index.ts";
import { withStore } from "../../src/store/open.ts";
import { useFolder } from "../support/harness.js";
import { expectClose } from "../support/operators.js";
import { open } from "../support/serving.js";
import { headersIn, snapshotContract, untilSnapshot } from "./snapshot-contract.js";

const { fresh } = useFolder();
const START = Date.UTC(2024, 0, 1);

snapshotContract(fresh, () => fresh("store"), ["two-stage", "transitions"]);

const plan = features({ user: "id", item: "id", time: "time", price: "number" }).derive((c) => ({
  own: count({ by: c.user, at: c.time, last: "10m" }),
  top: max(c.price, { by: c.item, at: c.time, last: "2h" }),
  usual: mean(c.price, { by: c.item, at: c.time }),
  kinds: distinctCount(c.price, { by: c.item, at: c.time, last: "30m" }),
  trend: decayedCount({ by: c.item, at: c.time, halfLife: "1h", untilLastEvent: true }),
  lastUser: lag(c.user, { by: c.item, at: c.time }),
}));
const first = [{ user: "u0", item: "p0", time: new Date(START), price: 1 }];

test("a plan keeps only what its windows need, and gives what a fit on all its events gives", async () => {
  const random = seededRandom(1);
  // Users come and go, and every hundredth event is five hours late.
  const events = Array.from({ length: 50_400 }, (_, place) => ({
    user: `u${Math.floor(place / 50 + 5 * random())}`,
    item: `p${Math.floor(20 * random())}`,
    time: START + 6 * HOUR + place * 10_000 - (place % 100 === 0 ? 5 * HOUR + 1 : 0),
    price: Math.floor(100 * random()),
  }));
  const out = fresh("plan");
  const store = fresh("store");
  await plan.fit(first, { out });
  const server = await open(out, { store });
  for (let from = 0; from < events.length; from += 900) await server.send(...events.slice(from, from + 900));
  await untilSnapshot(store, { lineage: "" });
  const dated = events.map((event) => ({ ...event, time: new Date(event.time) }));
  const fitted = await plan.fit([...first, ...dated]);
  const time = new Date(events.at(-1).time + 1);
  const rows = events.slice(-30).map(({ user, item }) => ({ user, item, time }));
  for (const replica of [server, await open(out, { store })]) {
    expectClose(
      (await replica.ask("features", { rows })).rows,
      rows.map((row) => fitted.transformRow(row)),
    );
    expect((await replica.post("/v1/features", { rows: [dated[9]] })).error).toMatch(/is before/);
  }
  // Whole, each event would take 16 bytes or more in each history.
  expect((await headersIn(store))[0].bytes).toBeLessThan(4 * events.length);
});

test("a plan gives nothing that its snapshot has of a deleted user, and after a refit no snapshot has any", async () => {
  const out = fresh("plan");
  const options = { store: fresh("store"), snapshotEvery: 1 };
  await plan.fit(first, { out });
  const server = await open(out, options);
  await server.send({ user: "zelda", item: "p0", time: START + 1000, price: 3 });
  await untilSnapshot(options.store, { position: 1 });
  const rows = [{ user: "zelda", item: "p0", time: START + 2000 }];
  const read = async () => (await server.ask("features", { rows })).rows[0];
  expect(await read()).toMatchObject({ own: 1, lastUser: "zelda" });
  await server.remove("/v1/users/zelda");
  expect(await read()).toMatchObject({ own: 0, lastUser: null, usual: 2 });
  await expect.poll(read, { timeout: 10_000 }).toMatchObject({ own: 0, lastUser: "u0", usual: 1 });
  await server.remove("/v1/users/u0");
  await untilSnapshot(options.store, { position: 3, lineage: "" });
  await server.close();
  await plan.fit([...first, { ...first[0], user: "u1" }], { out, store: options.store });
  expect(await headersIn(options.store)).toEqual([]);
});

test("events expire only if that is asked for, and neither the model nor the previous one needs them", async () => {
  const out = fresh("model");
  const store = fresh("store");
  const rows = Array.from({ length: 60 }, (_, row) => ({
    user: `u${row % 6}`,
    item: `p${row % 7}`,
    time: new Date(START + row * HOUR),
  }));
  const retrain = (more) => train(rows, { model: "popular", trials: 0, threads: 1, out, ...more });
  const event = (item, days) => ({ user: "ann", item, time: Date.now() - days * DAY });
  /** What the store has after a server has had its first turn at it. */
  async function kept(options, expired) {
    const server = await open(out, { store, ...options });
    await expect.poll(() => withStore(store, (own) => own.expired())).toBe(expired);
    await new Promise((resolve) => setTimeout(resolve, 100));
    const { stored } = await server.get("/v1/users/ann/export");
    await server.close();
    return stored.map(({ item }) => item);
  }
  async function sendAndTrain(write) {
    const server = await open(out, { store });
    await write(server);
    await server.close();
    await retrain({ store });
  }

  await retrain();
  await sendAndTrain(async (server) => {
    await server.remove("/v1/items/p6");
    await server.send(event("p1", 50));
  });
  expect(await kept({ keepEvents: "30d" }, 0)).toEqual(["p1"]);
  await sendAndTrain((server) => server.send(event("p2", 40), event("p3", 20)));
  expect(await kept({}, 0)).toEqual(["p1", "p2", "p3"]);
  expect(await kept({ keepEvents: "30d" }, 2)).toEqual(["p2", "p3"]);
  await rollback(out);
  const server = await open(out, { store });
  expect([(await server.get("/v1/users/ann")).count, (await server.get("/v1/items/p6")).hidden]).toEqual([3, true]);
  await server.close();
  await rollback(out);
  await sendAndTrain((server) => server.send(event("p4", 1)));
  expect(await kept({ keepEvents: "30d" }, 3)).toEqual(["p3", "p4"]);
});
