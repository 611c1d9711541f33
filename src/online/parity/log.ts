// A store's log as one model sees it, read from its very start.

import { sessionOf } from "../../base/ids.ts";
import { checkpoint, type Run } from "../../base/run.ts";
import type { Changes } from "../../dataset/intake/changes.ts";
import { Deduplicator } from "../../dataset/intake/deduplicator.ts";
import type { Link } from "../../store/entries.ts";
import {
  type Deletion,
  type Edit,
  type EventEntry,
  isEvent,
  type Logged,
  ownerOf,
  upgraded,
} from "../../store/entries.ts";
import { firstLinks, isLink } from "../../store/links.ts";
import { pagesOf, type Store } from "../../store/store.ts";
import type { Identities } from "../owner.ts";
import { hasGuestUsers } from "../owner.ts";
import { inheritedBy, type Served } from "../served.ts";

export interface Log {
  /** The events that add to the model, and all other entries, each in the order of their positions. */
  readonly events: readonly Logged<EventEntry>[];
  readonly changes: readonly Logged<Edit | Deletion>[];
  /** The guests' events that are not among those. */
  readonly guests: readonly Logged<EventEntry>[];
  /** As they stood at a position. */
  identitiesAt(position: number): Identities;
  /** What the folder says of other stores. */
  readonly inherited: Changes;
  /** Whether a later deletion has taken away entries that a server at this position had. */
  hasLost(position: number): boolean;
}

export async function readLog(served: Served, store: Store, run: Run): Promise<Log> {
  const { store: id } = await store.since(0, 0);
  const deduplicator = new Deduplicator(served.rows, served.intake?.store, id);
  const events: Logged<EventEntry>[] = [];
  const guests: Logged<EventEntry>[] = [];
  const changes: Logged<Edit | Deletion>[] = [];
  const links: Logged<Link>[] = [];
  let last = 0;
  let firstGap = Number.POSITIVE_INFINITY;
  let lastDeletion = 0;
  for await (const { entries, until, head } of pagesOf(store, 0)) {
    await checkpoint(run, { stage: "Reading the store", done: until, total: head });
    for (const entry of entries) {
      const missing = Math.max(last, deduplicator.start) + 1;
      if (missing < entry.position) firstGap = Math.min(firstGap, missing);
      last = entry.position;
      if (entry.type === "deletion") lastDeletion = entry.position;
      if (isLink(entry)) links.push(entry);
      else if (!isEvent(entry)) changes.push(upgraded(entry, id));
      else if (deduplicator.admit(entry)) events.push(entry);
      else if (sessionOf(`${ownerOf(entry)}`) !== undefined || hasGuestUsers(served)) guests.push(entry);
    }
  }
  return {
    events,
    guests,
    changes,
    identitiesAt: (position) => ({
      links: firstLinks(links.filter((link) => link.position <= position)),
      start: deduplicator.start,
    }),
    // Its own deletions are taken at their positions.
    inherited: { ...inheritedBy(served, id), deleted: served.changes.deleted.filter(([salt]) => salt !== id) },
    hasLost: (position) => firstGap <= position && position < lastDeletion,
  };
}
