// A funnel's examples: one for each session and item, at its first step, and positive if the second step follows.

import { MINUTE } from "../../base/durations.ts";
import { RecsmithError } from "../../base/errors.ts";
import { columnOption, option } from "../../base/option-names.ts";
import type { Run } from "../../base/run.ts";
import { counted, listed, quoted } from "../../base/words.ts";
import type { Engine, Table } from "../../engine/engine.ts";
import { countWhere, fetchRows } from "../../engine/query.ts";
import { and, equal, isNull, not, or } from "../../expr/conditions.ts";
import { toSql } from "../../expr/sql.ts";
import { column, literal } from "../../expr/tree.ts";
import type { FoundRoles } from "../roles.ts";
import { labelOnColumns } from "./funnel-columns.ts";
import type { Steps } from "./funnel-sql.ts";
import { IDLE, labelInSql } from "./funnel-sql.ts";
import { roleOf, withRoles } from "./rows.ts";

/** Keeps every row. Examples get a label, and the time at which their session closes; all get their session. */
export async function labelFunnel(
  engine: Engine,
  rows: Table,
  roles: FoundRoles,
  steps: Steps,
  run: Run,
): Promise<Table> {
  const named = await sessionKey(engine, rows, roles, steps, run);
  const funnel = { rows, steps, named, isTimed: roles.time !== undefined };
  const labelled = engine.scanner
    ? await labelOnColumns(engine, engine.scanner, funnel)
    : await engine.store(labelInSql(engine, funnel));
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
  const tests = steps.flatMap((step, place) => [
    [`all${place}`, equal(roleOf.event, step)],
    [`named${place}`, and(equal(roleOf.event, step), not(isNull(roleOf.session)))],
  ]);
  const counts = await countWhere<string>(engine, rows, Object.fromEntries(tests));
  // An order's number is on the purchase alone, and would part every cart from its purchase.
  if (!roles.session || steps.some((_, place) => counts[`named${place}`] < counts[`all${place}`] / 2)) {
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
