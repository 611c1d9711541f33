// What snapshots do on every store. The twin is a server on a store of its own, which replays the whole of the same log.

import { AsyncLocalStorage } from "node:async_hooks";
import { cpSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { DAY, HOUR, MINUTE } from "../../src/base/durations.ts";
import { lazy } from "../../src/base/lazy.ts";
import { seededRandom } from "../../src/base/random.ts";
import { train } from "../../src/index.ts";
import { LiveState } from "../../src/online/state.ts";
import { under } from "../../src/store/key-values.ts";
import { withStore } from "../../src/store/open.ts";
import { scrubStore } from "../../src/store/snapshots.ts";
import { expectClose } from "../support/operators.js";
import { copyShop, open } from "../support/serving.js";

const FIRST = Date.UTC(2025, 0, 27);
const PATIENCE = { timeout: 20_000, interval: 25 };
const SNAPSHOT_EVERY = 50;

/** A minute apart. Some are guests', some sign a guest in, and some are of items that no model has. */
function someEvents(count, from) {
  const random = seededRandom(count);
  const below = (bound) => Math.floor(random() * bound);
  return Array.from({ length: count }, (_, place) => {
    const user = below(8);
    return {
      user: place % 7 === 0 ? undefined : `u${user}`,
      session: `visit${user}`,
      item: place % 11 === 0 ? `new${below(3)}` : `p${below(20)}`,
      event: place % 3 === 0 ? "purchase" : "view",
      time: from + place * MINUTE,
    };
  });
}

export const headersIn = (address) =>
  withStore(address, async ({ lists }) =>
    (await lists.range(under("snapshot/", 9))).map(([, text]) => JSON.parse(text)),
  );

export const untilSnapshot = (address, wanted) =>
  expect.poll(() => headersIn(address), PATIENCE).toContainEqual(expect.objectContaining(wanted));

/** Sets when the log is next counted from its start. That of a long log is put off like this. */
const recountAt = (address, time) =>
  withStore(address, async ({ lists }) => {
    const [[key]] = await lists.range(under("snapshot/", 1));
    await lists.write({ changes: [[key.replace("snapshot", "recount"), `${time}`]] });
  });

async function answersOf(server) {
  const requests = ["u1", "u2", "u5", "stranger"].map((user) => ({ user, n: 30, explain: true, at: FIRST + 20 * DAY }));
  const lists = await Promise.all(requests.map(async (request) => (await server.ask("recommend", request)).items));
  const { rows } = await server.post("/v1/features", { user: "u1", items: ["p1", "p2", "p4"], at: FIRST + 20 * DAY });
  return [...lists.flat(), ...(rows ?? [])];
}

const expectAlike = (server, other) =>
  expect.poll(async () => expectClose(await answersOf(server), await answersOf(other)) ?? true, PATIENCE).toBe(true);

/** The server, and how many entries its start went through. Other servers may be replaying meanwhile, and do not count. */
async function started(folder, options) {
  const followed = new AsyncLocalStorage();
  const { follow } = LiveState.prototype;
  const spy = vi.spyOn(LiveState.prototype, "follow").mockImplementation(function (page) {
    const entries = follow.call(this, page);
    for (const { position } of entries) followed.getStore()?.add(position);
    return entries;
  });
  onTestFinished(() => spy.mockRestore());
  const positions = new Set();
  const server = await followed.run(positions, () => open(folder, options));
  spy.mockRestore();
  return [server, positions.size];
}

/** `fresh` gives a new path, and `freshAddress` that of a new store. */
export function snapshotContract(fresh, freshAddress, models) {
  const past = someEvents(300, FIRST - 300 * MINUTE).map((row) => ({ ...row, time: new Date(row.time) }));
  function retriever(model) {
    const trained = lazy(async () => {
      const out = fresh("model");
      const rows = past.filter(({ item }) => item.startsWith("p"));
      await train(rows, { model, trials: 0, threads: 1, repeats: true, out });
      return out;
    });
    return async (folder = fresh("model")) => {
      cpSync(await trained(), folder, { recursive: true });
      return folder;
    };
  }
  const copies = {
    "two-stage": async () => copyShop(fresh("model")),
    ...Object.fromEntries(["trending", "transitions", "together"].map((model) => [model, retriever(model)])),
  };

  test.each(models)("a snapshot of %s and the log after it come to what the whole log does", async (model) => {
    const options = { store: freshAddress(), snapshotEvery: SNAPSHOT_EVERY, keepLists: 0 };
    const [folder, twinFolder] = [await copies[model](), await copies[model]()];
    const [first, second] = [await open(folder, options), await open(folder, options)];
    const twin = await open(twinFolder, { keepLists: 0 });
    const both = async (write) => (await Promise.all([write(first), write(twin)]))[0];
    const send = (events) => both((server) => server.send(...events));
    async function expectAllAlike() {
      const [third, replayed] = await started(folder, options);
      const whole = await open(twinFolder, { keepLists: 0 });
      for (const replica of [first, second, third]) await expectAlike(replica, whole);
      await Promise.all([third.close(), whole.close()]);
      return replayed;
    }

    await both((server) => server.ask("users", { user: "u5", hidden: true }));
    await both((server) => server.remove("/v1/items/p7"));
    // The first are copies of the files' rows.
    const { position } = await send([...past.slice(-20), ...someEvents(60, FIRST), ...someEvents(61, FIRST + 9 * DAY)]);
    await untilSnapshot(options.store, { position });
    await recountAt(options.store, Date.now() + DAY);
    await send([...past.slice(-21, -18), ...someEvents(12, FIRST + 10 * DAY), ...someEvents(5, FIRST + HOUR / 2)]);
    await both((server) => server.ask("users/merge", { from: "u3", into: "u1" }));
    await both((server) => server.remove("/v1/items/p8"));
    expect(await expectAllAlike()).toBe((await first.get("/health")).position - position);
    await recountAt(options.store, Date.now());

    // Each changes what the snapshot has counted.
    await both((server) => server.remove("/v1/users/u2"));
    await send([{ user: "u2", item: "p1", time: FIRST + 11 * DAY }, ...someEvents(3, FIRST + 4 * DAY)]);
    await both((server) => server.ask("items", { item: "new1", title: "Red mug" }));
    await expectAllAlike();
    await untilSnapshot(options.store, { lineage: "", position: (await first.get("/health")).position });
  });

  test("a snapshot that is damaged, ahead of the log or another model's is passed over, and replaced", async () => {
    const options = { store: freshAddress(), snapshotEvery: SNAPSHOT_EVERY, keepLists: 0 };
    const folder = await copies["two-stage"]();
    const server = await open(folder, options);
    const { position } = await server.send(...someEvents(80, FIRST));
    await untilSnapshot(options.store, { position });
    const answers = await answersOf(server);
    await server.close();
    const harms = [
      ["snapshotPart/", (text) => `${text.slice(0, 400)}${text[400] === "A" ? "B" : "A"}${text.slice(401)}`],
      ["snapshot/", (text) => JSON.stringify({ ...JSON.parse(text), position: position + 1 })],
      ["snapshot/", (text) => text.slice(1)],
    ];
    for (const [prefix, harm] of harms) {
      const [{ id }] = await headersIn(options.store);
      await withStore(options.store, async ({ lists }) => {
        const [[key, text]] = await lists.range(under(prefix, 1));
        await lists.write({ changes: [[key, harm(text)]] });
      });
      const [again, replayed] = await started(folder, options);
      expect([replayed, await answersOf(again)]).toEqual([position, answers]);
      await untilSnapshot(options.store, { id: expect.not.stringContaining(id), position });
      await again.close();
    }
    expect((await started(folder, options))[1]).toBe(0);
    expect((await started(await copies.transitions(), options))[1]).toBe(position);
  });

  test("replicas agree before the recount, and a scrub drops a snapshot that has a deleted user", async () => {
    const options = { store: freshAddress(), snapshotEvery: SNAPSHOT_EVERY, keepLists: 0 };
    const folder = await copies.transitions();
    const server = await open(folder, options);
    const theirs = someEvents(9, FIRST).map((event) => ({ ...event, user: "zelda-4711", session: "hers" }));
    const { position } = await server.send(...theirs, ...someEvents(70, FIRST));
    await untilSnapshot(options.store, { position });
    const hasHer = () =>
      withStore(options.store, async ({ lists }) =>
        (await lists.range(under("snapshotPart/", 99))).some(([, text]) =>
          Buffer.from(text, "base64").includes("zelda"),
        ),
      );
    await recountAt(options.store, Date.now() + DAY);
    await server.send(...theirs.map((event) => ({ ...event, time: event.time + HOUR })));
    await server.remove("/v1/users/zelda-4711");
    const { position: later } = await server.send(...someEvents(71, FIRST + HOUR));
    await untilSnapshot(options.store, { position: later, heeded: position });
    const [replica, replayed] = await started(folder, options);
    await expectAlike(replica, server);
    expect([replayed, (await replica.get("/v1/users/zelda-4711")).count, await hasHer()]).toEqual([0, 0, true]);
    await withStore(options.store, (store) => scrubStore(store, new AbortController().signal));
    expect([await hasHer(), await headersIn(options.store)]).toEqual([false, []]);
  });
}
