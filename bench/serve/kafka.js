// node bench/serve/kafka.js MODEL [--events 1000000] [--workers 2] [--redis]: how fast a server works off a topic's backlog, beside
// the same events sent to /v1/events. They are simulated, one to a message. The broker shares the cores, and needs KAFKA_JARS.

import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { parseArgs } from "node:util";
import { metricOf, startKafka } from "../../checks/kafka/broker.js";
import { childrenOf, startRedis, startServer } from "../../checks/serving/processes.js";
import { seededRandom } from "../../dist/base/random.js";
import { load } from "../../dist/runtime.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    events: { type: "string", default: "1000000" },
    workers: { type: "string", default: "2" },
    redis: { type: "boolean" },
  },
});
const [model] = positionals;
const count = Number(values.events);
const PARTITIONS = 4;
const BATCH = 1000;
const VISIT = 10;
const STEPS = 5;
const TICKS_A_SECOND = 100;
const { users, items } = await load(model);
const work = mkdtempSync(join(tmpdir(), "bench-"));
process.on("exit", () => rmSync(work, { recursive: true }));
const rounded = (value) => Number(value.toPrecision(3));

/** In visits. A tenth of those are by the model's users, and the rest by 100,000 new ones. Each event has an id. */
function* batches() {
  const random = seededRandom(0);
  const anyOf = (list) => list[Math.floor(random() * list.length)];
  let user;
  for (let first = 0; first < count; first += BATCH)
    yield Array.from({ length: Math.min(BATCH, count - first) }, (_, place) => {
      if (place % VISIT === 0) user = random() < 0.1 ? anyOf(users) : `new-${Math.floor(random() * 1e5)}`;
      return { id: `${random()}`.slice(2) + (first + place), user, item: anyOf(items) };
    });
}

/** Of a process and its children. */
function cpuSecondsOf(pid) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ").slice(11, 13).map(Number);
  return childrenOf(pid).reduce((sum, child) => sum + cpuSecondsOf(child), (user + system) / TICKS_A_SECOND);
}

/** From when the server is listening until the store has every event. */
async function measure(name, flags, feed) {
  const redis = values.redis && (await startRedis(join(work, name)));
  const store = redis?.url ?? join(work, name);
  const own = ["--store", store, "--workers", values.workers, "--log-level", "warn"];
  const server = await startServer(model, [...own, ...flags]);
  const sample = async () => ({
    events: (await server.get("/health")).position,
    time: performance.now() / 1000,
    cpu: cpuSecondsOf(server.pid),
  });
  const marks = [await sample()];
  const feeding = feed?.(server);
  while (marks.at(-1).events < count) {
    await setTimeout(200);
    const now = await sample();
    if (now.events >= Math.min(count, (marks.length * count) / STEPS)) marks.push(now);
  }
  await feeding;
  assert.equal(marks.at(-1).events, count);
  assert.equal(await metricOf(server, "kafka_unreadable_total"), 0);
  await server.stop();
  await redis?.stop();
  const rate = (from, to, of = "time") => rounded((to.events - from.events) / (to[of] - from[of]));
  const [first, last] = [marks[0], marks.at(-1)];
  return {
    "events/s": rate(first, last),
    "slowest fifth": Math.min(...marks.slice(1).map((mark, step) => rate(marks[step], mark))),
    seconds: rounded(last.time - first.time),
    "server's CPU s": rounded(last.cpu - first.cpu),
    "events/CPU s": rate(first, last, "cpu"),
  };
}

const kafka = await startKafka(join(work, "broker"));
await kafka.createTopic("events", PARTITIONS);
for (const batch of batches())
  await kafka.produce("events", batch, (place) => ({ partition: Math.floor(place / VISIT) % PARTITIONS }));
const before = cpuSecondsOf(kafka.pid());
const Kafka = await measure("kafka", ["--kafka", `${kafka.address}/events`]);
Kafka["broker's CPU s"] = rounded(cpuSecondsOf(kafka.pid()) - before);
await kafka.stop();

const HTTP = await measure("http", [], (server) => {
  const shared = batches();
  async function write() {
    for (const events of shared) assert.equal((await server.post("/v1/events", { events })).status, 200);
  }
  return Promise.all(Array.from({ length: Number(values.workers) }, write));
});
console.table({ Kafka, HTTP });
console.log(`Kafka takes events at ${rounded(Kafka["events/s"] / HTTP["events/s"])}× the rate of HTTP.`);
