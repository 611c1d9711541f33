// What a store holds, and under which topics it files each entry. Both are part of the stored format.

export const STORE_VERSION = 1;

export type Cells = Readonly<Record<string, unknown>>;

/** Tells one export from another: its last time, or 0 without times, and how many events it has. */
export type Mark = readonly [until: number, events: number];

export interface EventEntry {
  readonly type: "event";
  /** The sender's, by which a retry is known. */
  readonly id?: string;
  readonly time: number;
  /** There if the event came with no time, and got the server's. */
  readonly stamped?: true;
  /** That of the training files whose model was in service when it came. Those files cannot have it. */
  readonly mark: Mark;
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
}

export interface Deletion {
  readonly type: "deletion";
  /** The user's. */
  readonly id: string;
  readonly time: number;
}

export type Entry = EventEntry | Edit | Deletion;
/** Positions count from 1. A deletion leaves gaps, and no position is used again. */
export type Logged<Of extends Entry = Entry> = Of & { readonly position: number };

export const isEvent = (entry: Logged): entry is Logged<EventEntry> => entry.type === "event";

/** No model holds a guest's history, so a session has all its events, whatever training took in. */
export const isGuests = ({ row }: EventEntry): boolean => row.user === undefined;

/** As JSON, any text is a valid key in any store. */
export const keyOf = (id: string): string => JSON.stringify(id);

export const topics = {
  userEvents: (user: string) => `user ${keyOf(user)}`,
  guestEvents: (session: string) => `guest ${keyOf(session)}`,
  userEdits: (user: string) => `attributes ${keyOf(user)}`,
  /** What every server keeps in memory: the edits of items, hidden users and deletions. */
  changes: "changes",
};

export function topicsOf(entry: Entry): string[] {
  if (entry.type === "user")
    return [topics.userEdits(entry.id), ...(entry.hidden === undefined ? [] : [topics.changes])];
  if (entry.type !== "event") return [topics.changes];
  const { user, session } = entry.row;
  return user !== undefined ? [topics.userEvents(user)] : session !== undefined ? [topics.guestEvents(session)] : [];
}

/** An entry as a store is told to file it. */
export interface Filing {
  readonly text: string;
  readonly topics: readonly string[];
  /** An entry whose id has been stored before is passed over. */
  readonly id?: string;
  /** The user or session to whose quota it counts, by its first topic. */
  readonly owner?: string;
  /** First, the entries of these topics are removed, and the records that have this key. */
  readonly erases?: { readonly topics: readonly string[]; readonly key: string };
}

export function filingOf(entry: Entry): Filing {
  const [text, own] = [JSON.stringify(entry), topicsOf(entry)];
  if (entry.type === "event") {
    const { id } = entry;
    return { text, topics: own, id: id === undefined ? undefined : keyOf(id), owner: own[0] };
  }
  if (entry.type !== "deletion") return { text, topics: own };
  return {
    text,
    topics: own,
    erases: { topics: [topics.userEvents(entry.id), topics.userEdits(entry.id)], key: keyOf(entry.id) },
  };
}

export function loggedOf(position: number, text: string): Logged {
  const entry = JSON.parse(text);
  entry.position = position;
  return entry;
}
