// From files to a table of labelled events.

import { z } from "zod";
import { RecsmithError } from "../base/errors.ts";
import { guestId } from "../base/ids.ts";
import { columnOption, option } from "../base/option-names.ts";
import type { Run } from "../base/run.ts";
import { counted, quoted } from "../base/words.ts";
import type { Engine, Table } from "../engine/engine.ts";
import { countWhere, fetchRows, filter, materialize, ordinal, select } from "../engine/query.ts";
import { and, atMost, coalesce, equal, greater, isNull, less, not, or, when } from "../expr/conditions.ts";
import { contains } from "../expr/lists.ts";
import { concat } from "../expr/text.ts";
import { type Condition, column, columnsOf, literal, retyped, type Schema } from "../expr/tree.ts";
import { withoutMarks } from "../io/cells.ts";
import { readColumns } from "../io/columns.ts";
import { describeReading, type InputFile, labelOf, rowCount } from "../io/input-files.ts";
import type { SqlOptions } from "../io/queries.ts";
import { sqlField } from "../io/queries.ts";
import { withOneSpelling } from "../io/spellings.ts";
import { knownEventWeight, PURCHASE } from "./event-types.ts";
import { UNSET_ITEM } from "./item-lists.ts";
import { inferLabelRules, type LabelRules, labelColumns } from "./labels.ts";
import { anonymousAmong } from "./role-names.ts";
import {
  describeRoles,
  type FoundRoles,
  findRoles,
  ROLE_KINDS,
  ROLES,
  type Role,
  type Roles,
  type Sought,
} from "./roles.ts";
import { countUsers, describeBots, describeUnique, isEachOwnUser } from "./user-checks.ts";

export const EVENT_SCHEMA = {
  user: "id",
  item: "id",
  time: "time",
  session: "id",
  eventWeight: "number",
  quantity: "number",
} as const;
export const eventColumns = columnsOf(EVENT_SCHEMA);
export type EventTable = Table<typeof EVENT_SCHEMA>;

export interface ReadOptions extends SqlOptions, Pick<LabelRules, "events" | "minRating"> {
  /** Each role's column, by name or by position from 1. Null turns a role off. Others are found by their usual names. */
  readonly columns?: Roles;
  /** Whether delimited text starts with column names. By default it is inferred. */
  readonly header?: boolean;
}

export const readFields = {
  columns: z.partialRecord(z.enum(ROLES), z.union([z.string(), z.int().min(1)]).nullish()).optional(),
  header: z.boolean().optional(),
  sql: sqlField,
  events: z.record(z.string(), z.number().min(-1e6).max(1e6)).optional(),
  minRating: z.number().optional(),
};

export const EVENT_ROLES: Sought = {
  needed: ["user", "item"],
  optional: ["time", "event", "rating", "weight", "session"],
};

export interface Events {
  /** Without a time or a session column, those are null. So is the user of a guest, who has only a session. */
  readonly table: EventTable;
  readonly label: string;
  readonly roles: FoundRoles;
  readonly rules: LabelRules;
  /** The rows from this ordinal on are a store's. */
  readonly firstStored?: number;
}

/** `earlier` is how the events of a model were read: the same columns and rules hold here, wherever they apply. */
export async function readEvents(
  engine: Engine,
  files: readonly InputFile[],
  options: ReadOptions,
  run: Run,
  earlier?: Pick<Events, "roles" | "rules">,
): Promise<Events> {
  const label = labelOf(files);
  const roles = await findRoles(
    engine,
    files,
    {
      ...(earlier && continuedRoles(earlier.roles, files[0].names)),
      ...options.columns,
    },
    EVENT_ROLES,
  );

  const used = ROLES.filter((role) => role in roles);
  run.onNote(describeReading(files));
  run.onNote(describeRoles(roles));

  const schema = Object.fromEntries(used.map((role) => [role, ROLE_KINDS[role]]));
  const read = await readColumns(engine, files, schema, roles, run);
  const spelt = roles.event
    ? await withOneSpelling(engine, read, "event", Object.keys({ ...earlier?.rules.events, ...options.events }), run)
    : read;
  const { table: named, sessionsAreUsers } = await withStandIns(
    engine,
    spelt,
    earlier ? Boolean(earlier.rules.sessionsAreUsers) : standsIn(roles),
    run,
  );
  const complete = await dropIncomplete(engine, named, requiredRoles(roles), run);
  const rules = {
    ...(await inferLabelRules(engine, complete, continuedRules(schema, options, earlier?.rules), run)),
    ...(sessionsAreUsers && { sessionsAreUsers }),
    ...(options.columns?.event === null && { ignoresTypes: true as const }),
  };
  const user = withoutMarks(eventColumns.user);
  const item = eventColumns.item;
  const session = "session" in schema ? withoutMarks(eventColumns.session) : literal(null, "id");
  const time = "time" in schema ? eventColumns.time : literal(null, "time");
  const table = await materialize(
    engine,
    select(engine, complete, { user, item, time, session, ...labelColumns(schema, rules) }),
  );

  const { positives, others, guests } = await countWhere(engine, table, {
    positives: greater(eventColumns.quantity, 0),
    others: atMost(eventColumns.quantity, 0),
    guests: isNull(eventColumns.user),
  });
  if (positives + others === 0)
    throw new RecsmithError(`Every row of ${label} lacks one of: ${requiredRoles(roles).join(", ")}.`);
  if (positives === 0)
    throw new RecsmithError(
      `No row of ${label} is positive. Check ${option("events")}, ${option("minRating")} and the weight column.`,
    );
  if (guests > 0)
    run.onNote(
      `Guests, with a session and no user, count only for "together" and "trending" unless they sign in: ${counted(guests, "row")}.`,
    );
  if ("weight" in roles)
    run.onNote(
      `Column ${quoted(`${roles.weight}`)} counts repeats, which add up with diminishing weight. A negative number cancels earlier ones.`,
    );
  if (others > 0)
    run.onNote(
      `Not positive: ${counted(others, "row")} (impressions, removals, refunds, negative quantities or low ratings).`,
    );
  return { table, label, roles, rules, firstStored: rowCount(files.filter(({ format }) => format !== "read")) };
}

