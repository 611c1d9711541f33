// The Spark engine on a real cluster of two executors, against DuckDB. checks/spark/scale.js has what takes minutes.

import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { connect, createServer as createPlainServer } from "node:net";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { createServer } from "node:tls";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { inMemory } from "../../src/dataset/held-histories.ts";
import { withEngine } from "../../src/engine/open.ts";
import { fetchRows } from "../../src/engine/query.ts";
import { features, load, loadFeatures, simulateShop, tokenize, train } from "../../src/index.ts";
import { BUILT_IN } from "../../src/models/registry.ts";
import { readContents } from "../../src/tasks/contents.ts";
import { AWKWARD_LOG, expectSameStage, firstStageOn } from "../../test/support/cluster-twins.js";
import { csv, makeRun, useFolder } from "../../test/support/harness.js";
import { DAY, everything, expectClose, inSql, START, tables } from "../../test/support/operators.js";
import { open } from "../../test/support/serving.js";
import { CLI, freePort } from "../serving/processes.js";
import { startProxy } from "../serving/proxy.js";
import { FOR_TINY_TABLES, startSpark } from "./cluster.js";

const { fresh, file } = useFolder();
const TOKEN = "open-sesame";
const spark = await startSpark(fresh("spark"), {
  ...FOR_TINY_TABLES,
  "spark.connect.authenticate.token": TOKEN,
  // Two minutes by default. Every longer step is then read through several streams.
  "spark.connect.execute.reattachable.senderMaxStreamDuration": "1s",
});
afterAll(spark.stop);
const engine = `${spark.url}/;token=${TOKEN}`;
const [[training], [later]] = [START, START + 5 * DAY].map((from, seed) =>
  fc.sample(tables(from, 60), { numRuns: 1, seed }),
);
const linesOf = (path) =>
  readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
const cli = (args, env) =>
  promisify(execFile)(process.execPath, [CLI, ...args], { env: { ...process.env, ...env } }).catch((error) => error);

test("every operator, fitted on Spark, gives DuckDB's values, and that plan applies on DuckDB and row by row", async () => {
  const out = fresh("plan");
  const here = fresh("here.jsonl");
  const there = fresh("there.jsonl");
  const local = await inSql.fit(training, { transformed: here });
  await inSql.fit(training, { engine, out, transformed: there });
  expectClose(linesOf(there), linesOf(here));
  const fitted = await loadFeatures(out);
  expect([fitted.schema, fitted.vocabulary("partIndices")]).toEqual([local.schema, local.vocabulary("partIndices")]);
  // DuckDB knows the training table by Spark's fingerprint, and so keeps it out of fold.
  expectClose(await fitted.transform(training).toRows(), await local.transform(training).toRows());
  const rows = later.toSorted((a, b) => a.time - b.time);
  const single = rows.map((row) => [fitted.transformRow(row), fitted.observe(row)][0]);
  expectClose(single, await local.transform(rows).toRows());
});

test("a plan that DuckDB fitted applies on Spark, with its vectors, and carries its histories on", async () => {
  const fitted = await everything.fit(training);
  expectClose(await fitted.transform(later, { engine }).toRows(), await fitted.transform(later).toRows());
});

test("Spark reads the Parquet that the column executor writes, with its nulls, times and lists", async () => {
  const path = fresh("local.parquet");
  const schema = { id: "id", x: "number", n: "integer", t: "time", flag: "boolean", tags: "id[]", xs: "number[]" };
  const rows = Array.from({ length: 3000 }, (_, row) =>
    row % 7 === 0
      ? { id: null, x: null, n: null, t: null, flag: null, tags: null, xs: null }
      : {
          id: `é${row % 50}`,
          x: row / 7,
          n: -row,
          t: new Date(START + row),
          flag: row % 2 > 0,
          tags: ["a", "b"].slice(row % 3),
          xs: [row, 0.5],
        },
  );
  const plan = features({ ...schema, row: "integer" }).derive((c) => ({ ...c }));
  const numbered = rows.map((row, place) => ({ ...row, row: place }));
  const fitted = await plan.fit(numbered, { transformed: path });
  expect(await fitted.transform(path, { engine }).toRows()).toEqual(
    numbered.map((row) => ({ ...row, t: row.t && Number(row.t) })),
  );
});

