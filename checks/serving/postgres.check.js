import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { erasureOf } from "../../src/store/entries.ts";
import { openStore } from "../../src/store/open.ts";
import { storeContract } from "../../src/testing/store.ts";
import { testAll, useFolder } from "../../test/support/harness.js";
import { copyShop } from "../../test/support/serving.js";
import { removePostgres, startPostgres } from "./postgres.js";
import { killAll, startServer, until } from "./processes.js";
import { startProxy } from "./proxy.js";

const { fresh } = useFolder();
afterAll(() => removePostgres().finally(killAll));
const shop = () => copyShop(fresh("model"));
const shared = await startPostgres();
const addressOf = (schema) => `${shared.url}?schema=${encodeURIComponent(schema)}`;
const freshAddress = () => addressOf(randomUUID());
const event = (user, more) => ({ type: "event", id: randomUUID(), time: 1, mark: [0, 0], row: { user, ...more } });
const { signal } = new AbortController();

async function opened(address, create = true) {
  const store = await openStore(address, { create });
  onTestFinished(() => store.close());
  return store;
}

async function configure(postgres, name, value) {
  await postgres.sql(`alter system set ${name} = '${value}'`, "select pg_reload_conf()");
  await until(async () => (await postgres.sql(`show ${name}`))[0][name] === value);
}

describe("the contract", () => testAll(storeContract(openStore, freshAddress)));

test("replicas that start at once make one store, and a reader misses nothing that they write, whatever the default isolation", async () => {
  await shared.sql("create database strict", "alter database strict set default_transaction_isolation = serializable");
  const address = shared.url.replace(/postgres$/, "strict").replace("postgres:", "postgresql:");
  const [reader, ...writers] = await Promise.all(Array.from({ length: 5 }, () => opened(address)));
  const writing = writers.map(async (writer, place) => {
    for (let turn = 0; turn < 40; turn++) await writer.append(Array.from({ length: 1 + 30 * place }, () => event("a")));
  });
  const total = 40 * (1 + 31 + 61 + 91);
  const found = [];
  async function read() {
    for (let after = 0; after < total; ) {
      const page = await reader.since(after, 1000);
      found.push(...page.entries.map(({ position }) => position));
      after = page.until;
    }
  }
  await Promise.all([read(), ...writing]);
  expect(found).toEqual(Array.from({ length: total }, (_, place) => place + 1));
});

test("a batch that fails midway leaves no entry, id or gap", async () => {
  const store = await opened(addressOf("halves"));
  await shared.sql("alter table halves.entries add check (body not like '%refused%')");
  const first = event("a");
  await expect(store.append([first, erasureOf("b", 1, "salt"), event("refused")])).rejects.toThrow(/check constraint/);
  expect(await store.append([first])).toEqual({ stored: 1, position: 1 });
});

test("a schema may have any name, and what is no place for a store is refused", async () => {
  for (const name of ["Shop", "shop", `a"; drop schema shop; --$$', b`])
    expect(await (await opened(addressOf(name))).append([event("a")])).toEqual({ stored: 1, position: 1 });
  await expect(opened(addressOf("é".repeat(32)))).rejects.toThrow(/1 to 63 bytes/);
  await shared.sql(
    "create table public.orders (id integer)",
    "update shop.meta set version = 3",
    "create database latin encoding 'LATIN1' template template0",
  );
  await expect(opened(addressOf("public"))).rejects.toThrow(/holds other tables/);
  await expect(opened(addressOf("shop"))).rejects.toThrow(/format version 3.*Upgrade/);
  await expect(opened(shared.url.replace(/postgres$/, "latin"))).rejects.toThrow(/encoding LATIN1/);
});

test("a role needs only its schema, and its password is never shown", async () => {
  await shared.sql("create role clerk login password 'open/sesame'", "create schema own authorization clerk");
  const rules = join(shared.folder, "pg_hba.conf");
  writeFileSync(rules, `host all clerk 127.0.0.1/32 scram-sha-256\n${readFileSync(rules)}`);
  await shared.sql("select pg_reload_conf()");
  const withPassword = (password) => addressOf("own").replace("shop@", `clerk:${password}@`);
  const server = await startServer(shop(), ["--store", withPassword("open%2Fsesame")]);
  expect((await server.post("/v1/events", { user: "a\0b", item: "p1" })).stored).toBe(1);
  await server.stop();
  const refusalOf = (password) => opened(withPassword(password)).catch(({ message }) => message);
  const refusals = await Promise.all(["sesame", "open/sesame", "12/sesame", "12?sesame", "12#sesame"].map(refusalOf));
  expect(refusals[0]).toMatch(/password authentication failed/);
  for (const refusal of refusals.slice(1)) expect(refusal).toMatch(/percent-encoded/);
  expect(refusals.join() + server.log()).not.toContain("sesame");
});

