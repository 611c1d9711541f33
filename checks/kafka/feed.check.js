import { execFile } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { setTimeout } from "node:timers/promises";
import { Producer } from "@platformatic/kafka";
import { expect, onTestFinished, test } from "vitest";
import { copyShop, open } from "../../test/support/serving.js";
import { CLI, freePort, startRedis, startServer, until } from "../serving/processes.js";
import { LOGIN, metricOf } from "./broker.js";
import { committedBy, entriesIn, logOf, useKafka } from "./support.js";

const { kafka, fresh } = useKafka({ secure: true });
const event = (user, more) => ({ user, item: "p1", ...more });
const events = (name, count) => Array.from({ length: count }, (_, place) => event(`${name}${place}`));
const usersIn = async (store) => (await entriesIn(store)).map(({ row }) => row.user);
const untilRead = (server, count) =>
  until(async () => (await metricOf(server, "kafka_messages_total")) >= count, 40_000);
async function untilCommitted(server, count) {
  await until(() => groupOf(server));
  await until(async () => (await committedBy(kafka, groupOf(server))) === count);
}
const groupOf = (server) => logOf(server).findLast(({ group }) => group)?.group;
const login = { RECSMITH_KAFKA_USERNAME: LOGIN.username, RECSMITH_KAFKA_PASSWORD: LOGIN.password };

async function serving(topic, { store = fresh("store"), flags = [] } = {}) {
  const all = ["--store", store, "--kafka", `${kafka.address}/${topic}`, ...flags];
  const server = await startServer(copyShop(fresh("model")), all);
  onTestFinished(() => server.stop());
  return { ...server, store };
}

test("messages are read as bodies are, and those that cannot be are skipped and named by their offsets", async () => {
  await kafka.createTopic("mixed");
  const timestamp = Date.now() - 3_600_000;
  const deep = JSON.parse(`${"[".repeat(20)}${"]".repeat(20)}`);
  const messages = [
    event("ann"),
    "private {",
    { events: [event("bob"), event("bob")] },
    Buffer.from([0xff, 0xfe]),
    [event("cat", { id: "own", time: "2025-02-01T00:00:00Z" })],
    [event("private"), event("private", { time: "private" })],
    event("cat", { id: "own" }),
    '"private"',
    "",
    event("private", { deep }),
    event("private", { time: 1e300 }),
    event("private", { padding: "x".repeat(2 << 20) }),
    event("dan"),
  ];
  await kafka.produce("mixed", messages, { timestamp: BigInt(timestamp) }, { compression: "gzip" });
  const server = await serving("mixed");
  await untilRead(server, messages.length);

  const stored = await entriesIn(server.store);
  expect(stored.map(({ row, time }) => [row.user, time])).toEqual([
    ["ann", timestamp],
    ["bob", timestamp],
    ["bob", timestamp],
    ["cat", Date.parse("2025-02-01T00:00:00Z")],
    ["dan", timestamp],
  ]);
  expect(await server.get("/v1/users/bob")).toMatchObject({ count: 2 });
  const skipped = () => logOf(server).filter(({ msg }) => msg.includes("skipped"));
  await until(() => skipped().length >= 8);
  expect(skipped().map(({ offset }) => offset)).toEqual([1, 3, 5, 7, 8, 9, 10, 11]);
  expect(await metricOf(server, "kafka_unreadable_total")).toBe(8);
  expect(server.log()).not.toContain("private");
  await untilCommitted(server, messages.length);

  // Another group is given every message again, and a deleted user stays deleted.
  await server.remove("/v1/users/bob");
  expect(await server.stop()).toBe(0);
  const again = await serving("mixed", { store: server.store, flags: ["--kafka-group", "again"] });
  await untilRead(again, messages.length);
  expect(await usersIn(server.store)).toEqual(["ann", "cat", "dan"]);
});

test("workers share a topic, and a handler on another store gets all of it too", async () => {
  await kafka.createTopic("shared", 3);
  const server = await serving("shared", { flags: ["--workers", "2"] });
  const store = fresh("store");
  await open(copyShop(fresh("model")), { store, kafka: `${kafka.address}/shared` });
  await until(() => {
    const shares = logOf(server).flatMap(({ partitions }) => partitions?.length ?? []);
    return shares.includes(1) && shares.includes(2);
  });
  for (const compression of ["none", "snappy", "lz4"])
    await kafka.produce("shared", events(compression, 30), (place) => ({ partition: place % 3 }), { compression });
  await untilRead(server, 90);
  await until(async () => (await usersIn(store)).length === 90);
  expect((await usersIn(server.store)).toSorted()).toEqual((await usersIn(store)).toSorted());
  expect(await metricOf(server, "kafka_messages_total")).toBe(90);
  expect((await server.get("/metrics")).text.match(/^recsmith_kafka_(lag|up).*/gm).toSorted()).toEqual([
    ...[0, 1, 2].map((partition) => `recsmith_kafka_lag{partition="${partition}"} 0`),
    "recsmith_kafka_up 1",
  ]);
});

test("while the store is down nothing is committed, and the lag grows", async () => {
  await kafka.createTopic("waiting");
  const redis = await startRedis(fresh("redis"));
  const server = await serving("waiting", { store: redis.url });
  await kafka.produce("waiting", events("a", 5));
  await untilRead(server, 5);
  await untilCommitted(server, 5);
  await redis.stop("SIGKILL");
  for (const lag of [10, 20]) {
    await kafka.produce("waiting", events(`b${lag}-`, 10));
    await until(async () => (await metricOf(server, "kafka_lag")) === lag);
  }
  await setTimeout(1200);
  expect(await committedBy(kafka, groupOf(server))).toBe(5);
  await redis.again();
  await untilCommitted(server, 25);
  expect(new Set(await usersIn(redis.url)).size).toBe(25);
  expect([await metricOf(server, "kafka_lag"), await metricOf(server, "kafka_unreadable_total")]).toEqual([0, 0]);
});

