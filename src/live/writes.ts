// From what is sent to what is stored. Everything is checked first, so a batch is taken whole or not at all.

import { z } from "zod";
import { RecsmithError, UsageError } from "../base/errors.ts";
import { mapValues } from "../base/grouping.ts";
import { idField } from "../base/ids.ts";
import { parseOptions } from "../base/options.ts";
import { counted, listed, quoted } from "../base/words.ts";
import { asText } from "../data/attributes/cells.ts";
import { knownEventWeight } from "../data/event-types.ts";
import { topType } from "../data/labels.ts";
import { MISSING } from "../data/read/cells.ts";
import { HABITS } from "../data/read/habits.ts";
import { rowReader } from "../data/read/row.ts";
import { ROLE_KINDS, type Role } from "../data/roles.ts";
import type { Value } from "../expr/tree.ts";
import type { Cells, Edit, Entry, EventEntry } from "../store/entries.ts";
import { editOf } from "./edits.ts";
import { LIMITS } from "./limits.ts";
import type { Served } from "./served.ts";
import type { LiveState } from "./state.ts";

export interface Batch {
  readonly entries: readonly Entry[];
  /** What the sender should know, such as the fields that the model has no use for. */
  readonly notes: readonly string[];
}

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

const NEEDED: Readonly<Record<Served["task"], readonly Role[]>> = {
  recommend: ["item"],
  rating: ["user", "item", "rating"],
  click: [],
  features: [],
};

const readId = (role: Role, given: unknown) => parseOptions(storedId, given, role);

/** From a field to what is stored of it, by the rules that read a file's cells. */
const READERS = mapValues(ROLE_KINDS, (kind, role): ((given: unknown) => Value) => {
  if (kind === "id") return (given) => readId(role as Role, given);
  const read = rowReader({ [role]: kind }, { columns: {}, habits: { label: "signed" }, required: [] });
  return (given) => {
    const cell = read({ [role]: given })[role];
    // Read again, a small number of milliseconds would be taken for seconds.
    if (role === "known" && cell !== null) return new Date(cell as number).toISOString();
    return typeof cell === "boolean" ? Number(cell) : cell;
  };
});

/** Says which of a batch is at fault. */
export function eachOf<Result>(noun: string, given: readonly Cells[], read: (one: Cells) => Result): Result[] {
  return given.map((one, place) => {
    try {
      return read(one);
    } catch (error) {
      if (!(error instanceof RecsmithError)) throw error;
      throw new UsageError(`${noun} ${place + 1} of ${given.length}: ${error.message}`);
    }
  });
}

function checkLength<Checked extends Entry>(entry: Checked): Checked {
  if (JSON.stringify(entry).length <= LIMITS.entryLength) return entry;
  throw new UsageError(`It has over ${counted(LIMITS.entryLength, "character")}.`);
}

export function eventBatch(state: LiveState, events: readonly Cells[], now: number): Batch {
  const { form, ranking, files } = state.served;
  const entries = eachOf("Event", events, (given) => checkLength(eventOf(state, given, now)));
  const unread = new Set(events.flatMap(Object.keys).filter((name) => !form.reads(name)));
  const known = ranking?.lists.contents.settings.rules.events;
  const types = new Set(
    entries.flatMap(({ row }) => (known && !Object.hasOwn(known, `${row.event}`) ? `${row.event}` : [])),
  );
  const { itemIndex } = state.ranking?.lists.world ?? {};
  const strays = new Set(entries.flatMap(({ row }) => (itemIndex?.has(`${row.item}`) === false ? `${row.item}` : [])));
  const early = files.isWhole ? 0 : entries.filter(({ time }) => time < state.seam.until).length;
  return {
    entries,
    notes: [
      ...naming("Stored, but not read by this model", unread),
      ...naming("Types that training did not have, weighed by their names", types),
      ...naming("Items that count for nothing until they are added or trained on", strays),
      ...(early > 0
        ? [
            `Stored, but not counted, since the training files own the time before ${new Date(state.seam.until).toISOString()}: ${counted(early, "event")}.`,
          ]
        : []),
    ],
  };
}

