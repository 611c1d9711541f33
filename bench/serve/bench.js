// node bench/serve/bench.js MODEL [--redis] [--seconds 30] [--events 1000000]: a server under load, beside one that does nothing.
// The load comes from this process, on the same cores. Its events are simulated, on the model's own items.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { mkdtempSync, openSync, readFileSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { clientOf, start, startRedis, startServer } from "../../checks/serving/processes.js";
import { seededRandom } from "../../dist/base/random.js";
import { load } from "../../dist/runtime.js";

const options = {
  redis: { type: "boolean" },
  seconds: { type: "string", default: "30" },
  events: { type: "string", default: "1000000" },
};
const {
  values,
  positionals: [model],
} = parseArgs({ options, allowPositionals: true });
const RATE = 200;
const BATCH = 100;
const VISIT = 10;
const WRITERS = 4;
const WARMING_SECONDS = 3;
const STEPS = 5;
const { users, items } = await load(model);
const random = seededRandom(0);
const anyOf = (list) => list[Math.floor(random() * list.length)];
const work = mkdtempSync(join(tmpdir(), "bench-"));
process.on("exit", () => rmSync(work, { recursive: true }));
const rounded = (value) => Number(value.toPrecision(3));

/** Requests go out on a schedule, whether or not the last is back, and each is timed from when it was due. */
async function latencies(server, seconds) {
  const times = [];
  const replies = [];
  const first = performance.now();
  for (let sent = 0; sent < RATE * seconds; sent++) {
    const due = first + (1000 * sent) / RATE;
    if (due > performance.now()) await setTimeout(due - performance.now());
    const from = Math.min(due, performance.now());
    const reply = server.post("/v1/recommend", { user: anyOf(users), n: 10 });
    replies.push(
      reply.then(({ status }) => {
        times.push(performance.now() - from);
        assert.equal(status, 200);
      }),
    );
  }
  await Promise.all(replies);
  times.sort((a, b) => a - b);
  return Object.fromEntries(
    [50, 90, 99].map((share) => [`p${share} ms`, rounded(times[Math.floor((share / 100) * times.length)])]),
  );
}

/** In visits of `length`. A tenth of those are by the model's users, and the rest by 100,000 new ones. Each event has a random id. */
async function eventsASecond(server, count, length = VISIT) {
  let user;
  function event(_, place) {
    if (place % length === 0) user = random() < 0.1 ? anyOf(users) : `new-${Math.floor(random() * 1e5)}`;
    return { id: randomUUID(), user, item: anyOf(items) };
  }
  const first = performance.now();
  let left = count / BATCH;
  async function write() {
    while (left-- > 0)
      assert.equal((await server.post("/v1/events", { events: Array.from({ length: BATCH }, event) })).status, 200);
  }
  await Promise.all(Array.from({ length: WRITERS }, write));
  await server.post("/v1/recommend", {});
  return rounded((1000 * count) / (performance.now() - first));
}

/** Pages of the store's file are the kernel's cache, which it takes back at need. */
function memoryOf({ pid }) {
  const megabytes = (name) =>
    Math.round(new RegExp(`${name}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1] / 1024);
  return { "own MB": megabytes("RssAnon"), "mapped files MB": megabytes("RssFile") };
}

const redis = values.redis && (await startRedis(join(work, "redis")));
async function started() {
  const first = performance.now();
  const stdio = ["ignore", "pipe", openSync(join(work, "log"), "a")];
  const server = await startServer(model, ["--store", redis?.url ?? join(work, "store")], { stdio });
  await server.post("/v1/recommend", { user: users[0] });
  return [server, rounded((performance.now() - first) / 1000)];
}

console.log(`${cpus()[0].model}, ${cpus().length} cores, Node ${process.version}, ${redis ? "Redis" : "LMDB"}.`);
const seconds = Number(values.seconds);
const step = Number(values.events) / STEPS;
const bareProcess = await start(
  process.execPath,
  [fileURLToPath(new URL("bare.js", import.meta.url))],
  /http:\S+(?=\n)/,
);
const bare = clientOf(bareProcess.found);
await latencies(bare, WARMING_SECONDS);
const floor = { ...(await latencies(bare, seconds / 3)), "events/s": await eventsASecond(bare, step) };
await bareProcess.stop();

const [server, startUp] = await started();
await latencies(server, WARMING_SECONDS);
const before = await latencies(server, seconds);
const growth = [{ events: 0, ...memoryOf(server) }];
for (let done = 1; done <= STEPS; done++)
  growth.push({ events: done * step, "events/s": await eventsASecond(server, step), ...memoryOf(server) });
const after = await latencies(server, seconds);
await server.stop();
const [again, restart] = await started();
const scattered = await eventsASecond(again, step / 2, 1);
await again.stop();
await redis?.stop();

const overall = rounded(STEPS / growth.slice(1).reduce((sum, row) => sum + 1 / row["events/s"], 0));
console.table(growth);
console.table({
  "bare Hono": floor,
  "empty store": { ...before, "events/s": overall, "start s": startUp },
  "after the events": { ...after, "start s": restart },
});
console.log(`Then, with another user in every event: ${scattered} events a second.`);
console.log(
  `The p99 is ${rounded(before["p99 ms"] / floor["p99 ms"])}× the bare server's, and events go in at ${rounded(overall / floor["events/s"])}× its rate.`,
);
