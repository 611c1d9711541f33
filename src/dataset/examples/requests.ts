// In a log of impressions, the rows that one request showed together are a list, and compete for the same attention.

import { MINUTE } from "../../base/durations.ts";
import { numbering } from "../../base/grouping.ts";
import { columnOption } from "../../base/option-names.ts";
import type { Run } from "../../base/run.ts";
import { counted, quoted } from "../../base/words.ts";
import { type Engine, ORDINAL, type Table } from "../../engine/engine.ts";
import { fetchRows, materialize } from "../../engine/query.ts";
import { subtract } from "../../expr/arithmetic.ts";
import { and, isNull, less, not, when } from "../../expr/conditions.ts";
import { column } from "../../expr/tree.ts";
import { roleName, roleOf, withColumns } from "./rows.ts";
import type { ExampleRules } from "./rules.ts";

/** A row so long after the first with its id is of another request, as when the id is that of a search's words. */
export const LONGEST_REQUEST = 30 * MINUTE;
/** With fewer rows to an id, it is a row's own. */
const LEAST_MEAN_LENGTH = 1.5;

const [QUERY, TIME] = [roleName("query"), roleName("time")];

/** Gives each request's rows its first time. Otherwise a row's histories would count the rows above it, and so tell its position. */
export async function atRequestTime(engine: Engine, rows: Table, { roles, from }: ExampleRules): Promise<Table> {
  const uneven = `SELECT 1 AS found FROM ${rows.sql} WHERE ${QUERY} IS NOT NULL GROUP BY ${QUERY} HAVING min(${TIME}) < max(${TIME}) LIMIT 1`;
  if ((await fetchRows(engine, uneven)).length === 0) return rows;
  const started = await materialize(engine, {
    ...rows,
    sql: `(SELECT *, min(${TIME}) OVER (PARTITION BY ${QUERY}) AS _2start FROM ${rows.sql} ORDER BY ${ORDINAL})`,
    ordered: engine.keepsOrder,
  });
  const start = column("_2start", "time");
  const belongs = and(not(isNull(roleOf.query)), less(subtract(roleOf.time, start), LONGEST_REQUEST));
  const times = [
    TIME,
    ...Object.keys(from).filter((name) => from[name] === roles.time && rows.schema[name] === "time"),
  ];
  const time = when(belongs, start, roleOf.time);
  return withColumns(engine, started, Object.fromEntries(times.map((name) => [name, time])));
}

/** Whether the query role puts rows in lists and, if so, the rows `atRequestTime`. An `earlier` model without lists stays so. */
export async function findRequests(
  engine: Engine,
  given: Table,
  rules: ExampleRules,
  earlier: ExampleRules | undefined,
  run: Run,
): Promise<{ rules: ExampleRules; rows: Table }> {
  const { query } = rules.roles;
  if (!query || (earlier && !earlier.hasRequests)) return { rules, rows: given };
  const rows = await atRequestTime(engine, given, rules);
  const lengths = `SELECT count(*) AS n FROM ${rows.sql} WHERE ${QUERY} IS NOT NULL GROUP BY ${QUERY}, ${TIME}`;
  const [{ requests, mean }] = await fetchRows<Record<string, number>>(
    engine,
    `SELECT count(*) AS requests, avg(n) AS mean FROM (${lengths})`,
  );
  if (requests === 0 || mean < LEAST_MEAN_LENGTH) return { rules, rows: given };
  run.onNote(
    `Rows are ranked within ${counted(requests, "request")}, of ${mean.toFixed(1)} rows on average, by ${quoted(query)}. To score each row by itself, say ${columnOption("query", null)}.`,
  );
  return { rules: { ...rules, hasRequests: true }, rows };
}

/** A code from 0 for each row's list. A list has one time, so no row's standing depends on a later row, which may know its label. */
export function listCodes(ids: ArrayLike<unknown>, times: ArrayLike<unknown>): Int32Array {
  const codeOf = numbering<string>();
  const codes = new Int32Array(ids.length);
  for (let row = 0; row < codes.length; row++) {
    const continues = row > 0 && ids[row] === ids[row - 1] && Object.is(times[row], times[row - 1]);
    codes[row] = continues ? codes[row - 1] : codeOf(`${times[row]} ${ids[row] ?? ""}`);
  }
  return codes;
}
