// Loading a simulated log from CSV, JSON Lines and PostgreSQL, beside DuckDB's own read and psql's COPY to a file.

import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { DuckDBInstance } from "@duckdb/node-api";
import { removePostgres, startPostgres } from "../../checks/serving/postgres.js";
import { race, runSide, workFile } from "../harness.js";

export const installsOwnPeers = true;
export const defaults = { cases: "csv,json,postgres" };

const ROWS = 10_000_000;

const logOf = (rows) => `
  SELECT 'u' || hash(n, 1) % ${Math.ceil(rows / 25)} AS user_id, 'p' || hash(n, 2) % 50000 AS item_id,
    ['view', 'view', 'view', 'cart', 'purchase'][1 + CAST(hash(n, 3) % 5 AS INTEGER)] AS event_type,
    strftime(TIMESTAMP '2024-01-01' + to_seconds(n), '%Y-%m-%dT%H:%M:%SZ') AS timestamp, 1 + hash(n, 4) % 3 AS quantity
  FROM range(${rows}) AS numbers(n)`;

async function fileOf(rows, format) {
  const path = workFile(`load-${rows}.${format}`);
  if (existsSync(path)) return path;
  const connection = await (await DuckDBInstance.create()).connect();
  await connection.run(`COPY (${logOf(rows)}) TO '${path}' (FORMAT ${format})`);
  return path;
}

const psql = (url, command) => execFileSync("psql", ["--quiet", "--no-psqlrc", url, "--command", command]);

/** Of the process's children that have ended, in Linux's ticks of 10 ms. */
function childSeconds(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
  return (Number(fields[13]) + Number(fields[14])) / 100;
}

async function racePostgres(rounds, input, csv) {
  const server = await startPostgres();
  const out = workFile("load-copy.csv");
  /** Adds the server's CPU time, which shows once the connection's process has ended. */
  const withServer = (side) => () => {
    const before = childSeconds(server.pid);
    const result = side();
    execFileSync("sleep", ["0.5"]);
    const serverCpu = childSeconds(server.pid) - before;
    return { ...result, cpu: result.cpu + serverCpu, serverCpu };
  };
  function copy() {
    const [start, before] = [performance.now(), childSeconds(process.pid)];
    psql(server.url, `\\copy (SELECT * FROM events) TO '${out}' CSV`);
    return { seconds: (performance.now() - start) / 1000, cpu: childSeconds(process.pid) - before };
  }
  try {
    const columns = "user_id text, item_id text, event_type text, timestamp timestamptz, quantity integer";
    await server.sql(`CREATE UNLOGGED TABLE events (${columns}) WITH (autovacuum_enabled = false)`);
    psql(server.url, `\\copy events FROM '${csv}' CSV HEADER`);
    await server.sql("VACUUM events");
    const ours = () => runSide("load/recsmith.js", { ...input, source: server.url, sql: "SELECT * FROM events" });
    return race(rounds, { recsmith: withServer(ours), COPY: withServer(copy) });
  } finally {
    rmSync(out, { force: true });
    await removePostgres();
  }
}

export async function run({ threads, rounds, scale, cases }) {
  const rows = Math.round(ROWS * scale);
  for (const name of cases.split(",")) {
    const source = await fileOf(rows, name === "json" ? "json" : "csv");
    const results =
      name === "postgres"
        ? await racePostgres(rounds, { threads }, source)
        : race(rounds, {
            recsmith: () => runSide("load/recsmith.js", { threads, source }),
            DuckDB: () => runSide("load/duckdb.js", { threads, source, format: name }),
          });
    const [ours, peer] = Object.values(results);
    if (ours.rows !== rows || (peer.lastTime ?? ours.lastTime) !== ours.lastTime)
      throw new Error("The sides read different rows.");
    const shown = Object.entries(results).map(([side, { lastTime: _, ...row }]) => [
      side,
      Object.fromEntries(
        Object.entries(row).map(([key, value]) => [key, typeof value === "number" ? +value.toFixed(2) : value]),
      ),
    ]);
    console.table(Object.fromEntries(shown));
    const times = (own, theirs) => `${(ours[own] / peer[theirs]).toFixed(2)}×`;
    console.log(
      `${name}: ${times("seconds", "seconds")} the time and ${times("cpu", "cpu")} the CPU time. Before any cell is checked: ${times("openSeconds", "seconds")} the time.`,
    );
  }
}
