import { simulateShop } from "../../dist/index.js";
import { race, report, runSide, workFile } from "../harness.js";
import { simulatedLog } from "./log.js";
import { families, plans } from "./plans.js";

/** How the log is given: in which order, as Parquet, CSV or rows in memory, and to the library or the command line. */
const INTERFACES = { shuffled: 0, csv: 0, memory: 0, cli: 0 };

/** To Parquet. With `inTwoSteps`, recsmith also runs as `fit` followed by `transform`. */
async function raceJob(job, { rounds, threads, memory, cli, ...shape }, { peers = ["polars"], inTwoSteps } = {}) {
  const log = await simulatedLog({ ...shape, csv: shape.csv || memory });
  const shared = { job, threads, memory, cli, log, split: ["2025-03-24", "2025-03-25"] };
  const out = (side) => workFile(`${side}.parquet`);
  const apart = () => runSide("features/ours.js", { ...shared, out: out("apart"), apart: true });
  const results = race(rounds, {
    recsmith: () => runSide("features/ours.js", { ...shared, out: out("recsmith") }),
    ...(inTwoSteps && !cli && { "recsmith in two steps": apart }),
    ...Object.fromEntries(
      peers.map((peer) => [peer, () => runSide("features/peers.py", { ...shared, peer, out: out(peer) })]),
    ),
  });
  for (const peer of peers)
    Object.assign(results[peer], runSide("features/judge.py", { threads, ours: out("recsmith"), theirs: out(peer) }));
  return results;
}

const tableJob = (job, how) => ({
  defaults: { ...INTERFACES, pandas: 0 },
  run: async (options) =>
    report(await raceJob(job, options, { ...how, ...(options.pandas && { peers: ["polars", "pandas"] }) })),
});

export const encode = tableJob("encode", { inTwoSteps: true });
export const windows = tableJob("windows", { inTwoSteps: true });
export const pipeline = tableJob("pipeline");

/** Each family of operators alone. */
export const operators = {
  defaults: INTERFACES,
  async run(options) {
    const table = {};
    for (const family of families) {
      const { recsmith, polars } = await raceJob(family, options);
      const figures = {
        seconds: recsmith.seconds,
        polars: polars.seconds,
        "× as fast": polars.seconds / recsmith.seconds,
        size: polars["size against it"],
      };
      table[family] = Object.fromEntries(Object.entries(figures).map(([name, value]) => [name, +value.toPrecision(3)]));
    }
    console.table(table);
  },
};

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
