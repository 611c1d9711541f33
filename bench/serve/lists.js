// node bench/serve/lists.js [MODEL] [--seconds 5] [--rounds 5] [--lists 10000000]: what logging lists costs a server of that model, and
// how long `stats` takes on a store with so many simulated lists.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { CLI, startServer } from "../../checks/serving/processes.js";
import { DAY } from "../../dist/base/durations.js";
import { seededRandom } from "../../dist/base/random.js";
import { Experiment } from "../../dist/online/lists/experiment.js";
import { ListLog } from "../../dist/online/lists/log.js";
import { load } from "../../dist/runtime.js";
import { newListId, ownerKey } from "../../dist/store/lists/list.js";
import { openStore } from "../../dist/store/open.js";

const text = (value) => ({ type: "string", default: value });
const options = { seconds: text("5"), rounds: text("5"), lists: text("10000000") };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const [model] = positionals;
const CLIENTS = 16;
const random = seededRandom(0);
const anyOf = (list) => list[Math.floor(random() * list.length)];
const work = mkdtempSync(join(tmpdir(), "bench-"));
process.on("exit", () => rmSync(work, { recursive: true }));

/** Flat out, and with the time that it takes to finish logging. */
async function listsASecond(server, users, seconds) {
  const start = performance.now();
  let count = 0;
  async function ask() {
    for (; performance.now() < start + 1000 * seconds; count++)
      assert.equal((await server.post("/v1/recommend", { user: anyOf(users) })).status, 200);
  }
  await Promise.all(Array.from({ length: CLIENTS }, ask));
  await server.get("/v1/stats");
  return (1000 * count) / (performance.now() - start);
}

async function compareThroughput() {
  const { users } = await load(model);
  const servers = [];
  for (const keep of ["0", "30d"])
    servers.push(await startServer(model, ["--store", join(work, keep), "--keep-lists", keep, "--log-level", "warn"]));
  const rounds = [];
  for (let round = -1; round < Number(values.rounds); round++) {
    const off = await listsASecond(servers[0], users, Number(values.seconds));
    const on = await listsASecond(servers[1], users, Number(values.seconds));
    if (round >= 0) rounds.push({ off: Math.round(off), on: Math.round(on), ratio: Number((on / off).toFixed(3)) });
  }
  for (const server of servers) await server.stop();
  console.table(rounds);
  console.log(
    `With logging, the median round has ${rounds.map(({ ratio }) => ratio).sort()[rounds.length >> 1]}× the lists a second.`,
  );
}

/** Over 30 days, on six shelves and two variants, through the path that a server's lists take. One in 20 is clicked. */
async function fill(address, count) {
  const store = await openStore(address, { create: true });
  const { store: id } = await store.since(0, 0);
  const log = new ListLog(store, { attributionWindow: DAY, keepLists: 60 * DAY });
  const experiment = new Experiment([{ name: "holdout", share: 0.1, isHoldout: true }]);
  const start = Date.now() - 30 * DAY;
  let position = 0;
  let events = [];
  for (let made = 0; made < count; made++) {
    const time = Math.floor(start + (30 * DAY * made) / count);
    // A visit has 30 lists.
    const user = `u${(Math.floor(made / 30) * 7919) % 200_003}`;
    const items = Array.from({ length: 10 }, () => `p${Math.floor(50_000 * random())}`);
    const list = {
      id: newListId(time),
      time,
      until: time + DAY,
      position,
      owner: ownerKey(id, user),
      offset: 0,
      items,
    };
    log.add({
      ...list,
      shelf: `shelf ${made % 6}`,
      kind: "for-you",
      variant: experiment.variantOf(user),
      experiment: experiment.key,
    });
    if (random() < 0.05)
      events.push({
        type: "event",
        time: time + 1,
        mark: [0, 0],
        row: { user, item: items[0] },
        outcome: { kind: "click" },
      });
    if (made % 20_000 < 19_999 && made < count - 1) continue;
    ({ position } = await store.append(events));
    events = [];
    await log.settle();
  }
  await store.close();
  return position;
}

async function timeStats(count) {
  const address = join(work, "large");
  const filling = performance.now();
  const clicks = await fill(address, count);
  const megabytes = Math.round(statSync(join(address, "data.mdb")).size / 2 ** 20);
  console.log(
    `Logged ${count} simulated lists in ${Math.round((performance.now() - filling) / 1000)} s and ${megabytes} MB.`,
  );
  const start = performance.now();
  const { rows } = JSON.parse(execFileSync(process.execPath, [CLI, "stats", "model", "--store", address, "--json"]));
  console.log(`\`recsmith stats\` took ${Math.round(performance.now() - start)} ms, with the start of its process.`);
  const totalOf = (name) => rows.reduce((sum, row) => sum + row[name], 0);
  assert.deepEqual([totalOf("lists"), totalOf("clicks")], [count, clicks]);
}

if (model) await compareThroughput();
if (Number(values.lists) > 0) await timeStats(Number(values.lists));
