// The servers that the page of recipes speaks of, on loopback, with the invented exports in them.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { startKafka } from "./kafka/broker.js";
import { removePostgres, startPostgres } from "./serving/postgres.js";

const exported = (name) => readFileSync(join(import.meta.dirname, "../examples/exports", name), "utf8");

export async function startRecipeServers(folder) {
  const [postgres, kafka] = await Promise.all([startPostgres(), startKafka(folder)]);
  const lines = parse(exported("shopify.csv"), { from_line: 2 });
  const values = lines.map(
    ([order, email, , time, quantity, title, sku]) =>
      `('${order}', '${email}', '${time}', ${quantity}, '${title}', '${sku}')`,
  );
  await postgres.sql(`CREATE TABLE order_lines (order_id text, customer_id text, created_at timestamptz, quantity int, title text, sku text);
    INSERT INTO order_lines VALUES ${values};
    CREATE TABLE products AS SELECT DISTINCT sku, title FROM order_lines`);
  await kafka.createTopic("events");
  return {
    env: { DATABASE_URL: postgres.url, BROKERS: kafka.address },
    stop: () => Promise.all([removePostgres(), kafka.stop()]),
  };
}