test("files are read in order and as text, across blocks, gzip, quotes and Parquet", async () => {
  const notes = ["Cafe\u0301 İ ΟΔΟΣ", 'say ""hi"",\nthen go', "a\\b $" + "{env:HOME}", "東京都"];
  const big = Array.from(
    { length: 3000 },
    (_, row) => `${9007199254740000n + BigInt(row)},n${row},2024-03-31T0${row % 10}:30:00.25+02:00\r\n`,
  );
  const first = file("a.csv", `\ufeffid,note,t\r\n${big.join("")}`);
  writeFileSync(join(dirname(first), "b.csv"), "id,note,t\n007,,1700000000\n");
  const quoted = file(
    "c[1].csv.gz",
    gzipSync(`id;note;t\n${notes.map((note, row) => `q${row};"${note}";`).join("\n")}\n`),
  );
  const padded = file("d.csv", 'id, note, t\n"p1", "a, b", 1700000000002000000\n,,\n"p2", "c", 1\n');
  const json = file("e.jsonl", '{"id": 12345678.0, "note": "x", "t": 1700000000002}\n');
  const plan = features({ id: "id", note: "text", t: "time" }).derive((c) => ({
    id: c.id,
    note: c.note,
    t: c.t,
    words: tokenize(c.note),
  }));
  const fitted = await plan.fit([{ id: 1, note: "", t: 1 }]);
  const sources = [join(dirname(first), "*.csv"), quoted, padded, json];
  const parts = fresh("parts.parquet");
  const expected = await fitted.transform(sources).toRows();
  await fitted
    .transform(sources, { engine: `${engine};spark.sql.files.maxPartitionBytes=20000` })
    .toFile(`file://${parts}`);
  expect(await fitted.transform(join(parts, "*.parquet")).toRows()).toEqual(expected);
  expect(await fitted.transform(parts, { engine }).toRows()).toEqual(expected);
  await expect(fitted.transform(file("short.csv", "id,note,t\n1,a,1\n2,b\n"), { engine }).toRows()).rejects.toThrow(
    /short.csv cannot be read.*3 cells/,
  );
  await expect(fitted.transform("nowhere.csv", { engine }).toRows()).rejects.toThrow(
    /Spark finds nothing at nowhere.csv/,
  );
});

test("MLlib's ALS gives a folder like our own, which serves and folds in, and has no token in it", async () => {
  const events = [...simulateShop({ users: 300, items: 100, sessions: 1500 }).events].map(
    ({ session_id: _, price: __, ...event }, row) => (row % 9 === 0 ? { ...event, event_type: "refund" } : event),
  );
  const log = file("events.csv", csv(events));
  const out = fresh("model");
  const here = fresh("model");
  const { report } = await train(log, {
    model: "als",
    trials: 0,
    options: { factors: 8, halfLife: "30d", iterations: 5 },
    out: here,
  });
  const { stdout, stderr } = await cli([
    "train",
    log,
    "--engine",
    `${engine};spark.connect.session.connectML.mlCache.memoryControl.maxModelSize=1k`,
    "--model",
    "als",
    "--trials",
    "0",
    "--options",
    "factors=8,halfLife=30d,iterations=5",
    "--out",
    out,
    "--json",
  ]);
  expect(JSON.parse(stdout).test.metrics.ndcg).toBeGreaterThan(0.85 * report.test.metrics.ndcg);
  const [there, own] = await Promise.all([out, here].map((folder) => readContents(folder, BUILT_IN)));
  expect([inMemory(there.histories), there.fallback, there.settings]).toEqual([
    own.histories,
    own.fallback,
    own.settings,
  ]);
  expect(there.retriever.boostPerWeight[0]).toBeCloseTo(own.retriever.boostPerWeight[0], 4);
  expect(stdout + stderr + readdirSync(out).map((name) => readFileSync(join(out, name), "latin1"))).not.toContain(
    TOKEN,
  );
  const server = await open(out);
  const model = await load(out);
  await server.send({ user: "new", item: model.items[0] });
  expect(await server.list({ user: "new" })).toEqual(
    (await model.recommend({ history: [model.items[0]] })).map(({ item }) => item),
  );
});

test("Spark's transitions, counters, plan and histories are this process's, though the connection is cut again and again", async () => {
  const log = file("events.csv", csv(AWKWARD_LOG));
  const proxy = await startProxy(spark.port);
  const there = await withEngine(makeRun({ engine: `sc://127.0.0.1:${proxy.port}/;token=${TOKEN}` }), (opened) => {
    const cutting = setInterval(proxy.cut, 1500);
    return firstStageOn(opened, log, true).finally(() => clearInterval(cutting));
  });
  expectSameStage(there, await withEngine(makeRun(), (local) => firstStageOn(local, log, false)));
});

