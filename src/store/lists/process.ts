// Brings a store's lists and counts up to date with its queue and its log. Servers do that between requests, and whoever reads
// the counts does it first.

import { setImmediate } from "node:timers/promises";
import { PAGE_ENTRIES, type Store } from "../store.ts";
import { attribute, isEarning } from "./attribution.ts";
import { fileLists } from "./filing.ts";
import { eraseLists, expireLists } from "./removal.ts";
import { Transaction } from "./transaction.ts";

/** Goes as far as the log does at the call. Lists from before `keptFrom` are removed, a step's worth at each call. A signal leaves the rest to the next call. */
export async function processLists(store: Store, keptFrom = 0, signal?: AbortSignal): Promise<void> {
  const { store: id, head } = await store.since(0, 0);
  // Lists come first, since an event that is gone through without its list has to be gone through again.
  while (await step(store, (transaction) => fileLists(transaction, store, id)));
  while (!signal?.aborted && (await step(store, (transaction) => followLog(transaction, store, id, head))));
  await step(store, (transaction) => expireLists(transaction, keptFrom));
}

/** False if there was nothing to do. */
async function step(store: Store, work: (transaction: Transaction) => Promise<boolean>): Promise<boolean> {
  const transaction = await Transaction.begin(store.lists);
  if (!transaction || !(await work(transaction))) return false;
  await transaction.commit();
  await setImmediate();
  return true;
}

async function followLog(transaction: Transaction, store: Store, id: string, head: number): Promise<boolean> {
  const { progress } = transaction;
  if (progress.isRetryDue) {
    const positions = progress.waiting.sort((a, b) => a - b);
    const pages = await Promise.all(positions.map((position) => store.since(position - 1, 1)));
    progress.waiting = [];
    progress.isRetryDue = false;
    await attribute(
      transaction,
      store,
      id,
      pages.flatMap(({ entries }) => entries.filter(isEarning)),
    );
    return true;
  }
  if (progress.position >= head) return false;
  const { entries, until } = await store.since(progress.position, PAGE_ENTRIES);
  if (until <= progress.position) return false;
  // A deletion has steps of its own, so that it never meets a list that the same step has changed.
  const [first] = entries;
  if (first?.type === "deletion") {
    if (await eraseLists(transaction, first)) progress.position = first.position;
    return true;
  }
  progress.position = (entries.find(({ type }) => type === "deletion")?.position ?? until + 1) - 1;
  await attribute(
    transaction,
    store,
    id,
    entries.filter(isEarning).filter(({ position }) => position <= progress.position),
  );
  return true;
}
