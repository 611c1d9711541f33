// From what is sent to what is stored. Everything is checked first, so a batch is taken whole or not at all.

import { z } from "zod";
import { RecsmithError, UsageError } from "../base/errors.ts";
import { parseOptions } from "../base/options.ts";
import { counted, listed, quoted } from "../base/words.ts";
import type { Cells, Edit, Entry } from "../store/entries.ts";
import { editOf } from "./edits.ts";
import { eventOf, isRead, readId } from "./event.ts";
import { LIMITS } from "./limits.ts";
import type { LiveState } from "./state.ts";

export interface Batch {
  readonly entries: readonly Entry[];
  /** What the sender should know, such as the fields that the model has no use for. */
  readonly notes: readonly string[];
}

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
  const all = eachOf("Event", events, (given) => checkLength(eventOf(state, given, now)));
  // A queue that is sent again must not bring a deleted user's past back.
  const entries = all.filter(
    ({ row, time, stamped }) => stamped || row.user === undefined || time > state.people.deletedUntil(row.user),
  );
  const unread = new Set(events.flatMap(Object.keys).filter((name) => !isRead(form, name)));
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
      ...(entries.length < all.length
        ? [
            `Not stored, as they are from before their user was deleted: ${counted(all.length - entries.length, "event")}.`,
          ]
        : []),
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
      id: readId(served, type, id),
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
export function deletionBatch({ served, seam, latest }: LiveState, user: string, now: number): Batch {
  const entries = [
    { type: "deletion", id: readId(served, "user", user), time: Math.max(now, latest, seam.until || 0) } as const,
  ];
  const unnamed =
    'Only the events that were sent with this "user" are deleted: no input of the plan has a usual name for a user, so its histories are not masked.';
  return { entries, notes: served.form.roles.user ? [] : [unnamed] };
}
