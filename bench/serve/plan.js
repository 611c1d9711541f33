// node bench/serve/plan.js [--events 2000000]: a served plan's memory as events come. They are simulated: ten a second, of 10,000
// users and 1,000 items.

import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { startServer } from "../../checks/serving/processes.js";
import { seededRandom } from "../../dist/base/random.js";
import { count, decayedCount, features, mean } from "../../dist/index.js";

const { values } = parseArgs({ options: { events: { type: "string", default: "2000000" } } });
const START = Date.UTC(2024, 0, 1);
const BATCH = 1000;
const STEPS = 5;
const work = mkdtempSync(join(tmpdir(), "bench-"));
process.on("exit", () => rmSync(work, { recursive: true }));
const random = seededRandom(0);
const eventAt = (place) => ({
  user: `u${Math.floor(10_000 * random())}`,
  item: `p${Math.floor(1000 * random())}`,
  price: Math.floor(100 * random()),
  time: new Date(START + 100 * place),
});

const out = join(work, "plan");
await features({ user: "id", item: "id", time: "time", price: "number" })
  .derive((c) => ({
    visits: count({ by: c.user, at: c.time, last: "1h" }),
    trend: decayedCount({ by: c.item, at: c.time, halfLife: "1d" }),
    usual: mean(c.price, { by: c.item, at: c.time }),
  }))
  .fit([eventAt(0)], { out });
const server = await startServer(out, ["--log-level", "warn", "--workers", "1"]);
const rows = [];
for (let step = 1, sent = 0; step <= STEPS; step++) {
  while (sent < (step * Number(values.events)) / STEPS) {
    const events = Array.from({ length: BATCH }, () => eventAt(++sent));
    assert.equal((await server.post("/v1/events", { events })).status, 200);
  }
  const [, kilobytes] = /RssAnon:\s+(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, "utf8"));
  rows.push({ events: sent, "own MB": Math.round(kilobytes / 1024) });
}
await server.stop();
console.table(rows);
