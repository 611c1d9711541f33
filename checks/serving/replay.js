// node checks/serving/replay.js SHARED MODEL: the retail test split goes through a server on each store, a few batches out
// of turn and some twice, with requests in between. Every feature that was served must be what the offline path gives.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { createClient } from "@redis/client";
import { parse } from "csv-parse/sync";
import { open } from "lmdb";
import { shared, timed, work } from "../support.js";
import { CLI, startRedis, startServer } from "./processes.js";

const model = process.argv[3];
const rows = parse(gunzipSync(readFileSync(join(shared, "splits/retail/test.csv.gz"))), { columns: true });
const batches = Array.from({ length: Math.ceil(rows.length / 100) }, (_, batch) =>
  rows.slice(100 * batch, 100 * batch + 100).map((row, place) => ({ ...row, id: `${batch}.${place}` })),
);
for (let batch = 10; batch + 5 < batches.length; batch += 25)
  [batches[batch], batches[batch + 5]] = [batches[batch + 5], batches[batch]];

function parityOf(store, ...flags) {
  const { status, stdout } = spawnSync(process.execPath, [CLI, "parity", model, "--store", store, "--json", ...flags], {
    encoding: "utf8",
  });
  return { status, ...JSON.parse(stdout) };
}

const redis = await startRedis(join(work, "redis"));
const anHourLater = (text) => JSON.stringify({ ...JSON.parse(text), time: JSON.parse(text).time + 3_600_000 });
/** Each store, with a way to change one of its events behind the server's back. */
const STORES = {
  async [join(work, "store")](path) {
    const root = open({ path });
    const log = root.openDB({ name: "log", encoding: "string" });
    await log.put(50, anHourLater(log.get(50)));
    await root.close();
  },
  async [redis.url](url) {
    const client = await createClient({ url }).connect();
    await client.hSet("recsmith:log", "50", anHourLater(await client.hGet("recsmith:log", "50")));
    client.destroy();
  },
};

const lastLists = [];
for (const [store, plant] of Object.entries(STORES)) {
  const server = await startServer(model, ["--store", store, "--log-features", "1"]);
  let stored = 0;
  for (const [turn, events] of batches.entries()) {
    stored += (await server.post("/v1/events", { events })).stored;
    if (turn % 10 === 0) assert.equal((await server.post("/v1/events", { events })).duplicates, events.length);
    const { items } = await server.post("/v1/recommend", { user: events.at(-1).user_id });
    assert.equal(items.length, 10);
  }
  assert.equal(stored, rows.length);
  lastLists.push((await server.post("/v1/recommend", { user: rows.at(-1).user_id })).items);
  assert.equal(await server.stop(), 0);

  const [{ status, requests, values, differences, late, features }, seconds] = await timed(() =>
    parityOf(store, "--most", "200"),
  );
  console.log(
    store.startsWith("redis") ? "Redis" : "LMDB",
    JSON.stringify({ stored, requests, features: features.length, values, differences, late, seconds }),
  );
  assert.deepEqual([status, differences, requests, late > 0], [0, 0, 200, true]);
  await plant(store);
  const planted = parityOf(store, "--most", "20");
  console.log(`With one event moved by an hour: ${planted.differences} differences in ${planted.requests} requests.`);
  assert.deepEqual([planted.status, planted.differences > 0], [1, true]);
}
assert.deepEqual(lastLists[0], lastLists[1]);
await redis.stop();
