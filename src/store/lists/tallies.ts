// Counts by hour, shelf and variant. They name nobody, and so outlast the lists. An event counts in the hour of its list.

import { HOUR } from "../../base/durations.ts";
import type { Outcome } from "../entries.ts";
import { keys, type LoggedList } from "./list.ts";
import type { Transaction } from "./transaction.ts";

export interface Counts {
  lists: number;
  /** The lists that were credited with any event. */
  engaged: number;
  clicks: number;
  purchases: number;
  revenue: number;
}

export interface Tally extends Counts {
  readonly shelf: string;
  readonly variant: string;
}

export const noCounts = (): Counts => ({ lists: 0, engaged: 0, clicks: 0, purchases: 0, revenue: 0 });

/** A client may name shelves as it likes, so an hour keeps only so many tallies apart. */
const MOST_TALLIES = 200;
const OTHER_SHELVES = "(other)";

export const talliesKey = (time: number): string => keys.tallies(keys.at(time - (time % HOUR)));

/** Its hour must have been loaded. */
export function tallyOf(transaction: Transaction, { time, shelf, variant }: LoggedList): Tally {
  const key = talliesKey(time);
  const tallies = transaction.set(key, transaction.get<Tally[]>(key) ?? []);
  const find = (name: string) => tallies.find((tally) => tally.shelf === name && tally.variant === variant);
  const name = tallies.length < MOST_TALLIES || find(shelf) ? shelf : OTHER_SHELVES;
  return find(name) ?? tallies[tallies.push({ shelf: name, variant, ...noCounts() }) - 1];
}

/** With a sign of -1, takes it back. */
export function countCredit(tally: Tally, { kind, revenue = 0 }: Outcome, sign: 1 | -1): void {
  tally[kind === "click" ? "clicks" : "purchases"] += sign;
  tally.revenue += sign * revenue;
}
