// An ordered log of what came after training, also indexed by topic.

import { HOUR } from "../base/durations.ts";
import { RecsmithError } from "../base/errors.ts";
import { shortened } from "../base/words.ts";
import { type Entry, type Logged, STORE_VERSION } from "./entries.ts";

/** No user or session may have more than `most` events after the position. */
export interface Quota {
  readonly after: number;
  readonly most: number;
}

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
  append(entries: readonly Entry[], quota: Quota): Promise<Receipt>;
  /** The entries at the next `most` positions. */
  since(after: number, most: number): Promise<Page>;
  about(topic: string, after: number): Promise<Logged[]>;
  /** A position up to which every event's time, and that of its mark, is earlier than this. */
  before(time: number): Promise<number>;
  /** Keeps a record of features that were served, until RECORDS newer ones have come, or one of its users is deleted. */
  record(text: string, users: readonly string[]): Promise<void>;
  records(): Promise<string[]>;
  close(): Promise<void>;
}

export const RECORDS = 10_000;
export const PAGE_ENTRIES = 1000;

/** The store cannot be reached or written. Whether a write went through is not known. */
export class StoreDown extends RecsmithError {
  override name = "StoreDown";
}

export class OverQuota extends RecsmithError {
  override name = "OverQuota";

  constructor(owner: string, { most }: Quota) {
    super(
      `The ${shortened(owner, 80)} would have over ${most.toLocaleString("en-US")} events since the model's last. Nothing was stored. Send the batch without them.`,
    );
  }
}

/** A store notes the position at which its events first reached each hour, which is what `before` reads. */
export const hourOf = (time: number): number => Math.floor(time / HOUR);

export function latestHour(entries: readonly Entry[]): number | undefined {
  const reaches = entries.flatMap((entry) => (entry.type === "event" ? Math.max(entry.time, entry.mark[0]) : []));
  return reaches.length > 0 ? hourOf(Math.max(...reaches)) : undefined;
}

export function checkVersion(label: string, version: number): void {
  if (version <= STORE_VERSION) return;
  throw new RecsmithError(
    `The store at ${label} has format version ${version}, newer than the ${STORE_VERSION} that this recsmith reads. Upgrade recsmith.`,
  );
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
