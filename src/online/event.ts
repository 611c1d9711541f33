// One event, from what was sent to what is stored. A stored event cannot be mended, so a doubtful one is refused.

import { RecsmithError, UsageError } from "../base/errors.ts";
import { idField } from "../base/ids.ts";
import { parseOptions } from "../base/options.ts";
import { quoted } from "../base/words.ts";
import { asText } from "../dataset/attributes/cells.ts";
import { EVENT_ID } from "../dataset/event-schema.ts";
import { knownEventWeight } from "../dataset/event-types.ts";
import { topType } from "../dataset/labels.ts";
import { isNested } from "../dataset/role-checks/ids.ts";
import { isTypeName } from "../dataset/role-checks/labels.ts";
import { usualNames } from "../dataset/role-names.ts";
import { ROLE_KINDS, type Role } from "../dataset/roles.ts";
import type { Value } from "../expr/tree.ts";
import { MISSING } from "../io/cells.ts";
import { plainName } from "../io/input-files.ts";
import { plainType, spelledAs } from "../io/spellings.ts";
import { textOf, Unreadable, withoutPadding } from "../io/value.ts";
import type { Cells, EventEntry } from "../store/entries.ts";
import { assignedId, lineId } from "../store/entries.ts";
import type { SentEvent } from "./exported-rows.ts";
import { LIMITS } from "./limits.ts";
import { OUTCOME_FIELDS, outcomeOf } from "./lists/outcome.ts";
import type { Served } from "./served.ts";
import type { LiveState } from "./state.ts";

/** A role's field as a file's cell would be read, or null if it is empty. */
function readField({ readers }: Served, role: Role, given: unknown): Value {
  const isId = ROLE_KINDS[role] === "id";
  const sent = isId && given !== null && given !== undefined ? parseOptions(idField, given, role) : given;
  const cell = readers[role](sent);
  if (cell instanceof Unreadable) throw cell.error(`Its ${quoted(role)}`);
  const isEmpty = withoutPadding(textOf(sent ?? "")) === "";
  if (!isEmpty && (typeof cell === "string" ? MISSING.test(cell) : cell === null && role === "time"))
    throw new UsageError(
      `Its ${quoted(role)}, ${quoted(textOf(sent))}, is how exports write a missing value, and is not ${isId ? "an id" : role === "time" ? "a time" : "a type"}.`,
    );
  if (isId && `${cell}`.length > LIMITS.idLength)
    throw new UsageError(`Its ${quoted(role)} has over ${LIMITS.idLength} characters.`);
  if (isId && cell !== null && isNested(`${cell}`))
    throw new UsageError(`Its ${quoted(role)} is a list or an object, not an id.`);
  // Read again, a small number of milliseconds would be taken for seconds.
  if (role === "known" && cell !== null) return new Date(cell as number).toISOString();
  return typeof cell === "boolean" ? Number(cell) : cell;
}

export function readId(served: Served, role: Role, given: unknown): string {
  const id = readField(served, role, given);
  if (id === null) throw new UsageError(`It has no ${quoted(role)}.`);
  return id as string;
}

/** The roles that change what an event means. Where one is not sent, a field with a usual name for it stands in. */
const MEANT = new Map(
  (["time", "event", "weight", "rating", "label"] as const).flatMap((role) =>
    usualNames(role).map((name) => [name, role]),
  ),
);

const OWNERS = new Map(
  (["user", "item", "session"] as const).flatMap((role) =>
    usualNames(role).flatMap((name) => (name.endsWith("id") ? [[name, role] as const] : [])),
  ),
);

/** As in a file, a field such as "type" is the event's type if its value is one. */
function meaningOf(served: Served, name: string, value: unknown): Role | undefined {
  if (served.eventSchema.reads(name)) return undefined;
  // A plan may read no user, and must still be able to delete theirs.
  if (!served.ranking && typeof value !== "object" && OWNERS.has(plainName(name))) return OWNERS.get(plainName(name));
  const isType = (text: string) =>
    knownEventWeight(text) !== undefined || (served.types ?? []).map(plainType).includes(plainType(text));
  return (
    MEANT.get(plainName(name)) ?? (typeof value === "string" && isTypeName(name) && isType(value) ? "event" : undefined)
  );
}

export const isRead = (served: Served, name: string, value: unknown): boolean =>
  (served.ranking && OUTCOME_FIELDS.includes(name)) ||
  served.eventSchema.reads(name) ||
  served.eventSchema.taken.includes(meaningOf(served, name, value) as Role);

/** Times before this, in 1973, are what a zero or a date such as 20240331 comes to. */
const EARLIEST = 1e11;

/** For a row that has no id or no time of its own. */
export interface Fallback {
  readonly id?: string;
  readonly time?: number;
}