test("a result gives each row once across a cut and a silence, and a server that stays away is given up", async () => {
  const proxy = await startProxy(spark.port);
  const address = `sc://127.0.0.1:${proxy.port}/;token=${TOKEN};heartbeat=1s;reconnect=3s`;
  await withEngine(makeRun({ engine: address }), async (opened) => {
    // Far more than the sockets hold, so most of it is still on the server at each fault.
    const query = "SELECT id, repeat(md5(CAST(id AS STRING)), 3) AS filling FROM range(600000)";
    const faults = [proxy.cut, proxy.silence];
    let next = 0;
    for await (const { length, columns } of opened.stream(query)) {
      expect([columns.id[0], columns.id.at(-1)]).toEqual([next, next + length - 1]);
      next += length;
      if (next % 300_000 !== 10_000) continue;
      await setTimeout(300);
      faults.shift()();
    }
    expect([next, faults]).toEqual([600_000, []]);

    proxy.leadTo(await freePort());
    proxy.cut();
    await expect(fetchRows(opened, "SELECT 1")).rejects.toThrow(/was lost/);
    proxy.leadTo(spark.port);
    proxy.cut();
    expect(await fetchRows(opened, "SELECT 1 AS n")).toEqual([{ n: 1 }]);
  });
});

test("a wrong token, a fault in a query and a cancellation each end plainly, and leave no tables", async () => {
  const count = (address, query, more) =>
    withEngine(makeRun({ engine: address, ...more }), (opened) => fetchRows(opened, query));
  await expect(count(`${spark.url}/;token=wrong`, "SELECT 1")).rejects.toThrow(/refused the token/);
  await expect(count(engine, `SELECT raise_error('Bad ${TOKEN}.') FROM range(9)`)).rejects.toThrow(/^Spark: Bad …\.$/);
  const endless = "SELECT count(*) AS n FROM range(1000000000000) WHERE md5(CAST(id AS STRING)) = ''";
  await expect(count(engine, endless, { signal: AbortSignal.timeout(2000) })).rejects.toThrow(/timeout/);
  // Both executors are free again.
  expect(await count(engine, "SELECT count(*) AS n FROM range(9)")).toEqual([{ n: 9 }]);
  expect(readdirSync(spark.warehouse)).toEqual([]);
});

test("TLS works with a certificate that is trusted, and with no other", async () => {
  const key = fresh("key.pem");
  const cert = fresh("cert.pem");
  const subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"];
  execFileSync("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", cert, ...subject], {
    stdio: "ignore",
  });
  const proxy = createServer({ key: readFileSync(key), cert: readFileSync(cert), ALPNProtocols: ["h2"] }, (socket) =>
    socket
      .on("error", () => {})
      .pipe(connect(spark.port, "127.0.0.1").on("error", () => {}))
      .pipe(socket),
  );
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const args = [
    "prepare",
    "nowhere.csv",
    "--out",
    fresh("parts"),
    "--engine",
    `sc://localhost:${proxy.address().port}/;use_ssl=true`,
  ];
  const env = { SPARK_CONNECT_AUTHENTICATE_TOKEN: TOKEN };
  expect((await cli(args, env)).stderr).toMatch(/cannot be reached.*certificate/);
  expect((await cli(args, { ...env, GRPC_DEFAULT_SSL_ROOTS_FILE_PATH: cert })).stderr).toMatch(/Spark finds nothing/);
  proxy.close();
});

test("a port that is closed, or silent, gives a clear error and no output", async () => {
  const silent = createPlainServer().listen(0, "127.0.0.1");
  await once(silent, "listening");
  const log = file("events.csv", "user,item\na,b\n");
  const out = fresh("model");
  const tries = [await freePort(), silent.address().port].map((port) =>
    cli(["train", log, "--out", out, "--engine", `sc://127.0.0.1:${port}/;token=${TOKEN}`]),
  );
  for (const { code, stderr } of await Promise.all(tries))
    expect([code, stderr]).toEqual([1, expect.stringMatching(/^error: Spark at [\d.:]+ cannot be reached: [^\n]*\n$/)]);
  expect(existsSync(out)).toBe(false);
  silent.close();
});
