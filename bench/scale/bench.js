// Ten times the usual size. No peer does the same work, so each is held to limits, and fails past them.

import { existsSync, renameSync } from "node:fs";
import { DuckDBInstance } from "@duckdb/node-api";
import { simulatedLog } from "../features/log.js";
import { report, runSide, workFile } from "../harness.js";
import { shopLog } from "./shop.js";

function holdTo(figures, limits) {
  for (const [name, most] of Object.entries(limits))
    if (!(figures[name] <= most)) throw new Error(`${name} is ${figures[name]}, past its limit of ${most}.`);
}

const scaled = (size, scale) =>
  Object.fromEntries(Object.entries(size).map(([name, count]) => [name, Math.ceil(count * scale)]));

/** `train` with no options, on a tenth of the log and then on all of it. */
export const train = {
  async run({ scale, threads }) {
    const results = {};
    for (const [name, share] of Object.entries({ "a tenth": 0.1, whole: 1 })) {
      const log = await shopLog(scaled({ events: 10_000_000, users: 500_000, items: 50_000 }, share * scale));
      results[name] = runSide("scale/train.js", { log, threads, out: workFile("shop") });
    }
    report(results);
    holdTo(results.whole, { seconds: 900, peakMB: 6144 });
    const growth = (name) => results.whole[name] / results["a tenth"][name];
    holdTo({ time: growth("seconds"), memory: growth("peakMB") }, { time: 10, memory: 10 });
  },
};

/** Both jobs of the features' benchmarks in one plan, on their log ten times over: 360 days, and four times the users. */
export const spill = {
  async run({ scale, threads }) {
    const small = await simulatedLog({ scale });
    const log = workFile(`long-${scale}.parquet`);
    if (!existsSync(log)) {
      const copyOf = (copy) => `SELECT * REPLACE (user || '-${copy % 4}' AS user,
        epoch_ms(1735689600000 + (epoch_ms(time) - 1735689600000) * 2 // 5 + ${copy * 36 * 86_400_000 + copy * 3_600_000}) AS time)
        FROM read_parquet($small)`;
      const copies = Array.from({ length: 10 }, (_, copy) => copyOf(copy)).join(" UNION ALL ");
      const connection = await (await DuckDBInstance.create()).connect();
      await connection.run(`COPY (${copies}) TO $out (FORMAT parquet)`, { small, out: `${log}.partial` });
      renameSync(`${log}.partial`, log);
    }
    const recsmith = runSide("features/ours.js", { job: "both", log, threads, out: workFile("long.parquet") });
    report({ recsmith });
    holdTo(recsmith, { peakMB: 4096 });
  },
};

/** A million items: one model's lists over HTTP, and how many of the exact top 100 its index finds. */
export const catalogue = {
  async run({ scale, threads }) {
    const log = await shopLog(scaled({ events: 10_000_000, users: 500_000, items: 1_150_000 }, scale));
    const out = workFile("catalogue");
    report({ training: runSide("scale/train.js", { log, threads, out, model: "als", trials: 0 }) });
    const served = runSide("scale/serve.js", { model: out, threads });
    console.table(served);
    for (const figures of [served["as trained"], served["equal lengths"]])
      holdTo({ p99: figures["p99 ms"], missed: 1 - figures["recall@100"] }, { p99: 20, missed: 0.05 });
  },
};
