import { simulateShop } from "../../dist/index.js";
import { race, report, runSide, workFile } from "../harness.js";
import { simulatedLog } from "./log.js";
import { plans } from "./plans.js";

/** Parquet to Parquet. recsmith runs in one step, and again as `fit` followed by `transform`. */
const tableJob = (job, peers) => ({
  async run({ rounds, scale, threads }) {
    const shared = { job, threads, log: await simulatedLog(scale) };
    const out = (side) => workFile(`${side}.parquet`);
    const results = race(rounds, {
      recsmith: () => runSide("features/ours.js", { ...shared, out: out("recsmith") }),
      "recsmith in two steps": () => runSide("features/ours.js", { ...shared, out: out("apart"), apart: true }),
      ...Object.fromEntries(
        peers.map((peer) => [peer, () => runSide("features/peers.py", { ...shared, peer, out: out(peer) })]),
      ),
    });
    for (const peer of peers)
      Object.assign(results[peer], runSide("features/judge.py", { threads, ours: out("recsmith"), theirs: out(peer) }));
    report(results);
  },
});

export const encode = tableJob("encode", ["polars", "pandas"]);
export const windows = tableJob("windows", ["polars"]);

/** `transformRow` on a plan fitted to a million simulated events, for the events that follow, each observed in turn. */
export const row = {
  async run({ scale, threads }) {
    const [users, items, sessions] = [50_000, 5000, 190_000].map((count) => Math.ceil(count * scale));
    const { catalogue, events } = simulateShop({ users, items, sessions });
    const rows = Array.from(events, ({ event_time: time, user_id: user, item_id: item, event_type, price }) => {
      const { brand, category } = catalogue[item.slice(1) - 1];
      return { time, user, item, brand, category, price, bought: Number(event_type === "purchase") };
    }).sort((a, b) => a.time - b.time);
    const later = rows.splice(Math.floor(rows.length * 0.9));
    const fittedRows = rows.length;
    const fitted = await plans.row.fit(rows.splice(0), { threads });
    const micros = new Float64Array(later.length);
    for (const [place, event] of later.entries()) {
      const start = performance.now();
      fitted.transformRow(event);
      micros[place] = (performance.now() - start) * 1000;
      fitted.observe(event);
    }
    const mean = micros.reduce((sum, time) => sum + time) / micros.length;
    const at = (share) => micros.sort()[Math.floor(share * micros.length)].toFixed(1);
    console.log(
      `${fitted.schema.length} features, ${fittedRows} fitted rows, ${later.length} calls. µs: median ${at(0.5)}, mean ${mean.toFixed(1)}, p99 ${at(0.99)}.`,
    );
  },
};