test("commits are synchronous whatever the default, and fsync off is refused, also when it is set later", async () => {
  const postgres = await startPostgres();
  await configure(postgres, "wal_writer_delay", "10s");
  await configure(postgres, "synchronous_commit", "off");
  const store = await opened(postgres.url);
  for (let turn = 0; turn < 5; turn++) await store.append([event("a")]);
  await postgres.crash();
  const restarted = await postgres.again();
  expect(await store.append([])).toEqual({ stored: 0, position: 5 });

  await configure(restarted, "fsync", "off");
  await expect(store.append([event("a")])).rejects.toThrow(/could lose events.*"fsync = on"/);
  await expect(opened(postgres.url)).rejects.toThrow(/"fsync = on"/);
  expect((await (await opened(`${postgres.url}?durable=trusted`)).append([event("a")])).stored).toBe(1);
});

test("a scrub takes a deleted user's bytes out of the database's files, or says what keeps them", async () => {
  await shared.sql("create database scrubbed");
  const address = shared.url.replace(/postgres$/, "scrubbed");
  const store = await opened(address);
  const long = Array.from({ length: 200 }, () => randomUUID()).join();
  await store.append([event("zelda"), event("zelda"), event("zelda", { long }), event("link")]);
  await store.record("zelda's", ["zelda"]);
  await store.lists.write({ changes: [["zelda", "zelda's"]] });
  const other = new pg.Client(address);
  await other.connect();
  onTestFinished(() => other.end());
  await other.query("analyze");
  const [{ oid }] = await shared.sql("select oid from pg_database where datname = 'scrubbed'");
  const folder = join(shared.folder, "base", `${oid}`);
  async function found() {
    await shared.sql("checkpoint");
    const held = readdirSync(folder).map((name) => readFileSync(join(folder, name), "latin1"));
    return ["zelda", long.slice(3700, 3710), long.slice(3737, 3747)].some((text) =>
      held.some((file) => file.includes(text)),
    );
  }

  await other.query("begin isolation level repeatable read; select 1");
  await store.append([erasureOf("zelda", 2, "salt")]);
  await store.lists.write({ changes: [["zelda", null]], erases: true });
  await expect(store.scrub(signal)).rejects.toThrow(/an older transaction is still open/);
  await other.query("commit");
  await shared.sql("create role visitor login", "grant pg_read_all_data to visitor");
  const visitor = await opened(address.replace("shop@", "visitor@"), false);
  await expect(visitor.scrub(signal)).rejects.toThrow(/does not own the tables/);
  expect(await found()).toBe(true);
  await store.scrub(signal);
  expect(await found()).toBe(false);
  expect((await store.since(0, 9)).entries).toMatchObject([{ row: { user: "link" } }, { type: "deletion" }]);
});

test("a server outlasts a silent connection, a dead database and a failover, and tells of a standby", async () => {
  let primary = await startPostgres();
  const proxy = await startProxy(primary.port);
  const server = await startServer(shop(), ["--store", primary.url.replace(primary.port, proxy.port)]);
  const write = () => server.post("/v1/events", { user: "a", item: "p1" });
  async function expectRecovery(count) {
    await until(async () => (await write()).status === 200);
    expect((await server.get("/v1/users/a")).count).toBe(count);
    expect((await server.get("/health")).degraded).toBeUndefined();
  }
  await expectRecovery(1);

  proxy.silence();
  const started = Date.now();
  const [read, written] = await Promise.all([server.post("/v1/recommend", { user: "u2" }), write()]);
  expect([read.status, Date.now() - started < 8000]).toEqual([200, true]);
  await until(() => /no reply[\s\S]*The store is back/.test(server.log()));
  // The write may have been the first on a new connection.
  await expectRecovery(written.status === 200 ? 3 : 2);
  const { count } = await server.get("/v1/users/a");

  const standby = await primary.startStandby();
  await expect(opened(standby.url)).rejects.toThrow(/read-only, as a standby is/);
  proxy.leadTo(standby.port);
  await primary.crash();
  await until(async () => /read-only, as a standby is/.test((await write()).error));
  expect((await server.get("/v1/users/a")).count).toBe(count);
  expect((await server.get("/health")).degraded).toMatch(/read-only/);

  primary = await primary.again();
  proxy.leadTo(primary.port);
  await expectRecovery(count + 1);
  expect(await server.stop()).toBe(0);
});
