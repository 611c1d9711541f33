// From what is sent to what is stored. Everything is checked first, so a batch is taken whole or not at all.

import { randomUUID } from "node:crypto";
import { z } from "zod";
import { RecsmithError, UsageError } from "../base/errors.ts";
import { guestId, sessionOf } from "../base/ids.ts";
import { parseOptions } from "../base/options.ts";
import { counted, listed, quoted } from "../base/words.ts";
import { AHEAD } from "../dataset/cleaning.ts";
import { isNestedValue } from "../io/flat-row.ts";
import { editOf, tableOf } from "../pipeline/edits.ts";
import type { Link } from "../store/entries.ts";
import { type Cells, type Edit, type Entry, type Erasure, erasureOf, ownerOf } from "../store/entries.ts";
import { readJoined, readLinksFrom, rootOf } from "../store/links.ts";
import type { Store } from "../store/store.ts";
import { eachOf, eventOf, type Fallback, isRead, readId } from "./event.ts";
import { eventsIn } from "./exported-rows.ts";
import { trainedUserOf, withLinks } from "./identity.ts";
import { LIMITS } from "./limits.ts";
import { unusableIn } from "./lists/outcome.ts";
import { idsOf } from "./owner.ts";
import { rankingOf } from "./reads.ts";
import type { LiveState } from "./state.ts";

export interface WriteBatch {
  readonly entries: readonly (Entry | Erasure)[];
  /** How many of them the sender did not ask for. */
  readonly implied?: number;
  /** Stored after them, unless all were stored before: a retry must not bring a deleted user's id back. */
  readonly links?: readonly Link[];
  /** What the sender should know, such as the fields that the model has no use for. */
  readonly notes: readonly string[];
}

function checkLength<Checked extends Entry>(entry: Checked): Checked {
  if (JSON.stringify(entry).length <= LIMITS.entryLength) return entry;
  throw new UsageError(`It has over ${counted(LIMITS.entryLength, "character")}.`);
}

export async function eventBatch(
  state: LiveState,
  store: Store,
  sent: readonly Cells[],
  now: number,
  fallbacks: readonly Fallback[] = [],
): Promise<WriteBatch> {
  const { served, masks } = state;
  const { ranking } = served;
  const read = eachOf("Event", sent, (given, place) =>
    eventsIn(served, given).map((event) => ({
      given: event.row,
      entry: checkLength(eventOf(state, event, now, fallbacks[place])),
    })),
  );
  const skipped = read.filter(({ length }) => length === 0).length;
  const events = read.flat().map(({ given }) => given);
  const all = read.flat().map(({ entry }) => entry);
  // A queue that is sent again must not bring a deleted user's past back.
  const entries = all.filter((event) => event.stamped || event.time > masks.deletedUntil(ownerOf(event) ?? ""));
  const unread = new Set(
    events.flatMap((event) =>
      Object.keys(event).filter(
        (name) => !isRead(served, name, event[name]) && !name.includes(".") && !isNestedValue(event[name]),
      ),
    ),
  );
  const known = ranking && (ranking.pipeline.contents.settings.rules.events ?? {});
  const types = new Set(
    entries.flatMap(({ row }) =>
      known && row.event !== undefined && !Object.hasOwn(known, `${row.event}`) ? `${row.event}` : [],
    ),
  );
  const { itemIndex } = state.ranking?.pipeline.dataset ?? {};
  const unknownItems = new Set(
    entries.flatMap(({ row }) => (itemIndex?.has(`${row.item}`) === false ? `${row.item}` : [])),
  );

  const { events: linked, links } = ranking ? await withLinks(state, store, entries) : { events: entries, links: [] };
  return {
    entries: linked,
    links,
    notes: [
      ...naming(
        "Not counted for any list, as no logged answer's id, or no purchase's amount from 0 up",
        new Set(ranking ? events.flatMap((given, place) => unusableIn(given, all[place].outcome)) : []),
      ),
      ...(entries.length < all.length
        ? [
            `Not stored, as they are from before their user was deleted: ${counted(all.length - entries.length, "event")}.`,
          ]
        : []),
      ...(skipped > 0 ? [`Skipped ${counted(skipped, "row")} with no item.`] : []),
      ...naming("Stored, but not read by this model", unread),
      ...naming("Types that training did not have, weighed by their names", types),
      ...naming(
        state.ranking?.admitsItems
          ? "New items, which can now be recommended"
          : "Items that count for nothing until they are added or trained on",
        unknownItems,
      ),
    ],
  };
}

