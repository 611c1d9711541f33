// DuckDB's own read into a table, with the types that it detects and no limit on memory.

import { DuckDBInstance } from "@duckdb/node-api";
import { cpuSeconds, input, timed } from "../side.js";

const connection = await (await DuckDBInstance.create(":memory:", { threads: `${input.threads}` })).connect();
await timed(
  async () => {
    const before = cpuSeconds();
    await connection.run(`CREATE TABLE events AS SELECT * FROM read_${input.format}('${input.source}')`);
    const found = await connection.runAndReadAll("SELECT count(*), epoch_ms(max(timestamp)) FROM events");
    const [rows, lastTime] = found.getRows()[0].map(Number);
    return { cpu: cpuSeconds() - before, rows, lastTime };
  },
  (result) => result,
);
