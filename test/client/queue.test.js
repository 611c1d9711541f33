import { expect, test, vi } from "vitest";
import { SERVER_LIMITS } from "../../src/client/options.ts";
import { LIMITS } from "../../src/online/limits.ts";
import { behindProxy, faults, useHandler } from "./support.js";

const handler = await useHandler();
const views = (user, count, more) =>
  Array.from({ length: count }, (_, place) => ({ user, item: "p1", event: "view", place, ...more }));
const placesOf = async (user) => (await handler.storedOf(user)).map(({ place }) => place);
const sizesOf = (arrivals) => arrivals.map(({ body }) => JSON.parse(body).events.length);
const until = (check) => vi.waitFor(check, { interval: 5, timeout: 10_000 });

test("a full batch goes at once, and the rest on flush", async () => {
  const { client, arrivals } = await behindProxy(handler, [], { batchSize: 3 });
  for (const event of views("count", 7)) client.track(event);
  await until(() => expect(sizesOf(arrivals)).toEqual([3, 3]));
  await client.flush();
  expect([sizesOf(arrivals), await placesOf("count")]).toEqual([
    [3, 3, 1],
    [0, 1, 2, 3, 4, 5, 6],
  ]);
});

test("events go after the delay, as they were when tracked, and the server's notes are passed on", async () => {
  const notes = [];
  const { client, arrivals } = await behindProxy(handler, [], { batchDelay: 30, onNote: (note) => notes.push(note) });
  const event = { user: "delay", item: "p1", place: 0 };
  const start = Date.now();
  for (; event.place < 2; event.place++) client.track(event);
  const end = Date.now();
  await until(() => expect(notes).toEqual([expect.stringContaining('not read by this model: "place"')]));
  expect([sizesOf(arrivals), await placesOf("delay")]).toEqual([[2], [0, 1]]);
  const times = (await handler.storedOf("delay")).map(({ time }) => Date.parse(time));
  expect(times.filter((time) => time < start || time > end)).toEqual([]);
});

test("batches keep within the server's limits, counted in bytes", async () => {
  expect(LIMITS).toMatchObject(SERVER_LIMITS);
  const { client, arrivals, lost } = await behindProxy(handler);
  for (const event of views("bytes", 12, { note: "€".repeat(30_000) })) client.track(event);
  await client.flush();
  expect([sizesOf(arrivals), lost]).toEqual([[11, 1], []]);
});

test("a refused event is reported, and the rest of its batch is stored in order", async () => {
  const { client, lost } = await behindProxy(handler);
  const events = views("refused", 6);
  events[1].time = "no time";
  events[3].note = "x".repeat(1 << 20);
  events[4].count = 1n;
  for (const event of events) client.track(event);
  await client.flush();
  expect(await placesOf("refused")).toEqual([0, 2, 5]);
  expect(lost.flatMap(({ error, events }) => events.map(({ place }) => [place, error.status]))).toEqual([
    [4, undefined],
    [1, 400],
    [3, 413],
  ]);
});

test("a wrong key loses a batch in one request, and a callback that throws stops nothing", async () => {
  const logged = vi.spyOn(console, "error").mockImplementation(() => {});
  const onError = (error, events) => {
    throw new Error(`${error.status} for ${events.length}`);
  };
  const { client, arrivals } = await behindProxy(handler, [], { apiKey: "wrong", batchSize: 2, onError });
  for (const event of views("key", 3)) client.track(event);
  await client.flush();
  const messages = logged.mock.calls.map(([{ message }]) => message);
  logged.mockRestore();
  expect([messages, arrivals.length]).toEqual([["401 for 2", "401 for 1"], 2]);
});

test("through an outage the queue keeps what fits, and then sends it by itself, once", async () => {
  const options = { maxQueued: 3, retries: 0, batchDelay: 10 };
  const { client, lost, arrivals, stop, resume } = await behindProxy(handler, [faults.dropReply], options);
  stop();
  for (const event of views("outage", 4)) client.track(event);
  await expect(client.flush()).rejects.toThrow("ECONNREFUSED");
  await resume();
  await until(() => expect(arrivals).toHaveLength(2));
  await client.flush();
  expect(await placesOf("outage")).toEqual([0, 1, 2]);
  expect(lost).toMatchObject([{ error: { message: expect.stringContaining("full") }, events: [{ place: 3 }] }]);
});

test("a list first sends its own visitor's events, and waits for nobody else's", async () => {
  const { client, arrivals } = await behindProxy(handler);
  const recent = async (visitor) =>
    (await client.page({ ...visitor, shelves: ["recently-viewed"] })).shelves[0].items.map(({ item }) => item);
  client.track({ user: 7, item: "p1", event: "view" });
  expect(await recent({ user: "other" })).toEqual([]);
  expect(await recent({ user: "7" })).toEqual(["p1"]);
  client.track({ session: "s1", item: "p2", event: "view" });
  expect(await recent({ user: "session:s1" })).toEqual(["p2"]);
  client.track({ session: "s2", item: "p4", event: "view" });
  await client.mergeUsers({ from: "session:s2", into: "member" });
  expect(await recent({ user: "member" })).toEqual(["p4"]);
  expect(arrivals.slice(0, 3).map(({ path }) => path)).toEqual(["/v1/page", "/v1/events", "/v1/page"]);
});

test("lists do not wait while the server refuses writes", async () => {
  const { client, arrivals } = await behindProxy(handler, [faults.answer(503)], { backoff: 200 });
  client.track({ user: "degraded", item: "p1" });
  await client.recommend({ user: "degraded" });
  expect(arrivals.map(({ path }) => path).slice(0, 2)).toEqual(["/v1/events", "/v1/recommend"]);
  await client.flush();
  expect(await handler.storedOf("degraded")).toHaveLength(1);
});

test("a list waits for a slow write no longer than its own time-out", async () => {
  let release;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  const { client } = await behindProxy(handler, [(pass) => released.then(pass)], { timeout: 600_000 });
  client.track({ user: "slow", item: "p1" });
  // On a busy machine the list's own attempt may time out too. Either way the call ends.
  await client.recommend({ user: "slow" }, { timeout: 30 }).catch(() => {});
  expect(await handler.storedOf("slow")).toEqual([]);
  release();
  await client.flush();
  expect(await handler.storedOf("slow")).toHaveLength(1);
});

test("close sends what it can, and reports the rest", async () => {
  const plan = [(pass) => pass(), ...Array(3).fill(faults.answer(503))];
  const { client, lost } = await behindProxy(handler, plan, { batchSize: 2 });
  const [late, ...events] = views("closing", 4);
  for (const event of events) client.track(event);
  await client.close();
  client.track(late);
  expect(await placesOf("closing")).toEqual([1, 2]);
  expect(lost).toMatchObject([
    { error: { status: 503 }, events: [{ place: 3, event_id: expect.any(String) }] },
    { error: { message: "The client is closed." }, events: [{ place: 0 }] },
  ]);
});
