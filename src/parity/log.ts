// A store's log as one model sees it, read from its very start.

import { checkpoint, type Run } from "../base/run.ts";
import { Seam } from "../live/seam.ts";
import type { Served } from "../live/served.ts";
import { type Deletion, type Edit, type EventEntry, isEvent, isGuests, type Logged } from "../store/entries.ts";
import { pagesOf, type Store } from "../store/store.ts";

export interface Log {
  /** The events that add to the model, and all other entries, each in the order of their positions. */
  readonly events: readonly Logged<EventEntry>[];
  readonly changes: readonly Logged<Edit | Deletion>[];
  /** The guests' events that are not among those. */
  readonly guests: readonly Logged<EventEntry>[];
  /** Where the training files end. */
  readonly until: number;
  /** Whether a later deletion has taken away entries that a server at this position had. */
  hasLost(position: number): boolean;
}

export async function readLog({ files, intake }: Served, store: Store, run: Run): Promise<Log> {
  const seam = new Seam(files, intake, (await store.since(0, 0)).store);
  const start = await seam.start(store);
  const [events, guests]: Logged<EventEntry>[][] = [[], []];
  const changes: Logged<Edit | Deletion>[] = [];
  let [last, firstGap, lastDeletion] = [0, Number.POSITIVE_INFINITY, 0];
  for await (const { entries, until, head } of pagesOf(store, 0)) {
    await checkpoint(run, { stage: "Reading the store", done: until, total: head });
    for (const entry of entries) {
      const missing = Math.max(last, start) + 1;
      if (missing < entry.position) firstGap = Math.min(firstGap, missing);
      last = entry.position;
      if (entry.type === "deletion") lastDeletion = entry.position;
      if (!isEvent(entry)) changes.push(entry);
      else if (seam.admit(entry)) events.push(entry);
      else if (isGuests(entry)) guests.push(entry);
    }
  }
  return {
    events,
    guests,
    changes,
    until: seam.until,
    hasLost: (position) => firstGap <= position && position < lastDeletion,
  };
}
