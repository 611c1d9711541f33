import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { ClientError, createClient } from "../../src/client/index.ts";
import { apiKey, behindProxy, faults, useHandler } from "./support.js";

const handler = await useHandler();
const failureOf = (call) => call.then(expect.unreachable, (error) => error);

test("each operation of the OpenAPI document is a method that calls it, in process too", async () => {
  const user = 'a/b%2F "c" é?#';
  const calls = {
    sendEvents: [{ user, item: "p1" }, { stored: 1 }],
    getUser: [user, { user, count: 1 }],
    mergeUsers: [{ from: "session:s", into: user }, { stored: 1 }],
    exportUser: [user, { joined: ["session:s"] }],
    editUsers: [[{ user, hidden: true }], { stored: 1 }],
    editItems: [{ item: "p9", price: 3.25 }, { stored: 1 }],
    hideItem: ["p9", { stored: 1 }],
    getItem: ["p9", { hidden: true, attributes: { price: 3.25 } }],
    recommend: [{ user: "u2", pin: ["p7"], n: 1 }, { items: [{ item: "p7" }] }],
    similar: [{ item: "p1", allow: ["p2"] }, { items: [{ item: "p2" }] }],
    rank: [{ items: ["unknown", "p1"] }, { items: [{ item: "p1" }, { item: "unknown" }] }],
    page: [{ shelves: ["trending"] }, { shelves: [{ kind: "trending" }] }],
    features: [{ user: "u2", items: ["p1"] }, { rows: [{}] }],
    predict: [{ rows: [{}] }, { status: 400 }],
    stats: [
      { from: new Date(0), to: Date.UTC(2020, 0), every: "day" },
      { rows: [], series: [] },
    ],
    sampleUsers: [undefined, { users: expect.any(Array) }],
    health: [undefined, { status: "ok" }],
    metrics: [undefined, expect.stringContaining("# HELP")],
    openApi: [undefined, { openapi: "3.1.0" }],
    deleteUser: [user, { stored: 1 }],
  };
  const { paths } = await handler.get("/openapi.json");
  // The dashboard's own route is not for clients.
  const { "/v1/status": _, "/ready": _ready, ...offered } = paths;
  const routes = Object.entries(offered).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { operationId }]) => [operationId, `${method.toUpperCase()} ${path}`]),
  );
  const reached = {};
  for (const [name, [given, expected]] of Object.entries(calls)) {
    const fetch = (request) => {
      const { pathname } = new URL(request.url);
      reached[name] = `${request.method} ${pathname.replace(encodeURIComponent(user), "{id}").replace("p9", "{id}")}`;
      return handler.fetch(request);
    };
    const reply = await createClient({ fetch, apiKey })
      [name](given)
      .catch((error) => error);
    expect({ reply }, name).toMatchObject({ reply: expected });
  }
  expect(reached).toEqual(Object.fromEntries(routes));
});

test("it compiles with a web worker's globals, and none of Node's", () => {
  const flags = "--ignoreConfig --noEmit --strict --allowImportingTsExtensions --skipLibCheck --module nodenext";
  const { status, stdout } = spawnSync(
    "node_modules/.bin/tsc",
    [...flags.split(" "), "--lib", "es2023,webworker", "--types", "", "src/client/index.ts"],
    { cwd: fileURLToPath(new URL("../..", import.meta.url)), encoding: "utf8" },
  );
  expect([stdout, status]).toEqual(["", 0]);
});

test("a refusal has the status and the server's message, and is not tried again", async () => {
  const { client, arrivals } = await behindProxy(handler);
  const error = await failureOf(client.getItem("none"));
  expect(error).toBeInstanceOf(ClientError);
  expect([error.status, error.message, arrivals.length]).toEqual([404, 'The model has no item "none".', 1]);
  await expect(createClient({ fetch: handler.fetch }).sampleUsers()).rejects.toMatchObject({ status: 401 });
  await expect(client.exportUser(".")).rejects.toThrow("cannot be written in a URL");
  expect(() => createClient({ batchSize: 1001 })).toThrow("from 1 to 1000");
  expect(() => createClient({ url: "localhost:8080" })).toThrow("must start with http");
});

