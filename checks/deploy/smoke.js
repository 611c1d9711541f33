// Every native package, the kernels and the workers, on this version of Node. It leaves a two-stage model in model/.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { features, load, simulateShop, train } from "recsmith";
import { serve } from "recsmith/serve";

const cli = (...args) => execFileSync(process.execPath, ["node_modules/.bin/recsmith", ...args], { stdio: "pipe" });

const shop = simulateShop({ users: 150, items: 60, sessions: 800 });
const plan = features({ user_id: "id", item_id: "id", event_time: "time" }).derive((c) => ({
  user: c.user_id,
  item: c.item_id,
  time: c.event_time,
}));
await plan.fit([...shop.events], { transformed: "events.parquet" });
const trained = await train("events.parquet", { model: "two-stage", trials: 0, threads: 2, out: "model" });
const list = await trained.recommend({ user: "u1" });
assert.equal(list[0].fallback, false);

cli("train", "events.parquet", "--out", "model", "--model", "popular", "--force");
assert.notDeepEqual(await (await load("model")).recommend({ user: "u1" }), list);
cli("rollback", "model");
assert.deepEqual(await (await load("model")).recommend({ user: "u1" }), list);

const globals = [Request, Response];
const { url, close } = await serve("model", { port: 0, store: "smoke.store", logLevel: "error" });
const post = async (route, body) => {
  const sent = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  return (await fetch(`${url}/v1/${route}`, sent)).json();
};
assert.equal((await post("events", { user: "newcomer", item: list[0].item })).stored, 1);
assert.equal((await post("recommend", { user: "newcomer" })).items[0].fallback, false);
assert.deepEqual([Request, Response], globals);
await close();
console.log(`The packed product trains, rolls back and serves on Node ${process.version}.`);
