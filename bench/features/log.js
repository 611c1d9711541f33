import { existsSync } from "node:fs";
import { withEngine } from "../../dist/engine/open.js";
import { batchOf } from "../../dist/engine/query.js";
import { simulateShop } from "../../dist/index.js";
import { writeTable } from "../../dist/io/write.js";
import { workFile } from "../harness.js";

export const schema = {
  time: "time",
  user: "id",
  item: "id",
  brand: "id",
  category: "id",
  price: "number",
  bought: "integer",
};

/** A simulated log as Parquet, in time order: at scale 1, 10 million events of 500,000 users and 50,000 items in 90 days. */
export async function simulatedLog(scale) {
  const path = workFile(`log-${scale}.parquet`);
  if (existsSync(path)) return path;
  const [rows, users, items, sessions] = [10_000_000, 500_000, 50_000, 1_750_000].map((count) =>
    Math.ceil(count * scale),
  );
  const { catalogue, events } = simulateShop({ users, items, sessions });
  function* batches() {
    const pending = [];
    for (const { event_time: time, user_id: user, item_id: item, event_type, price } of events) {
      const { brand, category } = catalogue[item.slice(1) - 1];
      if (
        pending.push({ time, user, item, brand, category, price, bought: Number(event_type === "purchase") }) === 8192
      )
        yield batchOf(pending.splice(0), schema);
    }
  }
  await withEngine({ threads: 2, signal: new AbortController().signal }, async (engine) => {
    const { sql } = await engine.load(schema, batches());
    const sorted = `(SELECT * REPLACE (row_number() OVER (ORDER BY time, _ordinal) AS _ordinal) FROM ${sql} WHERE _ordinal < ${rows})`;
    await writeTable(engine, { schema, sql: sorted }, path);
  });
  return path;
}