test("a topic that is made again is read from its start, though its offsets and times repeat", async () => {
  const timestamp = BigInt(Date.now());
  await kafka.createTopic("remade");
  await kafka.produce("remade", events("old", 2), { timestamp });
  const server = await serving("remade");
  await untilRead(server, 2);
  await kafka.admin.deleteTopics({ topics: ["remade"] });
  await kafka.createTopic("remade");
  await kafka.produce("remade", events("new", 3), { timestamp });
  await untilRead(server, 5);
  expect(await usersIn(server.store)).toEqual(["old0", "old1", "new0", "new1", "new2"]);
});

test("messages that expired unread are reported, and aborted transactions are left out", async () => {
  await kafka.createTopic("gaps");
  await kafka.produce("gaps", events("a", 2));
  const first = await serving("gaps");
  await untilRead(first, 2);
  await first.stop();
  await kafka.produce("gaps", events("b", 3));
  await kafka.admin.deleteRecords({ topics: [{ name: "gaps", partitions: [{ partition: 0, offset: 4n }] }] });
  const producer = new Producer({ ...kafka.client, idempotent: true, transactionalId: "till" });
  for (const [place, ending] of ["abort", "commit", "abort", "commit"].entries()) {
    const transaction = await producer.beginTransaction();
    const value = Buffer.from(JSON.stringify(event(`${ending}${place}`)));
    await transaction.send({ messages: [{ topic: "gaps", value }] });
    await transaction[ending]();
  }
  await producer.close();
  const server = await serving("gaps", { store: first.store });
  await untilRead(server, 3);
  expect(await usersIn(server.store)).toEqual(["a0", "a1", "b2", "commit1", "commit3"]);
  const errors = () => logOf(server).filter(({ level }) => level === "error");
  await until(() => errors().length > 0);
  expect(errors()).toMatchObject([{ offset: 2, earliest: 4 }]);
});

test("the manual's examples work, with TLS and SASL, and log no password", async () => {
  await kafka.createTopic("events");
  await kafka.produce("events", events("a", 3));
  const [, section] = readFileSync("docs/serving.md", "utf8").split("\n## Kafka\n");
  const config = fresh("recsmith.config.ts");
  writeFileSync(config, /```ts\n(.*?)```/s.exec(section)[1].replace("ca.pem", kafka.ca));
  const commands = [...section.split("\n## ")[0].matchAll(/^npx recsmith serve model (.*)$/gm)];
  expect(commands).toHaveLength(3);
  for (const [, line] of commands) {
    const flags = line
      .replace("localhost:9092", kafka.address)
      .replace("kafka.example.com:9093", kafka.secureAddress)
      .replace("recsmith.config.ts", config);
    const env = line.includes("--kafka-tls") ? { ...login, NODE_EXTRA_CA_CERTS: kafka.ca } : {};
    if (line.includes("--config")) env.SHOP_PASSWORD = LOGIN.password;
    const server = await startServer(copyShop(fresh("model")), flags.split(" "), { env: { ...process.env, ...env } });
    await untilRead(server, 3);
    expect(await server.stop()).toBe(0);
    expect(server.log()).not.toContain(LOGIN.password);
  }
});

test("a start that cannot read the topic ends within 10 seconds, with a line that says why", async () => {
  const silent = createServer((socket) => socket.on("error", () => {})).listen(0, "127.0.0.1");
  await once(silent, "listening");
  onTestFinished(() => void silent.close());
  const folder = copyShop(fresh("model"));
  const wrong = { ...login, RECSMITH_KAFKA_PASSWORD: "wrong-horse", NODE_EXTRA_CA_CERTS: kafka.ca };
  const secure = `${kafka.secureAddress}/events`;
  async function expectRefusal(flags, env, cause) {
    const args = [CLI, "serve", folder, "--port", "0", "--workers", "1", "--kafka", ...flags.split(" ")];
    const options = { env: { ...process.env, ...env }, timeout: 10_000, killSignal: "SIGKILL" };
    const [error, said] = await new Promise((resolve) =>
      execFile(process.execPath, args, options, (error, _, stderr) => resolve([error, stderr])),
    );
    expect([error?.signal, said.trimEnd().split("\n")]).toEqual([null, [expect.stringMatching(cause)]]);
    expect(said).not.toContain("horse");
  }
  const waiting = expectRefusal(`127.0.0.1:${silent.address().port}/events`, {}, /gave no answer/);
  await expectRefusal(`127.0.0.1:${await freePort()}/events --workers 2`, {}, /ECONNREFUSED/);
  await expectRefusal(`${kafka.address}/missing`, {}, /has no topic "missing"/);
  await expectRefusal(`${secure} --kafka-tls --kafka-sasl plain`, wrong, /refused the login/);
  await expectRefusal(`${secure} --kafka-tls --kafka-sasl scram-sha-512`, wrong, /refused the login/);
  await expectRefusal(`${secure} --kafka-tls --kafka-sasl plain`, login, /self-signed certificate/);
  await expectRefusal(secure, {}, /needs TLS or SASL/);
  await expectRefusal(`shop:wrong-horse@${secure}`, {}, /no scheme, user or password/);
  await waiting;
});