const naming = (what: string, names: ReadonlySet<string>): string[] =>
  names.size > 0 ? [`${what}: ${listed([...names].map(quoted))}.`] : [];

function eventOf({ served, seam }: LiveState, given: Cells, now: number): EventEntry {
  const { form, task } = served;
  const row: Record<string, unknown> = { ...form.named(given) };
  let time: number | null = null;
  for (const role of form.taken) {
    const cell = (row[role] ?? "") === "" ? null : READERS[role](row[role]);
    if (cell === null && NEEDED[task].includes(role)) throw new UsageError(`It has no ${quoted(role)}.`);
    if (role === "time") time = cell as number | null;
    if (role in row) row[role] = role === "time" || cell === null ? undefined : cell;
  }
  if (task === "recommend") completeForLists(served, row);

  if (time !== null && time > now + LIMITS.future)
    throw new UsageError(
      `Its time, ${new Date(time).toISOString()}, is over five minutes ahead of the server's, ${new Date(now).toISOString()}. Send UTC or an offset, or leave the time out.`,
    );
  // Files whose times run ahead of the clock must not swallow an event of this moment.
  const when = time === null ? { time: seam.until >= now ? seam.until + 1 : now, stamped: true as const } : { time };
  const event: EventEntry = { type: "event", ...when, mark: seam.mark, row };
  served.feed?.check(event);
  return event;
}

/** An event with no type is of the most valuable. What the model's log had no way to say must not pass for a like. */
function completeForLists({ ranking, form }: Served, row: Record<string, unknown>): void {
  const { rules } = (ranking as Required<Served>["ranking"]).lists.contents.settings;
  if (row.user === undefined && row.session === undefined)
    throw new UsageError('It has neither a "user" nor a "session".');
  if (rules.events) row.event ??= topType(rules);
  const type = asText(row.event);
  if (!rules.events && type !== null && (knownEventWeight(type) ?? 1) <= 0)
    throw new UsageError(
      `The model's log had no event types, so this ${quoted(type)} would count as a like. Train with a column of types.`,
    );
  if (!form.roles.weight && Number(row.weight ?? row.quantity ?? 1) <= 0)
    throw new UsageError(
      "The model's log had no quantities, so this event would count as a like. Train with a column of them.",
    );
}

/** Each is a row of the catalogue or the table of users, with only the cells that change, and perhaps `hidden`. */
export function editBatch({ served }: LiveState, type: Edit["type"], rows: readonly Cells[]): Batch {
  const { world } = served.ranking?.lists ?? {};
  if (!world && type === "item")
    throw new RecsmithError(
      "Only a model that makes lists has items to edit. Any other joins its tables when it is trained.",
    );
  const side = type === "item" ? world?.catalogue : world?.people;
  const entries = eachOf(type === "item" ? "Item" : "User", rows, (given) => {
    const key = Object.keys(given).find((name) => name !== type && type in served.form.named({ [name]: null })) ?? type;
    const { [key]: id, hidden, ...attributes } = given;
    const edit = {
      type,
      id: readId(type, id),
      hidden: parseOptions(z.boolean().optional(), hidden, "hidden"),
      attributes,
    };
    return checkLength(editOf(side, edit));
  });
  const unread = new Set(
    entries.flatMap(({ attributes }) => Object.keys(attributes)).filter((name) => !side?.has(name)),
  );
  return { entries, notes: naming("Stored, but not read by this model", unread) };
}

/** Its time is no earlier than any event that may be the user's, whatever clock stamped that. */
export function deletionBatch({ seam, latest }: LiveState, user: string, now: number): Batch {
  return {
    entries: [
      {
        type: "deletion",
        id: parseOptions(z.string().max(LIMITS.idLength), user, "user"),
        time: Math.max(now, latest, seam.until || 0),
      },
    ],
    notes: [],
  };
}
