// node bench/serve/store.js MODEL [--store LMDB] [--events 10000000] [--steps 4] [--batch 1000] [--workers 1]:
// what a store costs as it grows.
// The load comes from this process, on the same cores. Its events are simulated: each has a random id, a new user with a random
// id, and one of the model's items.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { parseArgs } from "node:util";
import { removePostgres } from "../../checks/serving/postgres.js";
import { killAll, startServer } from "../../checks/serving/processes.js";
import { startStore } from "../../checks/serving/stores.js";
import { seededRandom } from "../../dist/base/random.js";
import { SNAPSHOT_EVERY } from "../../dist/online/limits.js";
import { load } from "../../dist/runtime.js";
import { under } from "../../dist/store/key-values.js";
import { withStore } from "../../dist/store/open.js";

const options = {
  store: { type: "string", default: "LMDB" },
  events: { type: "string", default: "10000000" },
  steps: { type: "string", default: "4" },
  workers: { type: "string", default: "1" },
  batch: { type: "string", default: "1000" },
};
const {
  values,
  positionals: [given],
} = parseArgs({ options, allowPositionals: true });
const [events, steps, batch] = [values.events, values.steps, values.batch].map(Number);
const WRITERS = 4;
const TRIES = 3;
/** Long enough for the server to finish what a request has set off. */
const QUIET = 4000;
const work = mkdtempSync(join(tmpdir(), "bench-"));
process.on("exit", () => rmSync(work, { recursive: true }));
const model = join(work, "model");
cpSync(given, model, { recursive: true });
const { items } = await load(model);
const store = await startStore(values.store, join(work, "store"));
const random = seededRandom(0);
const anyItem = () => items[Math.floor(random() * items.length)];
const rounded = (value) => Number(value.toPrecision(3));
const median = (all) => rounded(all.toSorted((a, b) => a - b)[all.length >> 1]);
/** Over the server's process and its workers. */
const sumOver = ({ pid }, file, read) =>
  `${pid} ${readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8")}`
    .match(/\d+/g)
    .reduce((sum, own) => sum + read(readFileSync(`/proc/${own}/${file}`, "utf8")), 0);
const cpuOf = (server) =>
  sumOver(server, "stat", (text) => {
    const fields = text.split(") ")[1].split(" ");
    return (Number(fields[11]) + Number(fields[12])) / 100;
  });
const ownMegabytes = (server) =>
  Math.round(sumOver(server, "status", (text) => /RssAnon:\s+(\d+)/.exec(text)[1] / 1024));

async function seconds(action) {
  const first = performance.now();
  await action();
  return (performance.now() - first) / 1000;
}

const ok = async (reply) => assert.equal((await reply).status, 200);

/** Up to its first list. */
async function started() {
  const server = await startServer(model, ["--store", store, "--log-level", "warn", "--workers", values.workers]);
  await ok(server.post("/v1/recommend", {}));
  return server;
}

/** Until a list has seen them all. Gives some of their users. */
async function send(server, count) {
  const users = [];
  let left = Math.floor(count / batch);
  async function write() {
    while (left-- > 0) {
      const sent = Array.from({ length: batch }, () => ({ id: randomUUID(), user: randomUUID(), item: anyItem() }));
      users.push(sent[0].user);
      await ok(server.post("/v1/events", { events: sent }));
    }
  }
  await Promise.all(Array.from({ length: WRITERS }, write));
  await ok(server.post("/v1/recommend", {}));
  return users;
}

/** The worst case for a start or a deletion: the next snapshot is all but due. Gives the size of the last. */
async function fillTail(server) {
  await setTimeout(QUIET);
  const [[, header]] = await withStore(store, ({ lists }) => lists.range(under("snapshot/", 1)));
  const { position, bytes } = JSON.parse(header);
  await send(server, position + SNAPSHOT_EVERY - batch - (await server.get("/health")).position);
  return rounded(bytes / 2 ** 20);
}

/** The time to the reply, and the server's CPU time for it and for all that it then does. */
async function costOf(server, request) {
  const all = [];
  for (let turn = 0; turn < TRIES; turn++) {
    const before = cpuOf(server);
    const reply = await seconds(() => ok(request(turn)));
    await setTimeout(QUIET);
    all.push([reply, cpuOf(server) - before]);
  }
  return [0, 1].map((place) => median(all.map((one) => one[place])));
}

console.log(`${cpus()[0].model}, ${cpus().length} cores, Node ${process.version}, ${values.store}.`);
let server;
const rows = [{ events: 0, "start s": rounded(await seconds(async () => (server = await started()))) }];
for (let step = 1; step <= steps; step++) {
  const count = events / steps;
  const before = cpuOf(server);
  let users;
  const taken = await seconds(async () => (users = await send(server, count)));
  const row = {
    events: step * count,
    "events/s": rounded(count / taken),
    "events/CPU s": rounded(count / (cpuOf(server) - before)),
    "own MB": ownMegabytes(server),
  };
  row["snapshot MB"] = await fillTail(server);
  const starts = [];
  for (let turn = 0; turn < TRIES; turn++) {
    await server.stop("SIGKILL");
    starts.push([await seconds(async () => (server = await started())), cpuOf(server)]);
  }
  [row["start s"], row["start CPU s"]] = [0, 1].map((place) => median(starts.map((one) => one[place])));
  // They set off a recount, which would count towards the next step.
  if (step === steps) {
    [row["delete s"], row["delete CPU s"]] = await costOf(server, (turn) => server.remove(`/v1/users/${users[turn]}`));
    [row["late s"], row["late CPU s"]] = await costOf(server, (turn) => {
      const time = new Date(Date.now() - (turn + 1) * 30 * 86_400_000);
      return server.post("/v1/events", { user: randomUUID(), item: anyItem(), time });
    });
  }
  console.log(JSON.stringify(row));
  rows.push(row);
}
await server.stop();
await removePostgres().finally(killAll);
console.table(rows);