test("another server's page or a redirect does not pass for an answer", async () => {
  const { client } = await behindProxy(handler, [faults.answer(200), faults.answer(301, { location: "/v1/users" })]);
  await expect(client.health()).rejects.toThrow("is not recsmith's");
  await expect(client.editUsers({ user: "u2", hidden: true })).rejects.toMatchObject({ status: 301 });
});

test("an event is stored once, through lost replies and a request that arrives twice", async () => {
  const { client, arrivals } = await behindProxy(handler, [faults.dropReply, faults.answer(502), faults.duplicate]);
  expect(await client.sendEvents({ user: "once", item: "p1" })).toMatchObject({ stored: 0, duplicates: 1 });
  expect([arrivals.length, (await handler.storedOf("once")).length]).toEqual([3, 1]);
  const own = { user: "once", item: "p2", id: "order-1" };
  expect([(await client.sendEvents(own)).stored, (await client.sendEvents(own)).stored]).toEqual([1, 0]);
});

test("a list that may have been logged is not asked for again, unless it is a preview", async () => {
  const thenUnavailable = (pass) => pass().then(faults.answer(503));
  const { client } = await behindProxy(handler, [faults.dropReply, thenUnavailable, faults.dropReply]);
  const request = { user: "u2", shelf: "lost" };
  await expect(client.recommend(request)).rejects.toMatchObject({ status: undefined });
  await expect(client.recommend(request)).rejects.toMatchObject({ status: 503 });
  expect((await client.recommend({ ...request, preview: true })).items).toHaveLength(10);
  expect(await handler.listsOn("lost")).toBe(2);
});

test("a list that was turned away, or found no server, is asked for again", async () => {
  const fetch = (request) =>
    globalThis.fetch(request).catch(async (error) => {
      await proxy.resume();
      throw error;
    });
  const plan = [faults.answer(429), faults.answer(503, { "retry-after": "0" })];
  const proxy = await behindProxy(handler, plan, { fetch, retries: 3 });
  proxy.stop();
  await proxy.client.recommend({ user: "u2", shelf: "turned-away" });
  expect([proxy.arrivals.length, await handler.listsOn("turned-away")]).toEqual([3, 1]);
});

test("retries wait longer each time, and then end", async () => {
  const { client, arrivals } = await behindProxy(handler, Array(9).fill(faults.answer(502)), { backoff: 10 });
  await expect(client.health({ retries: 3 })).rejects.toMatchObject({ status: 502 });
  expect(arrivals).toHaveLength(4);
  expect(arrivals[3].time - arrivals[2].time).toBeGreaterThan(18);
});

test("Retry-After is waited for, a signal ends the wait, and a long one ends the call", async () => {
  const inAnHour = new Date(Date.now() + 3_600_000).toUTCString();
  const plan = [faults.answer(503, { "retry-after": inAnHour }), faults.answer(503, { "retry-after": "5" })];
  const { client, arrivals } = await behindProxy(handler, plan);
  expect((await failureOf(client.health())).retryAfter / 60_000).toBeCloseTo(60, 0);
  const signal = AbortSignal.timeout(80);
  expect(await failureOf(client.health({ signal }))).toBe(signal.reason);
  expect(await failureOf(client.health({ signal }))).toBe(signal.reason);
  expect(arrivals.length).toBeLessThanOrEqual(2);
});

test("a time-out ends an attempt, even with a fetch that heeds no signal", async () => {
  const { client } = await behindProxy(handler, [faults.holdReply]);
  await expect(client.recommend({}, { timeout: 20 })).rejects.toThrow("it took over 20 ms");
  let attempts = 0;
  const fetch = () => new Promise(() => attempts++);
  await expect(createClient({ fetch, timeout: 5, backoff: 1 }).health()).rejects.toThrow("it took over 5 ms");
  expect(attempts).toBe(3);
});
