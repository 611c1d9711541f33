// A funnel's examples: one for each session and item, at its first step, and positive if the second step follows.

import { MINUTE } from "../../base/durations.ts";
import { RecsmithError } from "../../base/errors.ts";
import { columnOption, option } from "../../base/option-names.ts";
import type { Run } from "../../base/run.ts";
import { counted, listed, quoted } from "../../base/words.ts";
import { type Engine, ORDINAL, type Table } from "../../engine/engine.ts";
import { countWhere, fetchRows, ordinal } from "../../engine/query.ts";
import { and, equal, isNull, not, or } from "../../expr/conditions.ts";
import { toSql } from "../../expr/sql.ts";
import { column, type Expr, literal } from "../../expr/tree.ts";
import type { FoundRoles } from "../roles.ts";
import { roleOf, withRoles } from "./rows.ts";

/** A session without an id closes after this long without an event. */
export const IDLE = 30 * MINUTE;

type Steps = readonly [string, string];

/** Keeps every row. Examples get a label, and the time at which their session closes; all get their session. */
export async function labelFunnel(
  engine: Engine,
  rows: Table,
  roles: FoundRoles,
  steps: Steps,
  run: Run,
): Promise<Table> {
  const { text } = engine.dialect;
  const sql = (expr: Expr) => toSql(expr, engine.dialect);
  const [user, item, event] = [roleOf.user, roleOf.item, roleOf.event].map(sql);
  const time = sql(roles.time ? roleOf.time : ordinal);
  const named = await sessionKey(engine, rows, roles, steps, run);

  const visit = `PARTITION BY ${user}, ${named} IS NULL ORDER BY ${time}, ${ORDINAL}`;
  const gaps = `(SELECT *, ${time} - lag(${time}) OVER (${visit}) AS _2gap FROM ${rows.sql})`;
  const cut = roles.time
    ? `'~' || count(CASE WHEN _2gap >= ${IDLE} THEN 1 END) OVER (${visit}) || '|' || ${user}`
    : "NULL";
  const sessions = `(SELECT *, CASE WHEN ${time} IS NOT NULL THEN coalesce(${named}, ${cut}) END AS _2session FROM ${gaps})`;
  const pair = `PARTITION BY _2session, ${item}`;
  const marked = `(SELECT *,
      ${event} = ${text(steps[0])} AND _2session IS NOT NULL AND ${item} IS NOT NULL
        AND row_number() OVER (${pair}, ${event} ORDER BY ${time}, ${ORDINAL}) = 1 AS _2first,
      coalesce(max(CASE WHEN ${event} = ${text(steps[1])} THEN ${time} END) OVER (${pair}) >= ${time}, false) AS _2followed,
      max(${time}) OVER (PARTITION BY _2session) + CASE WHEN ${named} IS NULL THEN ${IDLE} ELSE 0 END AS _2closes
    FROM ${sessions})`;
  const labelled = await engine.store(`SELECT *, CASE WHEN _2first THEN _2followed END AS _2label,
    CASE WHEN _2first THEN _2closes END AS _2known FROM ${marked} ORDER BY ${ORDINAL}`);

  const session = column("_2session", "id");
  const table = { ...rows, sql: labelled, ordered: engine.keepsOrder };
  const { lost } = await countWhere(engine, table, {
    lost: and(equal(roleOf.event, steps[0]), or(isNull(session), isNull(roleOf.item))),
  });
  if (lost > 0)
    run.onNote(
      `Skipped ${counted(lost, `${quoted(steps[0])} row`)} with no item, no time, or neither user nor session.`,
    );
  const known = roles.time ? column("_2known", "time") : literal(null, "time");
  return withRoles(engine, table, { label: column("_2label", "boolean"), known, session });
}

/** SQL for a row's session as the file names it, or for null if sessions are to be cut by time. */
async function sessionKey(engine: Engine, rows: Table, roles: FoundRoles, steps: Steps, run: Run): Promise<string> {
  const [user, session] = [roleOf.user, roleOf.session].map((role) => toSql(role, engine.dialect));
  const counts = await Promise.all(
    steps.map((step) => {
      const all = equal(roleOf.event, step);
      return countWhere(engine, rows, { all, named: and(all, not(isNull(roleOf.session))) });
    }),
  );
  // An order's number is on the purchase alone, and would part every cart from its purchase.
  if (!roles.session || counts.some(({ all, named }) => named < all / 2)) {
    if (!roles.time)
      throw new RecsmithError(
        `A funnel needs times or sessions. Name their column with ${columnOption("time")} or ${columnOption("session")}.`,
      );
    run.onNote(
      `A user's session ends after ${IDLE / MINUTE} idle minutes, since no column names the sessions of both steps. Change with ${columnOption("session")}.`,
    );
    return toSql(literal(null, "id"), engine.dialect);
  }
  const query = `SELECT avg(CASE WHEN shared THEN 1 ELSE 0 END) AS shared
    FROM (SELECT min(${user}) <> max(${user}) AS shared FROM ${rows.sql} WHERE ${session} IS NOT NULL GROUP BY ${session})`;
  if ((await fetchRows<{ shared: number }>(engine, query))[0].shared < 0.1) return session;
  run.onNote(`Many users share values of ${quoted(roles.session)}, so it is taken to number each user's own sessions.`);
  return `(${session} || '|' || ${user})`;
}

/** The commonest event types, commonest first. */
export async function eventTypes(engine: Engine, rows: Table): Promise<string[]> {
  const event = toSql(roleOf.event, engine.dialect);
  const query = `SELECT ${event} AS type FROM ${rows.sql} WHERE ${event} IS NOT NULL GROUP BY type ORDER BY count(*) DESC, type LIMIT 1000`;
  return (await fetchRows<{ type: string }>(engine, query)).map(({ type }) => type);
}

export async function checkSteps(engine: Engine, rows: Table, steps: Steps): Promise<void> {
  const types = await eventTypes(engine, rows);
  const absent = steps.find((step) => !types.includes(step));
  if (absent !== undefined)
    throw new RecsmithError(
      `No event has the type ${quoted(absent)}. Give ${option("funnel")} two of: ${listed(types.map(quoted))}.`,
    );
}
