// PostgreSQL as the source of a log and its tables.

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { evaluate, features, inspect, load, trainFolder } from "../../dist/index.js";
import { openFiles } from "../../src/io/input-files.ts";
import { queried } from "../../src/io/queries.ts";
import { cli, csv, makeRun, useEngine, useFolder } from "../../test/support/harness.js";
import { removePostgres, startPostgres } from "./postgres.js";
import { freePort, killAll } from "./processes.js";

const { engine, rowsIn } = await useEngine();
const { file, fresh } = useFolder();
afterAll(() => removePostgres().finally(killAll));
const server = await startPostgres();

const PASSWORD = "tr0ub4dor";
const urlWith = (password, port = server.port) => `postgres://reader:${password}@127.0.0.1:${port}/postgres`;
const url = urlWith(PASSWORD);
const rules = join(server.folder, "pg_hba.conf");
writeFileSync(rules, `host all reader 127.0.0.1/32 scram-sha-256\n${readFileSync(rules, "utf8")}`);

const log = Array.from({ length: 600 }, (_, row) => ({
  user_id: `u${row % 41}`,
  item_id: `i${((row % 41) + (row % 7) * (row % 5)) % 30}`,
  timestamp: new Date(Date.UTC(2024, 0, 1, row)).toJSON(),
}));
const items = Array.from({ length: 30 }, (_, row) => ({ item_id: `i${row}`, brand: `b${row % 4}` }));
await server.sql(
  `CREATE ROLE reader SUPERUSER LOGIN PASSWORD '${PASSWORD}'`,
  "ALTER ROLE reader SET TimeZone = 'Asia/Kolkata'",
  "ALTER ROLE reader SET DateStyle = 'German'",
  `CREATE TABLE orders AS SELECT * FROM json_to_recordset('${JSON.stringify(log)}') AS row(user_id text, item_id text, timestamp timestamptz)`,
  `CREATE TABLE items AS SELECT * FROM json_to_recordset('${JSON.stringify(items)}') AS row(item_id text, brand text)`,
  "CREATE SEQUENCE counter",
  "SELECT pg_reload_conf()",
);
const sql = "SELECT * FROM orders ORDER BY timestamp";

const open = (source, query, run = makeRun()) =>
  openFiles(engine, queried(source, { sql: query }), { isExpected: () => true }, run);
const contentsOf = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "latin1"));

test("cells keep their types", async () => {
  const cells = [
    ["1.200::numeric", "1.200"],
    ["12345678901234567890123::numeric", "12345678901234567890123"],
    ["1200.5::money", "1200.50"],
    ["0.1::float8 + 0.2", 0.1 + 0.2],
    ["7::int2", 7],
    ["true", true],
    ["NULL::int", null],
    ["'2024-03-31 09:30:15.25+05:30'::timestamptz", Date.parse("2024-03-31T04:00:15.250Z")],
    ["'2024-03-31 09:30'::timestamp", Date.parse("2024-03-31T09:30Z")],
    ["'2024-03-02'::date", Date.parse("2024-03-02")],
    ["'infinity'::timestamptz", null],
    ["ARRAY['a,b', NULL]", '["a,b",null]'],
    [`'{"a": [1]}'::jsonb`, '{"a": [1]}'],
    ["(SELECT items FROM items LIMIT 1)", '{"item_id":"i0","brand":"b0"}'],
    [String.raw`E'é"\r\n,\\.'`, 'é"\r\n,\\.'],
    ["repeat('x', 2000000)", "x".repeat(2_000_000)],
  ];
  const [{ table }] = await open(url, `SELECT ${cells.map(([cell]) => cell)}; -- all`);
  // The fields of the JSON cells follow, as columns of their own.
  expect(Object.values((await rowsIn(table))[0]).slice(0, cells.length)).toEqual(cells.map(([, value]) => value));
});

test("1.200 is never a thousand", async () => {
  const plan = await features({ price: "number" })
    .derive(({ price }) => ({ price }))
    .fit(url, { sql: "SELECT 1 AS price" });
  const rows = await plan.transform(url, { sql: "SELECT 1.200 AS price", decimal: "comma" }).toRows();
  expect(rows).toEqual([{ price: 1.2 }]);
});

