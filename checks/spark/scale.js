// node checks/spark/scale.js SHARED CASE...: Spark at sizes that take minutes. The cases are those of CASES, below.

import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import { DuckDBInstance } from "@duckdb/node-api";
import { noting } from "../../dist/base/run.js";
import { withEngine } from "../../dist/engine/open.js";
import { fetchRows } from "../../dist/engine/query.js";
import * as recsmith from "../../dist/index.js";
import { CLI, startServer, until } from "../serving/processes.js";
import { startProxy } from "../serving/proxy.js";
import { scoreBy, shared, timed, work } from "../support.js";
import { startSpark } from "./cluster.js";

const {
  count,
  decayedCount,
  deviation,
  distinctCount,
  features,
  lag,
  load,
  recommendAll,
  simulateShop,
  targetEncode,
  train,
  trainFolder,
  writeLists,
} = recsmith;
const spark = await startSpark(join(work, "cluster"));
const engine = spark.url;
const duck = await (await DuckDBInstance.create()).connect();

/** Simulated events, one every three seconds. A user keeps mostly to 40 items. */
async function simulated(rows, users) {
  const path = join(work, `${rows}-${users}.parquet`);
  await duck.run(`COPY (SELECT 'u' || u AS user, 'i' || (u % 50 * 40 + hash(i, 1) % 40 + (hash(i, 2) % 20 = 0)::INT * hash(i, 3) % 2000) % 2000 AS item,
    1700000000 + 3 * i AS time, (hash(i, 4) % 1000) / 10 AS price FROM (SELECT i, hash(i) % ${users} AS u FROM range(${rows}) AS t(i))) TO '${path}'`);
  return path;
}

const plan = features({ user: "id", item: "id", time: "time", price: "number" }).derive((c) => {
  const past = { by: c.user, at: c.time };
  return {
    day: count({ ...past, last: "1d" }),
    spread: deviation(c.price, { ...past, last: "7d", step: "1h" }),
    items: distinctCount(c.item, { ...past, last: "1d" }),
    previous: lag(c.item, past),
    faded: decayedCount({ ...past, halfLife: "1h" }),
    usual: targetEncode(c.item, c.price),
  };
});

/** The greatest difference between two files of those features, relatively. */
async function differenceOf(a, b) {
  const gaps = ["day", "spread", "items", "faded", "usual"].map(
    (name) =>
      `coalesce(abs(a.${name} - b.${name}) / greatest(1, abs(a.${name})), (a.${name} IS DISTINCT FROM b.${name})::INT)`,
  );
  const query = `SELECT max(greatest(${gaps}, (a.previous IS DISTINCT FROM b.previous OR a.day IS NULL OR b.day IS NULL)::INT)) FROM '${a}' AS a POSITIONAL JOIN '${b}' AS b`;
  return (await duck.runAndReadAll(query)).getRows()[0][0];
}

async function featuresOf(log, name, options) {
  const transformed = join(work, `${name}.parquet`);
  const [, seconds] = await timed(() => plan.fit(log, { transformed, ...options }));
  return { transformed, seconds };
}

/** The default model, without Spark and with it. Meanwhile Spark's connection is cut every 20 seconds. */
async function retail(more) {
  const split = join(shared, "splits/retail");
  const lists = join(work, "lists.csv");
  const endings = [];
  const proxy = await startProxy(spark.port, (end) => endings.push(end));
  const scores = {};
  for (const [name, options] of Object.entries({
    local: {},
    spark: { engine: `sc://127.0.0.1:${proxy.port}`, ...more },
  })) {
    let cuts = 0;
    const cutting = options.engine && setInterval(() => [proxy.cut(), cuts++], 20_000);
    const out = join(work, name);
    const [report, seconds] = await timed(() =>
      trainFolder(join(split, "train.csv.gz"), { items: join(split, "items.csv.gz"), out, ...options }),
    );
    clearInterval(cutting);
    await writeLists(recommendAll(await load(out)), lists);
    scores[name] = scoreBy("top", split, lists)["ndcg@10"];
    console.log(
      name,
      JSON.stringify({ model: report.model, ndcg: scores[name], own: report.test.metrics.ndcg, seconds, cuts }),
    );
    assert.equal(report.model, "two-stage");
  }
  for (const end of endings) end();
  const server = await startServer(join(work, "spark"));
  const [user] = (await load(join(work, "spark"))).users;
  assert.equal((await server.post("/v1/recommend", { user })).items[9].fallback, false);
  await server.stop();
  return scores;
}

