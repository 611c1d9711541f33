// Lists go when their owner is deleted, or when they have been kept long enough. The counts stay.

import type { Deletion, Logged } from "../entries.ts";
import { under } from "../key-values.ts";
import { keys, type LoggedList } from "./list.ts";
import type { Transaction } from "./transaction.ts";

const ROWS_A_STEP = 2000;

function removeList(transaction: Transaction, owner: string, id: string): void {
  for (const key of [keys.list(owner, id), keys.owner(id), keys.credited(id)]) transaction.set(key, undefined);
}

/** Removes what came before the deletion. False if that takes another step. */
export async function eraseLists(
  transaction: Transaction,
  { hash: owner, position }: Logged<Deletion>,
): Promise<boolean> {
  const participants = Object.keys(transaction.progress.experiments).map((one) => keys.participant(one, owner));
  const lists = await transaction.range<LoggedList>(under(keys.list(owner), ROWS_A_STEP));
  const earlier = lists.filter(([, list]) => list.position < position);
  await transaction.load(participants);
  transaction.erases ||= earlier.length > 0 || participants.some((key) => transaction.get(key));
  for (const [, { id }] of earlier) removeList(transaction, owner, id);
  for (const key of participants) transaction.set(key, undefined);
  transaction.set(keys.deletion(owner), position);
  return lists.length < ROWS_A_STEP || earlier.length === 0;
}

/** Removes some of the lists from before this time, and of the participants of experiments that ended by then. False if there are none. */
export async function expireLists(transaction: Transaction, before: number): Promise<boolean> {
  const { experiments } = transaction.progress;
  const old = await transaction.range<string>({
    from: keys.owner(),
    to: keys.owner(keys.at(before)),
    most: ROWS_A_STEP,
  });
  for (const [key, owner] of old) removeList(transaction, owner, key.slice(keys.owner().length));
  const ended = Object.keys(experiments).find((experiment) => experiments[experiment] < before);
  if (ended === undefined) return old.length > 0;
  const participants = await transaction.range(under(keys.participant(ended), ROWS_A_STEP));
  for (const [key] of participants) transaction.set(key, undefined);
  if (participants.length < ROWS_A_STEP) delete experiments[ended];
  return true;
}