const naming = (what: string, names: ReadonlySet<string>): string[] =>
  names.size > 0 ? [`${what}: ${listed([...names].map(quoted))}.`] : [];

/** Each is a row of the catalogue or the table of users, with only the cells that change, and perhaps `hidden`. */
export function editBatch({ served }: LiveState, type: Edit["type"], rows: readonly Cells[]): WriteBatch {
  const { dataset } = served.ranking?.pipeline ?? {};
  if (!dataset && type === "item")
    throw new RecsmithError(
      "Only a model that makes lists has items to edit. Any other joins its tables when it is trained.",
    );
  const table = tableOf(dataset, type);
  const entries = eachOf(type === "item" ? "Item" : "User", rows, (given) => {
    const key =
      Object.keys(given).find((name) => name !== type && type in served.eventSchema.named({ [name]: null })) ?? type;
    const { [key]: id, hidden, ...attributes } = given;
    const edit = {
      type,
      id: readId(served, type, id),
      hidden: parseOptions(z.boolean().optional(), hidden, "hidden"),
      attributes,
    };
    return checkLength(editOf(dataset, edit));
  });
  const unread = new Set(
    entries.flatMap(({ attributes }) => Object.keys(attributes)).filter((name) => !table?.has(name)),
  );
  return { entries, notes: naming("Stored, but not read by this model", unread) };
}

/** Of the user, and of all the ids that have joined them. Its time is no earlier than any event that may be the user's, whatever clock stamped that. */
export async function deletionBatch(
  { served, store: salt, latest }: LiveState,
  store: Store,
  user: string,
  now: number,
): Promise<WriteBatch> {
  const time = Math.max(now, latest, Math.min(served.rows.until || 0, now + AHEAD));
  const own = idsOf(served, readId(served, "user", user));
  const joined = await readJoined(store, own);
  const entries = [...own, ...joined].map((id) => erasureOf(id, time, salt || randomUUID()));
  const unnamed =
    'Only the events that were sent with this "user" are deleted: no input of the plan has a usual name for a user, so its histories are not masked.';
  return {
    entries,
    implied: joined.length,
    notes: served.eventSchema.roles.user || (served.eventSchema.roles.session && sessionOf(user)) ? [] : [unnamed],
  };
}

export async function mergeBatch(
  state: LiveState,
  store: Store,
  given: Record<"from" | "into", string>,
  now: number,
): Promise<WriteBatch> {
  rankingOf(state);
  const [from, named] = [given.from, given.into].map((id) => readId(state.served, "user", id));
  if (sessionOf(named) !== undefined) throw new UsageError(`${quoted(named)} is a guest. Merge into a user.`);
  const links = await readLinksFrom(store, [from, named]);
  const into = rootOf(links, named);
  if (rootOf(links, from) === into)
    return { entries: [], notes: [`${quoted(from)} and ${quoted(named)} are one already.`] };
  const first = links.has(from) ? undefined : trainedUserOf(state, from);
  const isTaken =
    links.has(from) || (first !== undefined && rootOf(await readLinksFrom(store, [first]), first) !== into);
  if (isTaken)
    return { entries: [], notes: [`Not merged: ${quoted(from)} has joined another user, who was seen with it first.`] };
  const ids = idsOf(state.served, from);
  const isUser = ids.every((id) => sessionOf(id) === undefined);
  return {
    entries: ids.map((id) => ({ type: "link", from: id, into, time: now })),
    implied: ids.length - 1,
    notes: isUser ? [`${quoted(from)} was taken for a user. A guest is ${quoted(guestId("ID"))}.`] : [],
  };
}
