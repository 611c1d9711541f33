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

/** `listed` is the price, but missing on one row in twenty. */
export const fullSchema = { ...schema, session: "id", event: "text", listed: "number" };

const withDuckDB = (work) => withEngine({ threads: 2, signal: new AbortController().signal }, work);

/** A simulated log as Parquet, in time order: at scale 1, 10 million events of 500,000 users and 50,000 items in 90 days. */
async function orderedLog(scale) {
  const path = workFile(`events-${scale}.parquet`);
  if (existsSync(path)) return path;
  const [rows, users, items, sessions] = [10_000_000, 500_000, 50_000, 1_750_000].map((count) =>
    Math.ceil(count * scale),
  );
  const { catalogue, events } = simulateShop({ users, items: Math.max(items, 50), sessions });
  function* batches() {
    const pending = [];
    for (const {
      event_time: time,
      user_id: user,
      item_id: item,
      event_type: event,
      session_id: session,
      price,
    } of events) {
      const { brand, category } = catalogue[item.slice(1) - 1];
      const listed = pending.length % 20 === 7 ? null : price;
      const row = {
        time,
        user,
        item,
        brand,
        category,
        price,
        bought: Number(event === "purchase"),
        session,
        event,
        listed,
      };
      if (pending.push(row) === 8192) yield batchOf(pending.splice(0), fullSchema);
    }
    yield batchOf(pending, fullSchema);
  }
  await withDuckDB(async (engine) => {
    const { sql } = await engine.load(fullSchema, batches());
    const sorted = `(SELECT * REPLACE (row_number() OVER (ORDER BY time, _ordinal) AS _ordinal) FROM ${sql} WHERE _ordinal < ${rows})`;
    await writeTable(engine, { schema: fullSchema, sql: sorted }, path);
  });
  return path;
}

/** The same rows, perhaps shuffled, and perhaps as CSV. */
export async function simulatedLog({ scale, shuffled, csv }) {
  const ordered = await orderedLog(scale);
  const path = workFile(`events-${scale}${shuffled ? "-shuffled" : ""}.${csv ? "csv" : "parquet"}`);
  if (existsSync(path)) return path;
  const place = shuffled ? "hash(file_row_number)" : "file_row_number";
  const sql = `(SELECT * REPLACE (epoch_ms(time)::DOUBLE AS time), ${place} AS _ordinal FROM read_parquet('${ordered}'))`;
  await withDuckDB((engine) => writeTable(engine, { schema: fullSchema, sql }, path));
  return path;
}
