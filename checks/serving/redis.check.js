import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { createClient } from "@redis/client";
import { afterAll, describe, expect, test } from "vitest";
import { saltedHash } from "../../src/base/salted.ts";
import { erasureOf, topics } from "../../src/store/entries.ts";
import { openStore } from "../../src/store/open.ts";
import { storeContract } from "../../src/testing/store.ts";
import { testAll, useFolder } from "../../test/support/harness.js";
import { copyShop } from "../../test/support/serving.js";
import { DURABLE, killAll, startRedis, startServer, until } from "./processes.js";
import { startProxy } from "./proxy.js";

const { fresh } = useFolder();
afterAll(killAll);
const shop = () => copyShop(fresh("model"));
const shared = await startRedis(fresh("redis"));
const freshAddress = () => `${shared.url}?prefix=${randomUUID()}`;
const answerOf = async (server) =>
  (await server.post("/v1/features", { user: "u2", items: ["p1", "p2", "fresh"], at: Date.UTC(2026, 0, 1) })).rows;

describe("the contract", () => testAll(storeContract(openStore, freshAddress)));

test("a Redis that could lose writes is refused by its settings' names, and its password is never shown", async () => {
  const redis = await startRedis(fresh("redis"), ["--requirepass", "sesame", "--maxmemory-policy", "allkeys-lru"]);
  const url = redis.url.replace("//", "//:sesame@");
  const refusal = await startServer(shop(), ["--store", url]).catch(({ message }) => message);
  expect(refusal).toMatch(/status 1.*"appendonly yes".*"appendfsync always".*"maxmemory-policy noeviction"/);
  const trusting = await startServer(shop(), ["--store", `${url}?durable=trusted`]);
  await Promise.all([trusting.stop(), redis.stop()]);
  const unreachable = await startServer(shop(), ["--store", url]).catch(({ message }) => message);
  expect(unreachable).toMatch(/status 1.*not available/);
  expect(refusal + unreachable + trusting.log()).not.toContain("sesame");
});

test("a store of format 1 loses its deleted users' ids, and a scrub takes their bytes out of Redis's files", async () => {
  const folder = fresh("redis");
  const redis = await startRedis(folder, [...DURABLE, "--rdbcompression", "no"]);
  const client = await createClient({ url: redis.url }).connect();
  await client.hSet("recsmith:meta", { id: "old", version: 1, head: 1 });
  await client.hSet("recsmith:log", "1", JSON.stringify({ type: "deletion", id: "zelda", time: 5000 }));
  await client.zAdd("recsmith:changes", { score: 1, value: "1" });
  client.destroy();
  const server = await startServer(shop(), ["--store", redis.url]);
  const store = await openStore(redis.url, { create: false });
  expect(await store.about(topics.changes, 0)).toEqual([
    { type: "deletion", salt: "old", hash: saltedHash("old", "zelda"), time: 5000, position: 1 },
  ]);
  await store.append([
    { type: "event", id: "link-1", time: 1, mark: [0, 0], row: { user: "link" } },
    erasureOf("link", 2, "old"),
  ]);
  const held = () =>
    readdirSync(folder, { recursive: true })
      .map((name) => join(folder, name))
      .filter((path) => statSync(path).isFile())
      .map((path) => readFileSync(path, "latin1"))
      .join();
  expect(held()).toMatch(/zelda.*link/s);
  await store.scrub(new AbortController().signal);
  await expect.poll(held).not.toMatch(/zelda|link/);
  await Promise.all([store.close(), server.stop()]);
  await redis.stop();
});

test("two replicas agree at once, through events in any order, edits and a deletion, and with one that starts later", async () => {
  const flags = ["--store", freshAddress()];
  const replicas = await Promise.all([0, 1].map(() => startServer(shop(), flags)));
  await replicas[0].post("/v1/items", { item: "fresh", title: "red mug" });
  await Promise.all(
    Array.from({ length: 200 }, (_, turn) =>
      replicas[turn % 2].post("/v1/events", {
        user: `u${turn % 5}`,
        item: `p${turn % 7}`,
        event: "view",
        time: Date.UTC(2025, 1, 1 + ((turn * 37) % 20)),
      }),
    ),
  );
  for (const [turn, replica] of replicas.entries()) {
    const item = (await replica.post("/v1/recommend", { user: "u2" })).items[0].item;
    await replica.post("/v1/events", { user: "u2", item, time: Date.UTC(2025, 1, 20) });
    expect(
      (await replicas[1 - turn].post("/v1/recommend", { user: "u2", n: 40 })).items.map((entry) => entry.item),
    ).not.toContain(item);
  }
  await replicas[1].remove("/v1/users/u3");
  expect((await replicas[0].get("/v1/users/u3")).count).toBe(0);
  replicas.push(await startServer(shop(), flags));
  const [first, ...others] = await Promise.all(replicas.map(answerOf));
  expect(first).toHaveLength(3);
  expect(others).toEqual([first, first]);
});

