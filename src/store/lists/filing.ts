// From the batches that servers have queued to each owner's lists, and to the counts.

import { guestId } from "../../base/ids.ts";
import { under } from "../key-values.ts";
import type { Store } from "../store.ts";
import { PAGE_ENTRIES } from "../store.ts";
import { isEarning, personOf } from "./attribution.ts";
import { ANONYMOUS, keys, type LoggedList, ownerKey } from "./list.ts";
import { enrol } from "./participants.ts";
import { talliesKey, tallyOf } from "./tallies.ts";
import type { Transaction } from "./transaction.ts";

const BATCHES_A_STEP = 4;
/** A late list looks back over so many entries of the log. */
const MOST_OVERTAKING = 100_000;

/** False if none was queued. */
export async function fileLists(transaction: Transaction, store: Store, storeId: string): Promise<boolean> {
  const { progress } = transaction;
  const batches = await transaction.range<LoggedList[]>(under(keys.queued(), BATCHES_A_STEP));
  const lists = batches.flatMap(([, batch]) => batch);
  await transaction.load(
    lists.flatMap(({ id, time, experiment, owner }) => [
      keys.owner(id),
      keys.deletion(owner),
      talliesKey(time),
      ...(experiment ? [keys.experiment(experiment), keys.participant(experiment, owner)] : []),
    ]),
  );
  for (const [key] of batches) transaction.set(key, undefined);
  const late: LoggedList[] = [];
  for (const list of lists) {
    const { owner } = list;
    // A write that seemed to fail is made again.
    if (transaction.get(keys.owner(list.id))) continue;
    transaction.set(keys.owner(list.id), owner);
    tallyOf(transaction, list).lists++;
    if (list.position < (transaction.get<number>(keys.deletion(owner)) ?? 0)) {
      transaction.set(keys.owner(list.id), ANONYMOUS);
      transaction.erases = true;
      continue;
    }
    transaction.set(keys.list(owner, list.id), list);
    progress.window = Math.max(progress.window, list.until - list.time);
    progress.until = Math.max(progress.until, list.until);
    if (owner === ANONYMOUS) continue;
    if (list.experiment) enrol(transaction, list.experiment, list);
    if (list.position < progress.position) late.push(list);
  }
  progress.waiting = [
    ...new Set([...progress.waiting, ...(await overtaking(store, storeId, late, progress.position))]),
  ];
  progress.isRetryDue ||= lists.length > 0 && progress.waiting.length > 0;
  return batches.length > 0;
}

/** The positions of the events that came after these lists, for the same people, and that have been gone through without them. */
async function overtaking(
  store: Store,
  storeId: string,
  lists: readonly LoggedList[],
  until: number,
): Promise<number[]> {
  const owners = new Set(lists.map(({ owner }) => owner));
  const earliest = lists.reduce((sofar, { position }) => Math.min(sofar, position), until);
  const positions: number[] = [];
  for (let after = Math.max(earliest, until - MOST_OVERTAKING); after < until; after += PAGE_ENTRIES) {
    const { entries } = await store.since(after, Math.min(PAGE_ENTRIES, until - after));
    for (const event of entries.filter(isEarning)) {
      const ids = [...personOf(event), ...(event.row.session === undefined ? [] : [guestId(event.row.session)])];
      if (ids.some((id) => owners.has(ownerKey(storeId, id)))) positions.push(event.position);
    }
  }
  return positions;
}
