// KILLS is how many there are, of a server and of the broker by turns.

import { setTimeout } from "node:timers/promises";
import { Consumer } from "@platformatic/kafka";
import { expect, test } from "vitest";
import { copyShop } from "../../test/support/serving.js";
import { startServer, until } from "../serving/processes.js";
import { metricOf } from "./broker.js";
import { committedBy, entriesIn, useKafka } from "./support.js";

const { kafka, fresh } = useKafka();
const KILLS = Number(process.env.KILLS ?? 20);
const PARTITIONS = 4;
const BATCH = 40;
const PATIENCE = 90_000;

/** By the client's own stream. A producer that tries again may have written a message twice, and then it is two events. */
async function usersIn(topic) {
  const consumer = new Consumer({ ...kafka.client, groupId: "witness", maxWaitTime: 100 });
  const ends = (await consumer.listOffsets({ topics: [topic] })).get(topic);
  const count = ends.reduce((sum, end) => sum + Number(end), 0);
  const users = [];
  for await (const { value } of await consumer.consume({ topics: [topic], mode: "earliest", autocommit: false }))
    if (users.push(JSON.parse(value).user) === count) break;
  await consumer.close(true);
  return users;
}

test("killing a server or the broker, with two consumers, loses and doubles nothing", {
  timeout: (KILLS + 1) * PATIENCE,
}, async () => {
  await kafka.createTopic("events", PARTITIONS);
  const folder = copyShop(fresh("model"));
  const store = fresh("store");
  const flags = [
    "--store",
    store,
    "--kafka",
    `${kafka.address}/events`,
    "--kafka-group",
    "shop",
    "--log-level",
    "warn",
  ];
  const servers = await Promise.all([startServer(folder, flags), startServer(folder, flags)]);

  const acknowledged = [];
  let isOver = false;
  async function write() {
    for (let batch = 0; !isOver; batch++) {
      // No event has an id or a time of its own, and each joins a guest to a user.
      const users = Array.from({ length: BATCH }, (_, place) => `w${batch}-${place}`);
      const events = users.map((user) => ({ user, session: `s${user}`, item: "p1" }));
      await kafka
        .produce("events", events, (place) => ({ partition: place % PARTITIONS }))
        .then(() => acknowledged.push(...users))
        .catch(() => {});
      await setTimeout(100);
    }
  }
  async function untilBothRead() {
    const counts = () => Promise.all(servers.map((server) => metricOf(server, "kafka_messages_total")));
    const before = await counts();
    await until(async () => (await counts()).every((count, place) => count > before[place] + 5 * BATCH), PATIENCE);
  }
  const writing = write();
  let uncommitted = 0;
  for (let kill = 0; kill < KILLS; kill++) {
    await untilBothRead();
    await setTimeout((kill * 137) % 500);
    if (kill % 2 === 0) {
      const place = (kill / 2) % 2;
      await servers[place].stop("SIGKILL");
      // Each event and its link have a position.
      const { position } = await servers[1 - place].get("/health");
      uncommitted += Math.max(0, position / 2 - (await committedBy(kafka, "shop")));
      servers[place] = await startServer(folder, flags);
    } else {
      await kafka.kill();
      await until(async () => (await metricOf(servers[0], "kafka_up")) === 0);
      expect(await servers[0].post("/v1/recommend", { user: "w0-0" })).toMatchObject({ status: 200 });
      await kafka.again();
    }
  }
  await untilBothRead();
  isOver = true;
  await writing;

  const sent = await usersIn("events");
  await until(async () => (await committedBy(kafka, "shop")) === sent.length, PATIENCE);
  expect(await Promise.all(servers.map((server) => server.stop()))).toEqual([0, 0]);
  const stored = (await entriesIn(store)).map(({ row }) => row.user);
  expect(stored.toSorted()).toEqual(sent.toSorted());
  const linked = new Set((await entriesIn(store, "link")).map(({ into }) => into));
  expect(acknowledged.filter((user) => !linked.has(user))).toEqual([]);
  console.log(
    `${KILLS} kills: the store has each of the topic's ${sent.length} events once. About ${Math.round(uncommitted)} were stored and not committed when a server was killed.`,
  );
});