const CASES = {
  async retail() {
    const scores = await retail({});
    assert.ok(scores.spark >= 0.95 * scores.local);
  },
  // As for a log that is three times too large for memory. It measures what the sample costs, and has no target.
  retailSampled: () => retail({ sample: 110_000 }),

  async hotKey() {
    await featuresOf(await simulated(20_000, 1), "warm", { engine });
    const times = [];
    for (const rows of [250_000, 1_000_000]) {
      const log = await simulated(rows, 1);
      const there = await featuresOf(log, "there", { engine });
      const here = await featuresOf(log, "here");
      const difference = await differenceOf(here.transformed, there.transformed);
      console.log(JSON.stringify({ rowsOfOneKey: rows, seconds: there.seconds, difference }));
      assert.ok(difference < 1e-9);
      times.push(there.seconds);
    }
    // Time that went with the square of the rows would grow 16 times.
    assert.ok(times[1] < 6 * times[0]);
  },

  async kill() {
    const log = await simulated(200_000, 100);
    const executors = () =>
      execFileSync("pgrep", ["-g", `${spark.pid}`, "-f", "CoarseGrainedExecutorBackend"], { encoding: "utf8" })
        .trim()
        .split("\n")
        .map(Number);
    const calm = await featuresOf(log, "calm", { engine });
    const disturbed = featuresOf(log, "disturbed", { engine });
    for (const turn of [0, 1]) {
      await setTimeout(300 * calm.seconds);
      await until(() => executors().length === 2, 60_000);
      process.kill(executors()[turn], "SIGKILL");
    }
    const { transformed, seconds } = await disturbed;
    const lost = readFileSync(join(work, "cluster/log"), "utf8").match(/Lost task/g)?.length ?? 0;
    const difference = await differenceOf(calm.transformed, transformed);
    console.log(JSON.stringify({ killed: 2, lostTasks: lost, seconds: [calm.seconds, seconds], difference }));
    assert.deepEqual([lost > 0, difference], [true, 0]);
  },

  async idle() {
    const forgetful = await startSpark(join(work, "forgetful"), {
      "spark.connect.session.manager.defaultSessionTimeout": "10s",
      "spark.connect.session.manager.maintenanceInterval": "1s",
    });
    async function afterPause(heartbeat) {
      const run = noting({
        engine: `${forgetful.url}/;heartbeat=${heartbeat}`,
        signal: new AbortController().signal,
        onNote() {},
      });
      return withEngine(run, async (opened) => {
        await setTimeout(20_000);
        return fetchRows(opened, "SELECT 1 AS n");
      });
    }
    assert.deepEqual(await afterPause("3s"), [{ n: 1 }]);
    await assert.rejects(afterPause("1h"), /no longer has this run/);
    await forgetful.stop();
  },

  async memory() {
    const peak = "data:text/javascript,process.on('exit',()=>console.log(process.resourceUsage().maxRSS))";
    const peaks = [];
    for (const rows of [1e6, 1e7]) {
      const args = [
        "train",
        await simulated(rows, 20_000),
        "--engine",
        engine,
        "--model",
        "als",
        "--trials",
        "0",
        "--options",
        "factors=8,iterations=3",
      ];
      const [{ stdout }, seconds] = await timed(() =>
        promisify(execFile)(process.execPath, ["--import", peak, CLI, ...args, "--out", join(work, `${rows}`)]),
      );
      const { report } = await load(join(work, `${rows}`));
      peaks.push(Math.round(stdout.trim().split("\n").at(-1) / 1024));
      console.log(JSON.stringify({ events: report.events, peakMB: peaks.at(-1), seconds }));
    }
    // Nine million more events would take 180 MB.
    assert.ok(peaks[1] < peaks[0] + 60);
  },

  async clicks() {
    const events = [...simulateShop({ users: 500, items: 200, sessions: 5000 }).events];
    const reports = [];
    for (const options of [{}, { engine }]) {
      const [{ report }, seconds] = await timed(() =>
        train(events, { funnel: ["cart", "purchase"], model: "gbdt", ...options }),
      );
      console.log(JSON.stringify({ ...options, examples: report.examples, auc: report.test.metrics.auc, seconds }));
      reports.push(report);
    }
    assert.deepEqual(
      [reports[1].positives, reports[1].split, reports[1].features],
      [reports[0].positives, reports[0].split, reports[0].features],
    );
    assert.ok(Math.abs(reports[0].test.metrics.auc - reports[1].test.metrics.auc) < 0.02);
    const texts = [];
    for (const options of [{}, { engine }]) {
      const { parts } = await recsmith.prepare(events, {
        negatives: { count: 2 },
        split: { by: "random" },
        out: join(work, "parts"),
        ...options,
      });
      texts.push((await duck.runAndReadAll(`SELECT * FROM '${parts.test.file}'`)).getRowsJson());
    }
    assert.deepEqual(texts[1], texts[0]);
  },
};

for (const name of process.argv.slice(3)) await CASES[name]();
await spark.stop();
