// node bench/serve/throughput.js MODEL [--peer CLI --peer-model MODEL] [--seconds 10] [--rounds 3] [--parts lists,routes,latency,overload]
// Lists a second beside another build of recsmith, every route's rate, latency under events, and overload. The load comes from this
// process, on the same cores. It is simulated, and no request repeats: each has a random user and two random items as its history.

import { randomUUID } from "node:crypto";
import { mkdtempSync, openSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { CLI, childrenOf, start } from "../../checks/serving/processes.js";
import { seededRandom } from "../../dist/base/random.js";
import { load } from "../../dist/runtime.js";
import { atRate, flatOut } from "./load.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    peer: { type: "string" },
    "peer-model": { type: "string" },
    workers: { type: "string" },
    seconds: { type: "string", default: "10" },
    rounds: { type: "string", default: "3" },
    parts: { type: "string", default: "lists,routes,latency,overload" },
  },
});
const [model] = positionals;
const seconds = Number(values.seconds);
const parts = values.parts.split(",");
const { users, items } = await load(model);
const random = seededRandom(0);
const anyOf = (list) => list[Math.floor(random() * list.length)];
const work = mkdtempSync(join(tmpdir(), "bench-"));
process.on("exit", () => rmSync(work, { recursive: true }));
const rounded = (value) => Number(value.toPrecision(3));
const median = (all) => all.toSorted((a, b) => a - b)[all.length >> 1];

const visitor = () => ({ user: anyOf(users), history: [anyOf(items), anyOf(items)] });
const list = () => ["/v1/recommend", visitor()];
const events = (count) => () => [
  "/v1/events",
  { events: Array.from({ length: count }, () => ({ id: randomUUID(), user: anyOf(users), item: anyOf(items) })) },
];
const ROUTES = {
  recommend: list,
  "for a stranger": () => ["/v1/recommend", { user: randomUUID() }],
  "with a denied item": () => ["/v1/recommend", { ...visitor(), deny: [anyOf(items)] }],
  "with diversity": () => ["/v1/recommend", { ...visitor(), diversity: 0.3 }],
  explained: () => ["/v1/recommend", { ...visitor(), explain: true }],
  rank: () => ["/v1/rank", { ...visitor(), items: Array.from({ length: 50 }, () => anyOf(items)) }],
  similar: () => ["/v1/similar", { item: anyOf(items) }],
  page: () => [
    "/v1/page",
    { user: anyOf(users), shelves: ["for-you", "trending", "buy-again"].map((shelf) => ({ shelf })) },
  ],
};

async function warmed(cli, folder, flags) {
  const args = [cli, "serve", folder, "--port", "0", "--store", join(work, randomUUID()), ...flags];
  const server = await start(process.execPath, args, /http:\S+(?=\n)/, {
    stdio: ["ignore", "pipe", openSync(join(work, "log"), "a")],
  });
  await flatOut(server.found, list, seconds / 2);
  return server;
}

/** Of the primary and its workers. Pages of the store's file are the kernel's cache, and are left out. */
function megabytesOf(pid) {
  const own = /RssAnon:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1] / 1024;
  return Math.round(childrenOf(pid).reduce((sum, child) => sum + megabytesOf(child), own));
}

const server = await warmed(CLI, model, values.workers ? ["--workers", values.workers] : []);
const peer = values.peer && (await warmed(values.peer, values["peer-model"], []));
const rates = { own: [], peer: [] };
for (let round = 0; round < Number(values.rounds); round++) {
  rates.own.push(await flatOut(server.found, list, seconds));
  if (peer) rates.peer.push(await flatOut(peer.found, list, seconds));
}
await peer?.stop();
const capacity = median(rates.own);
console.log(`${rounded(capacity)} lists a second, in ${megabytesOf(server.pid)} MB.`);
if (peer) console.log(`The peer gives ${rounded(median(rates.peer))}: ${rounded(capacity / median(rates.peer))}×.`);

if (parts.includes("routes")) {
  const table = {};
  for (const [name, next] of Object.entries(ROUTES)) {
    await flatOut(server.found, next, seconds / 10);
    table[name] = rounded(await flatOut(server.found, next, seconds / 4));
  }
  console.table(table);
}
if (parts.includes("latency")) {
  const both = (length) =>
    Promise.all([atRate(server.found, list, 500, length), atRate(server.found, events(50), 20, length, 4)]);
  await both(seconds / 2);
  const [{ p50, p99, refused }] = await both(2 * seconds);
  console.log(
    `At 500 lists and 1,000 events a second: p50 ${rounded(p50)} ms, p99 ${rounded(p99)} ms, ${refused} refused.`,
  );
}
if (parts.includes("overload"))
  for (let round = 0; round < Number(values.rounds); round++) {
    const { completed, p99 } = await atRate(server.found, list, 3 * capacity, seconds, 2000);
    console.log(
      `At three times its capacity: ${rounded(completed / capacity)} of that completed, p99 ${rounded(p99)} ms, ${megabytesOf(server.pid)} MB.`,
    );
  }
await server.stop();
