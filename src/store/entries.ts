// What a store holds, and under which topics it files each entry. Both are part of the stored format.

import { guestId, sessionOf } from "../base/ids.ts";
import { saltedHash } from "../base/salted.ts";

export const STORE_VERSION = 2;

export type Cells = Readonly<Record<string, unknown>>;

/** Tells one export from another: its last time, or 0 without times, and how many events it has. */
export type Watermark = readonly [until: number, events: number];

/** What a positive event is worth to a list. */
export interface Outcome {
  readonly kind: "click" | "purchase";
  readonly revenue?: number;
  /** The id of the list that it names. */
  readonly list?: string;
  /** There if its owner's lists are logged under another id. */
  readonly owner?: string;
}

export interface EventEntry {
  readonly type: "event";
  /** The sender's, by which a retry is known. */
  readonly id?: string;
  readonly time: number;
  /** There if the event came with no time, and got the server's. */
  readonly stamped?: true;
  /** That of the training files whose model was in service when it came. */
  readonly mark: Watermark;
  /** There if it happened after those files were exported, and they have so many rows like it. None of those is its copy in a later export either. */
  readonly twins?: number;
  readonly outcome?: Outcome;
  /** The user whom its owner had joined when it came. */
  readonly joined?: string;
  /** Every field that was sent, so that a later feature can be worked out from it. Roles go by their own names. */
  readonly row: Cells & { readonly [Role in "user" | "item" | "session" | "event"]?: string };
}

export interface Edit {
  readonly type: "item" | "user";
  readonly id: string;
  readonly hidden?: boolean;
  readonly attributes: Cells;
  /** What the model in service had in those columns. */
  readonly replaces: Cells;
  /** When that model's log ended, if it has times. */
  readonly asOf?: number;
}

/** The events of a guest or a user join those of a user. */
export interface Link {
  readonly type: "link";
  readonly from: string;
  readonly into: string;
  readonly time: number;
}

export interface Deletion {
  readonly type: "deletion";
  /** The user's id is kept only as its salted hash. */
  readonly salt: string;
  readonly hash: string;
  readonly time: number;
}

/** A deletion as it is asked for. */
export type Erasure = Deletion & { readonly user: string };

export const erasureOf = (user: string, time: number, salt: string): Erasure => ({
  type: "deletion",
  salt,
  hash: saltedHash(salt, user),
  time,
  user,
});

/** Version 1 kept a deleted user's id. `salt` is the store's own id. */
export function upgraded<Of extends Entry>(entry: Of, salt: string): Of {
  if (entry.type !== "deletion" || !("id" in entry)) return entry;
  const { id, ...rest } = entry;
  return { ...rest, salt, hash: saltedHash(salt, id as string) } as unknown as Of;
}

export type Entry = EventEntry | Edit | Link | Deletion;
/** Positions count from 1. A deletion leaves gaps, and no position is used again. */
export type Logged<Of extends Entry = Entry> = Of & { readonly position: number };

export const isEvent = (entry: Logged): entry is Logged<EventEntry> => entry.type === "event";

export const isGuests = ({ row }: EventEntry): boolean => row.user === undefined;

/** The user, or the guest. */
export const ownerOf = ({ row }: EventEntry): string | undefined => row.user ?? (row.session && guestId(row.session));

/** As JSON, any text is a valid key in any store. */
export const keyOf = (id: string): string => JSON.stringify(id);

export const topics = {
  userEvents: (user: string) => `user ${keyOf(user)}`,
  guestEvents: (session: string) => `guest ${keyOf(session)}`,
  userEdits: (user: string) => `attributes ${keyOf(user)}`,
  /** The links from an id, and those into one. */
  links: (from: string) => `links ${keyOf(from)}`,
  joins: (into: string) => `joins ${keyOf(into)}`,
  /** What every server keeps in memory: the edits of items, hidden users and deletions. */
  changes: "changes",
};

export const isEventTopic = (topic: string): boolean => topic.startsWith("user ") || topic.startsWith("guest ");

/** A guest's events may have been sent with their session, or with `session:ID` for a user. */
export function eventTopics(user: string): string[] {
  const session = sessionOf(user);
  return [topics.userEvents(user), ...(session === undefined ? [] : [topics.guestEvents(session)])];
}

export function topicsOf(entry: Entry): string[] {
  if (entry.type === "user")
    return [topics.userEdits(entry.id), ...(entry.hidden === undefined ? [] : [topics.changes])];
  if (entry.type === "link") return [topics.links(entry.from), topics.joins(entry.into)];
  if (entry.type !== "event") return [topics.changes];
  const { user, session } = entry.row;
  const own =
    user !== undefined ? [topics.userEvents(user)] : session !== undefined ? [topics.guestEvents(session)] : [];
  return entry.joined === undefined ? own : [...own, topics.userEvents(entry.joined)];
}

/** An entry as a store is told to file it. */
export interface Filing {
  readonly text: string;
  readonly topics: readonly string[];
  /** An entry whose id has been stored before is passed over. */
  readonly id?: string;

  /** First, the entries of these topics are removed, with their ids left only as hashes, and so are the records that have this key. */
  readonly erases?: { readonly topics: readonly string[]; readonly key: string };
}

export function filingOf(entry: Entry | Erasure): Filing {
  const own = topicsOf(entry);
  if (entry.type === "event") {
    const { type, id, ...rest } = entry;
    // Redis finds an event's id at the start of its text.
    return { text: JSON.stringify({ type, id, ...rest }), topics: own, id: id === undefined ? undefined : keyOf(id) };
  }
  if (!("user" in entry)) return { text: JSON.stringify(entry), topics: own };
  const { user, ...deletion } = entry;
  return {
    text: JSON.stringify(deletion),
    topics: own,
    erases: {
      topics: [...eventTopics(user), topics.userEdits(user), topics.links(user), topics.joins(user)],
      key: keyOf(user),
    },
  };
}

/** Of the entries with one id, only the first. */
export function filingsOf(entries: readonly (Entry | Erasure)[]): Filing[] {
  const ids = new Set<string>();
  return entries.map(filingOf).filter(({ id }) => id === undefined || (!ids.has(id) && ids.add(id)));
}

export function loggedOf(position: number, text: string): Logged {
  const entry = JSON.parse(text);
  entry.position = position;
  return entry;
}

/** An event that was sent with a list of items is stored as several, each with an id of its own. */
export const lineId = (id: string, line: number): string => `${id}\n${line}`;
/** For an event that was sent with no id, and got one so that it is stored only once. No export has it. */
export const assignedId = (id: string): string => `\n${id}`;
export const sentIdOf = ({ id }: EventEntry): string | undefined =>
  id?.startsWith("\n") ? undefined : id?.replace(/\n\d+$/, "");
