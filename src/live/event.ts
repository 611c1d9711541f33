// One event, from what was sent to what is stored. A stored event cannot be mended, so a doubtful one is refused.

import { z } from "zod";
import { UsageError } from "../base/errors.ts";
import { mapValues } from "../base/grouping.ts";
import { idField } from "../base/ids.ts";
import { parseOptions } from "../base/options.ts";
import { quoted } from "../base/words.ts";
import { asText } from "../data/attributes/cells.ts";
import { knownEventWeight } from "../data/event-types.ts";
import { namedTypes } from "../data/examples/rows.ts";
import { topType } from "../data/labels.ts";
import { MISSING } from "../data/read/cells.ts";
import { HABITS } from "../data/read/habits/all.ts";
import { rowReader } from "../data/read/row.ts";
import { plainName } from "../data/read/sheets.ts";
import { spelledAs } from "../data/read/spellings.ts";
import { ROLE_KINDS, type Role, usualNames } from "../data/roles.ts";
import type { Value } from "../expr/tree.ts";
import { Estimator } from "../recommender/rating/estimator.ts";
import type { Cells, EventEntry } from "../store/entries.ts";
import { EVENT_ID, type Form } from "./form.ts";
import { LIMITS } from "./limits.ts";
import type { Served } from "./served.ts";
import type { LiveState } from "./state.ts";

const storedId = idField.pipe(
  z
    .string()
    .max(LIMITS.idLength)
    .refine((id) => !MISSING.test(id), "is how exports write a missing value, and so cannot be an id")
    .refine(
      (id) => !HABITS.some(({ kind, some, rewrite }) => kind === "id" && !rewrite && some.test(id)),
      "is a rounded number, a list or an object, which training would refuse as an id",
    ),
);

export function readId({ ranking, predictor }: Served, role: Role, given: unknown): string {
  const id = parseOptions(storedId, given, role);
  const known = ranking?.lists.world ?? (predictor instanceof Estimator ? predictor : undefined);
  const index = role === "user" ? known?.userIndex : role === "item" ? known?.itemIndex : undefined;
  if (index && /^\d+\.0+$/.test(id) && !index.has(id))
    throw new UsageError(
      `The ${role} ${quoted(id)} would not be ${quoted(id.split(".")[0])}, as it is in a file. Send it without its ".0".`,
    );
  return id;
}

/** From a field to what is stored of it, by the rules that read a file's cells. */
const READERS = mapValues(ROLE_KINDS, (kind, role) => {
  const read = rowReader({ [role]: kind }, { columns: {}, habits: { label: "signed" }, required: [] });
  return (given: unknown): Value => {
    const cell = read({ [role]: given })[role];
    if (kind === "time" && cell === null) throw new UsageError(`${quoted(`${given}`)} is not a time.`);
    // Read again, a small number of milliseconds would be taken for seconds.
    if (role === "known") return new Date(cell as number).toISOString();
    return typeof cell === "boolean" ? Number(cell) : cell;
  };
});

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

export function isRead(form: Form, name: string): boolean {
  return form.reads(name) || form.taken.includes(MEANT.get(plainName(name)) as Role);
}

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
    const role = form.reads(name) ? undefined : MEANT.get(plainName(name));
    if (role) meant[role] ??= row[name];
  }
  let time: number | null = null;
  for (const role of form.taken) {
    const sent = row[role] ?? meant[role] ?? "";
    const cell = sent === "" ? null : ROLE_KINDS[role] === "id" ? readId(served, role, sent) : READERS[role](sent);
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
  if (time !== null && time < EARLIEST && seam.until >= EARLIEST)
    throw new UsageError(
      `Its time would be ${iso(time)}. Send ISO 8601, or Unix seconds or milliseconds, or leave the time out.`,
    );
  // Files whose times run ahead of the clock must not swallow an event of this moment.
  const when = time === null ? { time: seam.until >= now ? seam.until + 1 : now, stamped: true as const } : { time };
  const id = (form.taken.includes("id") ? row.id : undefined) ?? row[EVENT_ID] ?? undefined;
  const event: EventEntry = {
    type: "event",
    id: id === undefined ? id : readId(served, "id", id),
    ...when,
    mark: seam.mark,
    row,
  };
  served.feed?.check(event);
  return event;
}

/** An event with no type is of the most valuable. What the model's log had no way to say must not pass for a like. */
function completeForLists({ lists }: Required<Served>["ranking"], row: Record<string, unknown>, meant: Cells): void {
  const { roles, rules } = lists.contents.settings;
  if (row.user === undefined && row.session === undefined)
    throw new UsageError('It has neither a "user" nor a "session".');
  if (rules.events) row.event ??= topType(rules);
  for (const role of ["event", "weight", "rating", "label"] as const) {
    if (role in roles || (meant[role] ?? "") === "") continue;
    if ((role === "event" ? (knownEventWeight(`${meant.event}`) ?? 1) : Number(meant[role])) <= 0)
      throw new UsageError(
        `The model's log had no ${role} column, so ${quoted(`${asText(meant[role])}`)} would count as a like. Train with one, or leave such events out.`,
      );
  }
}

/** Training may not have seen both ends of the scale, but one rating far beyond it would move every prediction. */
function checkRating({ contents }: Estimator, rating: number): void {
  const { low, high } = contents.settings.scale;
  const margin = Math.max(Math.abs(low), Math.abs(high));
  if (rating < low - margin || rating > high + margin)
    throw new UsageError(`Its rating is ${rating}, and the model's run from ${low} to ${high}.`);
}
