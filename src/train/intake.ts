// The rows that a training reads: the files' without those of deleted users, and then what the store adds to them.

import { RecsmithError } from "../base/errors.ts";
import { quiet, type Run } from "../base/run.ts";
import { counted } from "../base/words.ts";
import { tailOf } from "../data/edge.ts";
import { continuedRoles, readEvents, withSoundUsers } from "../data/events.ts";
import { loadHistories } from "../data/histories.ts";
import { labeller, topType } from "../data/labels.ts";
import { readRatings } from "../data/ratings.ts";
import { readColumns } from "../data/read/columns.ts";
import type { Sheet } from "../data/read/sheets.ts";
import { type FoundRoles, findRoles, ROLE_KINDS, type Role } from "../data/roles.ts";
import { type Engine, ORDINAL, type Table } from "../engine/engine.ts";
import { batchOf, fetchRows } from "../engine/query.ts";
import type { Row, Schema } from "../expr/tree.ts";
import { Form } from "../live/form.ts";
import { filesOfHistories, filesOfTail, ratingLabel } from "../live/seam.ts";
import { type Deleted, type Intake, merged, readDeleted } from "../recommender/deleted.ts";
import type { Contents } from "../recommender/folder.ts";
import type { TaskName } from "../recommender/recommender.ts";
import { topics } from "../store/entries.ts";
import { withStore } from "../store/open.ts";
import type { Store } from "../store/store.ts";
import type { Settled } from "./options.ts";
import { type Described, storedSheet } from "./stored.ts";

interface Reading {
  readonly engine: Engine;
  readonly task: TaskName;
  readonly options: Settled;
  readonly reused?: Contents;
  readonly run: Run;
}

const SOUGHT: Readonly<Record<TaskName, { needed: Role[]; optional: Role[] }>> = {
  recommend: { needed: ["user", "item"], optional: ["time", "event", "rating", "weight", "session"] },
  rating: { needed: ["user", "item", "rating"], optional: ["time"] },
  click: { needed: [], optional: ["user", "item", "time", "event", "session", "label", "known", "id"] },
};

export async function takeIn(
  reading: Reading,
  given: readonly Sheet[],
): Promise<{ sheets: readonly Sheet[]; intake?: Intake }> {
  const { engine, task, options, reused } = reading;
  const listed = await Promise.all([options.out, options.reuse].map((folder) => (folder ? readDeleted(folder) : [])));
  if (options.store === undefined && listed.flat().length === 0) return { sheets: given };
  const earlier = reused && (reused.task === "click" ? reused.settings.rules : reused.settings).roles;
  const told = { ...(earlier && continuedRoles(earlier, given[0].names)), ...options.columns };
  const roles = await findRoles(engine, given, told, SOUGHT[task]);

  async function withLog(store?: Store) {
    const changes = (await store?.about(topics.changes, 0)) ?? [];
    const deleted = merged(
      ...listed,
      changes.flatMap((entry) => (entry.type === "deletion" ? [[entry.id, entry.time] as const] : [])),
    );
    const sheets = await withoutUsers(reading, given, roles, deleted);
    // Of the files as they were given, so that a deletion does not make them another export.
    const described = engine.cluster ? undefined : await describeFiles(reading, given, roles);
    const files = described && {
      until: Number.isNaN(described.files.until) ? null : described.files.until,
      mark: described.files.mark,
    };
    if (!store) return { sheets, intake: { deleted, files } };
    if (!described)
      throw new RecsmithError(
        "Only times can tell which of the store's events a labelled table has already. Name their column with --columns time=NAME.",
      );
    const { sheet, read } = await storedSheet(engine, store, given, { roles, ...described }, reading.run);
    return { sheets: sheet.rows > 0 ? [...sheets, sheet] : sheets, intake: { deleted, files, store: read } };
  }
  return options.store === undefined ? withLog() : withStore(options.store, withLog);
}

function readRoles(
  { engine, run }: Reading,
  sheets: readonly Sheet[],
  roles: FoundRoles,
  wanted: readonly Role[],
): Promise<Table> {
  const schema = Object.fromEntries(wanted.filter((role) => role in roles).map((role) => [role, ROLE_KINDS[role]]));
  return readColumns(engine, sheets, schema, roles, quiet(run));
}

/** Without their rows up to the deletion. */
async function withoutUsers(
  reading: Reading,
  sheets: readonly Sheet[],
  roles: FoundRoles,
  deleted: Deleted,
): Promise<readonly Sheet[]> {
  if (deleted.length === 0 || !roles.user) return sheets;
  const { engine, run } = reading;
  const schema: Schema = { id: "id", until: "time" };
  const users = await engine.load(schema, [
    batchOf(
      deleted.map(([id, until]) => ({ id, until })),
      schema,
    ),
  ]);
  const kept: Sheet[] = [];
  let dropped = 0;
  for (const sheet of sheets) {
    const rows = await readRoles(reading, [sheet], roles, ["user", "time"]);
    const theirs = await engine.store(`SELECT l.${ORDINAL} FROM ${rows.sql} AS l JOIN ${users.sql} AS r ON l.user = r.id
      ${roles.time ? "WHERE l.time IS NULL OR l.time <= r.until" : ""}`);
    dropped += (await fetchRows<{ rows: number }>(engine, `SELECT count(*) AS rows FROM ${theirs}`))[0].rows;
    const sql = `(SELECT * FROM ${sheet.table.sql} WHERE ${ORDINAL} NOT IN (SELECT ${ORDINAL} FROM ${theirs}))`;
    kept.push({ ...sheet, table: { schema: sheet.table.schema, sql } });
  }
  run.onNote(`Skipped ${counted(dropped, "row")} of the ${counted(deleted.length, "user")} whom a server has deleted.`);
  return kept;
}

/** Undefined for a labelled table with no times. */
async function describeFiles(
  reading: Reading,
  sheets: readonly Sheet[],
  roles: FoundRoles,
): Promise<Omit<Described, "roles"> | undefined> {
  const [{ engine, task, options, reused, run }, form] = [reading, new Form(roles)];
  if (task === "rating") {
    const { table } = await readRatings(engine, sheets, roles, quiet(run));
    return { files: filesOfHistories(await loadHistories(engine, table), ratingLabel) };
  }
  if (task === "recommend") {
    const earlier = reused?.task === "recommend" ? reused.settings : undefined;
    const { table, rules } = await withSoundUsers(
      engine,
      await readEvents(engine, sheets, options, quiet(run), earlier),
      { ...options, force: true },
      quiet(run),
    );
    const labelOf = labeller(roles, rules);
    return {
      files: filesOfHistories(await loadHistories(engine, table), (row) => labelOf(form.named(row))),
      usual: { event: topType(rules), rating: roles.event ? undefined : rules.minRating },
    };
  }
  const tail =
    roles.time && (await tailOf(engine, await readRoles(reading, sheets, roles, ["user", "item", "time"]), "time"));
  return tail ? { files: filesOfTail(tail, Number.NaN, (row) => form.named(row) as Row) } : undefined;
}
