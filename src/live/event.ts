// One event, from what was sent to what is stored. A stored event cannot be mended, so a doubtful one is refused.

import { UsageError } from "../base/errors.ts";
import { idField } from "../base/ids.ts";
import { parseOptions } from "../base/options.ts";
import { quoted } from "../base/words.ts";
import { asText } from "../data/attributes/cells.ts";
import { knownEventWeight } from "../data/event-types.ts";
import { namedTypes } from "../data/examples/rows.ts";
import { EVENT_ID } from "../data/form.ts";
import { topType } from "../data/labels.ts";
import { plausibleFor } from "../data/ratings.ts";
import { MISSING } from "../data/read/cells.ts";
import { plainName } from "../data/read/sheets.ts";
import { plainType, spelledAs } from "../data/read/spellings.ts";
import { textOf, Unreadable, withoutPadding } from "../data/read/value.ts";
import { isNested } from "../data/role-checks/ids.ts";
import { isTypeName } from "../data/role-checks/labels.ts";
import { ROLE_KINDS, type Role, usualNames } from "../data/roles.ts";
import type { Value } from "../expr/tree.ts";
import { Estimator } from "../recommender/rating/estimator.ts";
import type { Cells, EventEntry } from "../store/entries.ts";
import { LIMITS } from "./limits.ts";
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

const NEEDED: Readonly<Record<Served["task"], readonly Role[]>> = {
  recommend: ["item"],
  rating: ["user", "item", "rating"],
  click: [],
  features: [],
};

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
  if (served.form.reads(name)) return undefined;
  // A plan may read no user, and must still be able to delete theirs.
  if (!served.ranking && typeof value !== "object" && OWNERS.has(plainName(name))) return OWNERS.get(plainName(name));
  const isType = (text: string) =>
    knownEventWeight(text) !== undefined || typesOf(served).map(plainType).includes(plainType(text));
  return (
    MEANT.get(plainName(name)) ?? (typeof value === "string" && isTypeName(name) && isType(value) ? "event" : undefined)
  );
}

export const isRead = (served: Served, name: string, value: unknown): boolean =>
  served.form.reads(name) || served.form.taken.includes(meaningOf(served, name, value) as Role);

function typesOf({ ranking, predictor }: Served): readonly string[] {
  if (predictor && !(predictor instanceof Estimator)) return namedTypes(predictor.contents.settings.rules.labelling);
  return Object.keys(ranking?.lists.contents.settings.rules.events ?? {});
}

/** Times before this, in 1973, are what a zero or a date such as 20240331 comes to. */
const EARLIEST = 1e11;

export function eventOf({ served, seam }: LiveState, given: Cells, now: number): EventEntry {
  const { form, task } = served;
  const row: Record<string, unknown> = { ...form.named(given) };
  const meant: { [Name in Role]?: unknown } = {};
  for (const name of Object.keys(row)) {
    const role = meaningOf(served, name, row[name]);
    if (role) meant[role] ??= row[name];
  }
  let time: number | null = null;
  for (const role of form.taken) {
    const cell = readField(served, role, row[role] ?? meant[role]);
    if (cell === null && role === "event" && served.ranking && (role in row || role in meant))
      throw new UsageError('Its "event" is empty. Name its type, or leave the field out for the most valuable.');
    if (cell === null && NEEDED[task].includes(role)) throw new UsageError(`It has no ${quoted(role)}.`);
    if (role === "time") time = cell as number | null;
    if (role in row || cell !== null) row[role] = role === "time" || cell === null ? undefined : cell;
  }
  if (typeof row.event === "string") row.event = spelledAs(typesOf(served), row.event);
  if (served.ranking) completeForLists(served.ranking, row, meant);
  if (served.predictor instanceof Estimator) checkRating(served.predictor, row.rating as number);

  const iso = (moment: number) => new Date(moment).toISOString();
  if (time !== null && time > now + LIMITS.future)
    throw new UsageError(
      `Its time, ${iso(time)}, is over five minutes ahead of the server's, ${iso(now)}. Send UTC or an offset, or leave the time out.`,
    );
  if (
    time !== null &&
    time < EARLIEST &&
    !(served.rows.until < EARLIEST && Number.isFinite(served.rows.until)) &&
    served.form.roles.time
  )
    throw new UsageError(
      `Its time would be ${iso(time)}. Send ISO 8601, or Unix seconds or milliseconds, or leave the time out.`,
    );
  const when = time === null ? { time: now, stamped: true as const } : { time };
  const id = (form.taken.includes("id") ? row.id : undefined) ?? row[EVENT_ID] ?? undefined;
  const event: EventEntry = {
    type: "event",
    id: id === undefined ? id : readId(served, "id", id),
    ...when,
    mark: seam.mark,
    row,
  };
  served.feed?.check(event);
  const isAfterExport =
    event.stamped || Number.isNaN(served.rows.until) || event.time > Math.max(served.savedAt, served.rows.until);
  const twins = isAfterExport ? seam.twinsOf(event) : 0;
  return twins > 0 ? { ...event, twins } : event;
}

/** An event with no type is of the most valuable. What the model's log had no way to say must not pass for a like. */
function completeForLists({ lists }: Required<Served>["ranking"], row: Record<string, unknown>, meant: Cells): void {
  const { roles, rules } = lists.contents.settings;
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
      `The model reads no types, so ${quoted(row.event)} would count as a like. Train with them, or leave such events out.`,
    );
  for (const role of ["weight", "rating", "label"] as const) {
    if (role in roles || (meant[role] ?? "") === "") continue;
    if (Number(meant[role]) <= 0)
      throw new UsageError(
        `The model's log had no ${role} column, so ${quoted(`${asText(meant[role])}`)} would count as a like. Train with one, or leave such events out.`,
      );
  }
}

function checkRating({ contents }: Estimator, rating: number): void {
  const { low, high } = contents.settings.scale;
  const plausible = plausibleFor({ low, high });
  if (rating < plausible.low || rating > plausible.high)
    throw new UsageError(`Its rating is ${rating}, and the model's run from ${low} to ${high}.`);
}
