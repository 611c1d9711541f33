// Removes the events that are older than the owner wants to keep, once no model needs them from the store: neither one in
// service, nor one that a rollback would put back. So no live state changes. A guest's own history, which a request reads from the store, does.

import { CURRENT, PREVIOUS, readModel } from "../artifact/folder.ts";
import { MINUTE } from "../base/durations.ts";
import { listFiles } from "../base/folder.ts";
import { isEvent } from "../store/entries.ts";
import { PAGE_ENTRIES, type Store } from "../store/store.ts";
import type { Contents } from "../tasks/task.ts";
import type { Follower } from "./follower.ts";

export interface FollowedFolder {
  readonly folder: string;
  readonly follower: Follower;
}

/** The position up to which every model of the folder has the log. */
async function trainedUntil({ folder, follower: { state } }: FollowedFolder): Promise<number> {
  const starts = [state.start];
  // After a rollback, the folder's own model may be older than the one in service.
  if ((await listFiles(folder)).includes(PREVIOUS.manifest))
    for (const slot of [CURRENT, PREVIOUS]) {
      const read = (await readModel<Contents>(folder, () => false, slot)).content.settings.intake?.store;
      starts.push(read?.id === state.store ? read.position : 0);
    }
  return Math.min(...starts);
}

/** In the order of the log, as far as the first event that is from `before` or later, or past `last`. */
async function expireEvents(store: Store, last: number, before: number, signal: AbortSignal): Promise<void> {
  for (let after = await store.expired(); after < last && !signal.aborted; ) {
    const page = await store.since(after, Math.min(PAGE_ENTRIES, last - after));
    const kept = page.entries.find((entry) => isEvent(entry) && entry.time >= before);
    const until = kept ? kept.position - 1 : page.until;
    if (until <= after) return;
    await store.expire(until);
    after = until;
  }
}

/** Gives the work to repeat. It does something once a minute, and when a new model is in service. `keep` is in milliseconds. */
export function retention(folders: readonly FollowedFolder[], keep: number, signal: AbortSignal): () => Promise<void> {
  const [{ follower }] = folders;
  let last = "";
  return async () => {
    const turn = [Math.floor(Date.now() / MINUTE), ...folders.map((own) => own.follower.state.served.id)].join();
    if (turn === last || follower.fault) return;
    last = turn;
    const trained = Math.min(...(await Promise.all(folders.map(trainedUntil))));
    await expireEvents(follower.store, trained, Date.now() - keep, signal);
  };
}