test("tables give the model that their exports give, and reuse remembers the queries", async () => {
  const [fromFiles, fromTables, again, exported] = ["a", "b", "c", "d"].map(fresh);
  const logFile = file("log.csv", csv(log));
  const itemsFile = file("items.csv", csv(items));
  const options = { model: "item-knn", trials: 0 };
  await trainFolder(logFile, { ...options, items: itemsFile, out: fromFiles });
  const flags = ["--sql", sql, "--items-sql", "TABLE items", "--model", "item-knn", "--trials", "0"];
  const { status, stdout, stderr } = cli("train", url, ...flags, "--out", fromTables);
  expect(status, stderr).toBe(0);
  await trainFolder(url, { reuse: fromTables, out: again });
  await trainFolder(logFile, { reuse: fromTables, items: itemsFile, out: exported });

  const lists = async (folder) => (await load(folder)).recommend({ user: "u3", where: { brand: "b1" } });
  const expected = await lists(fromFiles);
  expect(expected.length).toBeGreaterThan(0);
  expect(await lists(fromTables)).toEqual(expected);
  expect(await lists(again)).toEqual(expected);
  expect((await load(exported)).report.told.queries).toEqual({});

  const later = "SELECT user_id, 'i7' AS item_id, timestamp + interval '1 year' AS timestamp FROM orders";
  const evaluation = await evaluate(await load(again), url, { sql: later });
  const inspection = await inspect(`${url}?password=${PASSWORD}`, { sql });
  const said = [stdout, stderr, JSON.stringify([evaluation, inspection]), cli("train", "a", `--source=${url}`).stderr];
  expect([...said, ...contentsOf(fromTables), ...contentsOf(again)].join()).not.toContain(PASSWORD);
});

test("databases and files make one log, each database with its own query", async () => {
  const sources = [`purchase=${url}`, `view=${file("views.csv", csv(log.slice(0, 5)))}`, `cart=${url}`];
  const { funnel } = await inspect(sources, { sql: [sql, `${sql} LIMIT 20`] });
  expect(funnel.map(({ event, rows }) => `${event} ${rows}`)).toEqual(["view 5", "cart 20", "purchase 600"]);
});

test("a query can only be one SELECT that changes nothing", async () => {
  const out = join(server.folder, "out");
  for (const query of [
    "DELETE FROM orders RETURNING *",
    "SELECT 1; COMMIT; DROP TABLE orders",
    "WITH gone AS (DELETE FROM orders RETURNING *) SELECT * FROM gone",
    "SELECT * INTO copied FROM orders",
    "SELECT nextval('counter')",
    `SELECT 1) AS source(c0)) TO '${out}' --`,
  ])
    await expect(open(url, query)).rejects.toThrow("The query failed");
  expect(await server.sql("SELECT count(*)::int, to_regclass('copied') AS copied FROM orders")).toEqual([
    { count: 600, copied: null },
  ]);
  expect(readdirSync(server.folder)).not.toContain("out");
});

test("a fault is told in one line, and leaves the model as it was", async () => {
  const out = fresh("model");
  await trainFolder(url, { sql, model: "popular", out });
  const before = contentsOf(out);
  const silent = createServer((socket) => socket.on("error", () => {}).resume());
  const silentPort = await freePort();
  silent.listen(silentPort, "127.0.0.1");
  onTestFinished(() => void silent.close());
  const faults = [
    [urlWith(PASSWORD, await freePort()), { sql }, "refused"],
    [urlWith(PASSWORD, silentPort), { sql }, "no answer in 7 s"],
    [urlWith(`${PASSWORD}x`), { sql }, "password authentication failed"],
    [urlWith(""), { sql }, "needs a password"],
    [url, { sql: "SELECT user_idd FROM orders" }, 'Perhaps you meant to reference the column "orders.user_id"'],
    [url, { sql: "SELECT 1 / (50000 - n) FROM generate_series(1, 60000) AS n" }, "division by zero"],
    [url, { sql: "SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep(1)" }, "terminat"],
    [url, { sql: `${sql} LIMIT 0` }, "There are no rows"],
    [url, { sql, items: url }, "Give a SELECT with `itemsSql`"],
  ];
  for (const [source, options, cause] of faults) {
    const error = await trainFolder(source, { ...options, model: "popular", out }).catch((thrown) => thrown);
    expect(error.message).toContain(cause);
    expect(error.name).toMatch(/RecsmithError|UsageError/);
    expect(error.message).not.toMatch(new RegExp(`\n|${PASSWORD}`));
  }
  expect(contentsOf(out)).toEqual(before);
});

test("a slow query can be cancelled", async () => {
  const run = makeRun({ signal: AbortSignal.timeout(500) });
  await expect(open(url, "SELECT pg_sleep(600)", run)).rejects.toMatchObject({ name: "TimeoutError" });
});
