// From a source to columns of checked ids, times and numbers, as every command starts.

import { openWithRoles } from "../../dist/dataset/roles.js";
import { openEngine } from "../../dist/engine/open.js";
import { fetchRows } from "../../dist/engine/query.js";
import { readColumns } from "../../dist/io/columns.js";
import { queried } from "../../dist/io/queries.js";
import { cpuSeconds, input, peakMB, run, timed } from "../side.js";

const SCHEMA = { user_id: "id", item_id: "id", event_type: "text", timestamp: "time", quantity: "number" };
const quiet = { ...run, onNote() {} };
const engine = await openEngine(quiet);

// The engine takes the rows only when all have come, so the memory until then is that of streaming.
let streamMB;
const watched = {
  ...engine,
  scan(...parts) {
    streamMB ??= peakMB();
    return engine.scan(...parts);
  },
};

await timed(
  async () => {
    const [start, before] = [performance.now(), cpuSeconds()];
    const files = await openWithRoles(watched, queried(input.source, input), {}, quiet);
    const opened = { openSeconds: (performance.now() - start) / 1000, openCpu: cpuSeconds() - before };
    const { sql } = await readColumns(engine, files, SCHEMA, {}, quiet);
    const [found] = await fetchRows(engine, `SELECT count(*) AS rows, max("timestamp") AS lastTime FROM ${sql}`);
    return { cpu: cpuSeconds() - before, ...opened, ...(input.sql && { streamMB }), ...found };
  },
  (result) => result,
);
await engine.close();