export function eventOf(
  { served, deduplicator }: LiveState,
  { row: given, messageId, line }: SentEvent,
  now: number,
  fallback?: Fallback,
): EventEntry {
  const { eventSchema } = served;
  const row: Record<string, unknown> = { ...eventSchema.named(given) };
  const meant: { [Name in Role]?: unknown } = {};
  for (const name of Object.keys(row)) {
    const role = meaningOf(served, name, row[name]);
    if (role) meant[role] ??= row[name];
  }
  let time: number | null = null;
  for (const role of eventSchema.taken) {
    const cell = readField(served, role, row[role] ?? meant[role]);
    if (cell === null && role === "event" && served.ranking && (role in row || role in meant))
      throw new UsageError('Its "event" is empty. Name its type, or leave the field out for the most valuable.');
    if (cell === null && served.required?.includes(role)) throw new UsageError(`It has no ${quoted(role)}.`);
    if (role === "time") time = cell as number | null;
    if (role in row || cell !== null) row[role] = role === "time" || cell === null ? undefined : cell;
  }
  if (typeof row.event === "string") row.event = spelledAs(served.types ?? [], row.event);
  if (served.ranking) completeForLists(served.ranking, row, meant);
  served.check?.(row);

  time ??= fallback?.time ?? null;
  const iso = (moment: number) => new Date(moment).toISOString();
  if (time !== null && time > now + LIMITS.future)
    throw new UsageError(
      `Its time, ${iso(time)}, is over five minutes ahead of the server's, ${iso(now)}. Send UTC or an offset, or leave the time out.`,
    );
  if (
    time !== null &&
    time < EARLIEST &&
    !(served.rows.until < EARLIEST && Number.isFinite(served.rows.until)) &&
    served.eventSchema.roles.time
  )
    throw new UsageError(
      `Its time would be ${iso(time)}. Send ISO 8601, or Unix seconds or milliseconds, or leave the time out.`,
    );
  const id = (eventSchema.taken.includes("id") ? row.id : undefined) ?? messageId ?? row[EVENT_ID];
  const sentId = id === undefined ? fallback?.id && assignedId(fallback.id) : readId(served, "id", id);
  const event: { -readonly [Field in keyof EventEntry]: EventEntry[Field] } = {
    type: "event",
    id: sentId === undefined || line === undefined ? sentId : lineId(sentId, line),
    time: time ?? now,
    stamped: time === null || undefined,
    mark: deduplicator.mark,
    row,
    outcome: undefined,
  };
  event.outcome = outcomeOf(served, event, given);
  served.inputMapping?.check(event);
  const isAfterExport =
    event.stamped || Number.isNaN(served.rows.until) || event.time > Math.max(served.savedAt, served.rows.until);
  const twins = isAfterExport ? deduplicator.twinsOf(event) : 0;
  return twins > 0 ? { ...event, twins } : event;
}

/** An event with no type is of the most valuable. What the model's log had no way to say must not pass for a positive. */
function completeForLists({ pipeline }: Required<Served>["ranking"], row: Record<string, unknown>, meant: Cells): void {
  const { roles, rules } = pipeline.contents.settings;
  if (row.user === undefined && row.session === undefined)
    throw new UsageError('It has neither a "user" nor a "session".');
  const types = Object.keys(rules.events ?? {}).filter((type) => type !== topType(rules));
  const [stray] =
    row.event === undefined
      ? Object.entries(row).filter(([name, value]) => !(name in roles) && types.includes(value as string))
      : [];
  if (stray)
    throw new UsageError(
      `It has no "event", and its ${quoted(stray[0])} is ${quoted(`${stray[1]}`)}, which is a type. Send that as "event".`,
    );
  if (rules.events) row.event ??= topType(rules);
  // In a log of ratings alone, a rating is the most that anyone does, whatever the sender calls it.
  else if (roles.rating && row.rating !== undefined) row.event = undefined;
  if (rules.ignoresTypes && typeof row.event === "string" && (knownEventWeight(row.event) ?? 1) <= 0)
    throw new UsageError(
      `The model reads no types, so ${quoted(row.event)} would count as positive. Train with them, or leave such events out.`,
    );
  for (const role of ["weight", "rating", "label"] as const) {
    if (role in roles || (meant[role] ?? "") === "") continue;
    if (Number(meant[role]) <= 0)
      throw new UsageError(
        `The model's log had no ${role} column, so ${quoted(`${asText(meant[role])}`)} would count as positive. Train with one, or leave such events out.`,
      );
  }
}

/** Says which of a batch is at fault. */
export function eachOf<Result>(
  noun: string,
  given: readonly Cells[],
  read: (one: Cells, place: number) => Result,
): Result[] {
  return given.map((one, place) => {
    try {
      return read(one, place);
    } catch (error) {
      if (!(error instanceof RecsmithError)) throw error;
      throw new UsageError(`${noun} ${place + 1} of ${given.length}: ${error.message}`);
    }
  });
}
