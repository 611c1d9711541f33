// What a store has of lists, as far as they have been processed.

import { under } from "../key-values.ts";
import type { Store } from "../store.ts";
import { keys, type LoggedList, timeOfId } from "./list.ts";
import type { ExperimentSums } from "./participants.ts";
import { type Tally, talliesKey } from "./tallies.ts";

/** From one time up to another. */
export interface Period {
  readonly from?: number;
  readonly to?: number;
}

const ALL = 2 ** 31 - 1;
const KEYS_A_READ = 1000;

const bounds = (prefix: string, { from = 0, to }: Period) => ({
  from: prefix + keys.at(from),
  to: prefix + (to === undefined ? "~" : keys.at(to)),
});

/** The latest first. `owner` is their key. */
export async function listsOf(store: Store, owner: string, period: Period = {}, most = ALL): Promise<LoggedList[]> {
  const rows = await store.lists.range({ ...bounds(keys.list(owner), period), most, isReversed: true });
  return rows.map(([, text]) => JSON.parse(text));
}

/** The latest so many that were credited with an event, oldest first. */
export async function creditedLists(store: Store, most: number): Promise<LoggedList[]> {
  const rows = await store.lists.range({ ...under(keys.credited(), most), isReversed: true });
  const wanted = rows.reverse().map(([key, owner]) => keys.list(JSON.parse(owner), key.slice(keys.credited().length)));
  const lists: LoggedList[] = [];
  for (let first = 0; first < wanted.length; first += KEYS_A_READ)
    for (const text of await store.lists.get(wanted.slice(first, first + KEYS_A_READ)))
      if (text) lists.push(JSON.parse(text));
  return lists;
}

/** Of each hour that the period touches. */
export async function talliesIn(store: Store, period: Period): Promise<{ time: number; tallies: Tally[] }[]> {
  const rows = await store.lists.range({
    ...bounds(keys.tallies(), period),
    from: talliesKey(period.from ?? 0),
    most: ALL,
  });
  return rows.map(([key, text]) => ({ time: timeOfId(key.slice(keys.tallies().length)), tallies: JSON.parse(text) }));
}

export async function experimentsIn(store: Store): Promise<[experiment: string, sums: ExperimentSums][]> {
  const rows = await store.lists.range(under(keys.experiment(), ALL));
  return rows.map(([key, text]) => [key.slice(keys.experiment().length), JSON.parse(text)]);
}
