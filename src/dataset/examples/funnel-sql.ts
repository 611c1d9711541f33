// A funnel's labels, as a query that adds `_2session`, `_2label` and `_2known` to its rows.

import { MINUTE } from "../../base/durations.ts";
import type { Engine, Table } from "../../engine/engine.ts";
import { ORDINAL } from "../../engine/engine.ts";
import { ordinal } from "../../engine/query.ts";
import { toSql } from "../../expr/sql.ts";
import type { Expr } from "../../expr/tree.ts";
import { roleOf } from "./rows.ts";

/** A session without an id closes after this long without an event. */
export const IDLE = 30 * MINUTE;

export type Steps = readonly [string, string];

export interface Funnel {
  readonly rows: Table;
  readonly steps: Steps;
  /** SQL for a row's session as the file names it. Where that is null, sessions are cut by time. */
  readonly named: string;
  readonly isTimed: boolean;
}

/** SQL for the id of a user's session with this number, from 0. */
export const cutSession = (number: string, user: string): string => `'~' || ${number} || '|' || ${user}`;

export function labelInSql(engine: Engine, { rows, steps, named, isTimed }: Funnel): string {
  const { text } = engine.dialect;
  const sql = (expr: Expr) => toSql(expr, engine.dialect);
  const [user, item, event] = [roleOf.user, roleOf.item, roleOf.event].map(sql);
  const time = sql(isTimed ? roleOf.time : ordinal);

  const visit = `PARTITION BY ${user}, ${named} IS NULL ORDER BY ${time}, ${ORDINAL}`;
  const gaps = `(SELECT *, ${time} - lag(${time}) OVER (${visit}) AS _2gap FROM ${rows.sql})`;
  const cut = isTimed ? cutSession(`count(CASE WHEN _2gap >= ${IDLE} THEN 1 END) OVER (${visit})`, user) : "NULL";
  const sessions = `(SELECT *, CASE WHEN ${time} IS NOT NULL THEN coalesce(${named}, ${cut}) END AS _2session FROM ${gaps})`;
  const pair = `PARTITION BY _2session, ${item}`;
  const marked = `(SELECT *,
      ${event} = ${text(steps[0])} AND _2session IS NOT NULL AND ${item} IS NOT NULL
        AND row_number() OVER (${pair}, ${event} ORDER BY ${time}, ${ORDINAL}) = 1 AS _2first,
      coalesce(max(CASE WHEN ${event} = ${text(steps[1])} THEN ${time} END) OVER (${pair}) >= ${time}, false) AS _2followed,
      max(${time}) OVER (PARTITION BY _2session) + CASE WHEN ${named} IS NULL THEN ${IDLE} ELSE 0 END AS _2closes
    FROM ${sessions})`;
  return `SELECT *, CASE WHEN _2first THEN _2followed END AS _2label,
    CASE WHEN _2first THEN _2closes END AS _2known FROM ${marked} ORDER BY ${ORDINAL}`;
}