/** An anonymous id is a visitor's, and not one visit's, so it always stands in. Otherwise the rows decide. */
export const standsIn = ({ session }: FoundRoles): true | undefined =>
  anonymousAmong([session ?? ""]).length > 0 || undefined;

/** Where most rows have a session and no user, leaving them as guests would waste most of the log. `chosen` is an earlier model's choice. */
export async function withStandIns(
  engine: Engine,
  table: Table,
  chosen: boolean | undefined,
  run: Run,
): Promise<{ table: Table; sessionsAreUsers: boolean }> {
  if (!("session" in table.schema) || chosen === false) return { table, sessionsAreUsers: false };
  const user = withoutMarks(eventColumns.user);
  const session = withoutMarks(eventColumns.session);
  const { guests, known } = await countWhere(engine, table, {
    guests: and(isNull(user), not(isNull(session))),
    known: not(isNull(user)),
  });
  if (!chosen && guests <= known) return { table, sessionsAreUsers: false };
  if (guests > 0)
    run.onNote(
      `Sessions stand in for the missing users of ${counted(guests, "row")}, as "${guestId("ID")}". To leave those rows out, use ${columnOption("session", null)}.`,
    );
  const either = coalesce(user, retyped(concat(guestId(""), session), "id"));
  return { table: select(engine, table, { ...columnsOf(table.schema), user: either }), sessionsAreUsers: true };
}

/** Refuses users who are only rows, and leaves bots out of the files. What a server has acknowledged always counts. */
export async function withSoundUsers(
  engine: Engine,
  events: Events,
  { force, keepBots }: { force?: boolean; keepBots?: boolean },
  run: Run,
): Promise<Events> {
  const isFiled = less(ordinal, events.firstStored ?? Number.MAX_SAFE_INTEGER);
  const userCounts = await countUsers(engine, filter(engine, events.table, isFiled));
  if (isEachOwnUser(userCounts) && !force)
    throw new RecsmithError(
      `${describeUnique(userCounts, `${events.roles.user}`)}, or go on with ${option("force", true)}.`,
    );
  if (userCounts.bots.length === 0 || keepBots) return events;
  run.onNote(`Left out what looks like a bot: ${describeBots(userCounts)}. Change with ${option("keepBots", true)}.`);
  const isBot = contains(
    literal(
      userCounts.bots.map(({ id }) => id),
      "id[]",
    ),
    eventColumns.user,
  );
  return { ...events, table: filter(engine, events.table, not(and(isBot, isFiled))) };
}

/** A role that the model did without stays off. One whose column has another name here is found afresh. */
export function continuedRoles(earlier: FoundRoles, names: readonly string[]): Roles {
  const roles = ROLES.map((role) => [role, role in earlier ? names.find((name) => name === earlier[role]) : null]);
  return Object.fromEntries(roles);
}

function continuedRules(schema: Schema, given: LabelRules, earlier: LabelRules = {}): LabelRules {
  return {
    events: "event" in schema ? { ...earlier.events, ...given.events } : given.events,
    minRating: given.minRating ?? ("rating" in schema ? earlier.minRating : undefined),
  };
}

/** Beside event types, only some rows have a rating. Without them, a row with no rating says nothing. */
function requiredRoles(roles: FoundRoles): Role[] {
  return (["user", "item", "time", "event" in roles ? "event" : "rating"] as const).filter((role) => role in roles);
}

function lacks(role: Role): Condition {
  const isMissing = isNull(withoutMarks(column(role, ROLE_KINDS[role])));
  return role === "item" ? or(isMissing, equal(eventColumns.item, UNSET_ITEM)) : isMissing;
}

/** An order may have its items in another field than a view has, and the count of skipped rows would not show that. */
async function noteLostPurchases(engine: Engine, table: Table, run: Run): Promise<void> {
  const typed = select(engine, table, { type: column("event", "text"), kept: when(not(lacks("item")), 1) });
  const lost = await fetchRows<{ type: string }>(
    engine,
    `SELECT type FROM ${typed.sql} WHERE type IS NOT NULL GROUP BY type HAVING count(kept) = 0 ORDER BY type`,
  );
  for (const { type } of lost.filter((one) => knownEventWeight(one.type) === PURCHASE))
    run.onNote(
      `No ${quoted(type)} row has an item in the item's column, so the model learns nothing from them. If their items are in another field, put both in one column with ${option("sql")}.`,
    );
}

export async function dropIncomplete(
  engine: Engine,
  table: Table,
  required: readonly Role[],
  run: Run,
): Promise<Table> {
  const reasons: Record<string, Condition> = {};
  let complete: Condition = literal(true, "boolean");
  for (const role of required) {
    const missing = role === "user" && "session" in table.schema ? and(lacks(role), lacks("session")) : lacks(role);
    reasons[role] = and(complete, missing);
    complete = and(complete, not(missing));
  }
  for (const [role, count] of Object.entries(await countWhere(engine, table, reasons))) {
    if (count > 0) run.onNote(`Skipped ${counted(count, "row")} with no ${role}.`);
    if (count > 0 && role === "item" && "event" in table.schema) await noteLostPurchases(engine, table, run);
  }
  return filter(engine, table, complete);
}