test("while Redis is dead, hung, full or back with other settings, writes fail with 503 and reads go on; then all recovers", async () => {
  let redis = await startRedis(fresh("redis"));
  const server = await startServer(shop(), ["--store", redis.url]);
  const write = () => server.post("/v1/events", { user: "a", item: "p1" });
  async function expectOutage() {
    expect(await server.post("/v1/recommend", { user: "u2" })).toMatchObject({
      status: 200,
      items: { length: 10 },
      degraded: expect.stringContaining("not available"),
    });
    expect((await write()).status).toBe(503);
    expect((await server.get("/health")).degraded).toBeDefined();
  }
  async function expectRecovery(count) {
    await until(async () => (await write()).status === 200);
    const { degraded, count: found } = await server.get("/v1/users/a");
    expect([degraded, found]).toEqual([undefined, count]);
  }
  await write();
  await redis.stop("SIGKILL");
  await expectOutage();
  redis = await redis.again();
  await expectRecovery(2);

  redis.signal("SIGSTOP");
  await expectOutage();
  redis.signal("SIGCONT");
  await expectRecovery(3);

  const client = await createClient({ url: redis.url }).connect();
  await client.configSet("maxmemory", "1");
  expect(await write()).toMatchObject({ status: 503, error: expect.stringContaining("OOM") });
  expect((await server.get("/v1/users/a")).count).toBe(3);
  expect((await server.get("/health")).degraded).toContain("OOM");
  expect((await server.get("/metrics")).text).toContain("recsmith_store_up 0");
  await client.configSet("maxmemory", "0");
  await client.flushAll();
  client.destroy();
  await expectRecovery(1);

  await redis.stop();
  redis = await redis.again([...DURABLE, "--appendfsync", "everysec"]);
  await until(async () => /appendfsync always/.test((await write()).error));
  await until(() => /Reads are degraded[\s\S]*The store is back/.test(server.log()));
});

test("after a failover, a server that gets no events says that Redis is read-only, and finds the new primary; so it does after silence", async () => {
  const first = await startRedis(fresh("redis"), [...DURABLE, "--repl-diskless-sync-delay", "0"]);
  const second = await startRedis(fresh("redis"), [...DURABLE, "--replicaof", "127.0.0.1", `${first.port}`]);
  const proxy = await startProxy(first.port);
  const server = await startServer(shop(), ["--store", `redis://127.0.0.1:${proxy.port}`]);
  const write = () => server.post("/v1/events", { user: "a", item: "p1" });
  const isUp = async () => (await server.get("/metrics")).text.includes("\nrecsmith_store_up 1");
  await write();
  const client = await createClient({ url: first.url }).connect();
  // The replica has all the rest once it has this.
  await client.set("synchronized", "yes");
  await client.sendCommand(["WAIT", "1", "0"]);
  await client.sendCommand(["FAILOVER"]);
  client.destroy();
  await until(async () => !(await isUp()));
  expect((await server.get("/health")).degraded).toContain("READONLY");
  const { count, degraded } = await server.get("/v1/users/a");
  expect([count, degraded]).toEqual([1, undefined]);

  proxy.leadTo(second.port);
  await until(async () => (await write()).status === 200);
  expect(await isUp()).toBe(true);
  await until(() => /READONLY.*Writes are refused[\s\S]*takes writes again/.test(server.log()));

  proxy.silence();
  await until(() => /no reply[\s\S]*The store is back/.test(server.log()));
  expect((await write()).status).toBe(200);
  expect((await server.get("/v1/users/a")).count).toBe(3);
});
