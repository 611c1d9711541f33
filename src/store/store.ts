// An ordered log of what came after training, also indexed by topic.

import { RecsmithError } from "../base/errors.ts";
import {
  type Deletion,
  type Edit,
  type Entry,
  type Erasure,
  filingOf,
  isEvent,
  type Logged,
  STORE_VERSION,
  topics,
  upgraded,
} from "./entries.ts";
import type { KeyValues } from "./key-values.ts";

export interface Receipt {
  /** The others had ids that were stored before. */
  readonly stored: number;
  readonly position: number;
}

export interface Page {
  /** Tells this store from any other, and from itself after it was emptied. */
  readonly store: string;
  /** The last position that was looked at, and the last of all. */
  readonly until: number;
  readonly head: number;
  readonly entries: readonly Logged[];
}

export interface Store {
  /** What messages call it. It has no password. */
  readonly label: string;
  /** Stores all or none, and is done when they are on the disk. */
  append(entries: readonly (Entry | Erasure)[]): Promise<Receipt>;
  /** The entries at the next `most` positions. */
  since(after: number, most: number): Promise<Page>;
  /** One topic after another, each in order. */
  about(topics: string | readonly string[], after: number): Promise<Logged[]>;
  /** The position up to which events have expired. */
  expired(): Promise<number>;
  /** Removes the events up to a position, which is at most a page past that one, with their ids. Other entries stay. */
  expire(until: number): Promise<void>;
  readonly lists: KeyValues;

  /** Keeps a record of features that were served, until RECORDS newer ones have come, or one of its users is deleted. */
  record(text: string, users: readonly string[]): Promise<void>;
  records(): Promise<string[]>;
  /** Takes the bytes of what was deleted out of its files. That costs a pass over the store, if anything has been deleted since the last. */
  scrub(signal: AbortSignal): Promise<void>;
  close(): Promise<void>;
}

export const RECORDS = 10_000;
export const PAGE_ENTRIES = 1000;

/** The store cannot be reached or written. Whether a write went through is not known. */
export class StoreDown extends RecsmithError {
  override name = "StoreDown";
}

/** Every edit of an item, hiding and deletion after a position, in order. */
export async function readChanges(
  store: Store,
  after = 0,
): Promise<{ id: string; changes: Logged<Edit | Deletion>[] }> {
  const { store: id } = await store.since(0, 0);
  const changes = (await store.about(topics.changes, after)) as Logged<Edit | Deletion>[];
  return { id, changes: changes.map((entry) => upgraded(entry, id)) };
}

export function checkVersion(label: string, version: number): void {
  if (version <= STORE_VERSION) return;
  throw new RecsmithError(
    `The store at ${label} has format version ${version}, newer than the ${STORE_VERSION} that this recsmith reads. Upgrade recsmith.`,
  );
}

/** The events that `expire` is to remove, as they were filed. */
export async function expiring(store: Store, until: number) {
  const after = await store.expired();
  const { entries } = await store.since(after, Math.max(0, until - after));
  return entries.filter(isEvent).map((event) => {
    const { topics, id } = filingOf(event);
    return { position: event.position, topics, id };
  });
}

/** Every page from a position up to where the log ends now. */
export async function* pagesOf(store: Store, after: number): AsyncGenerator<Page> {
  const { head } = await store.since(after, 0);
  let position = after;
  do {
    const page = await store.since(position, PAGE_ENTRIES);
    yield page;
    if (page.until === page.head) return;
    position = page.until;
  } while (position < head);
}
