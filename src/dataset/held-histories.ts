// What is asked of all of a model's histories at once, though they may be too many for memory.

import { isFileArray, partOf } from "../base/file-array.ts";
import { range } from "../base/grouping.ts";
import { type HeldHistories, type Histories, historyOf, ofLength } from "./histories.ts";

/** They take 100 MB. */
const MOST_READ = 5_000_000;

/** The times of the first event and of the last. NaN if the log has none. */
export function timeSpanOf({ span, offsets, time }: HeldHistories): [first: number, last: number] {
  if (span) return [span[0], span[1]];
  const times = partOf<"float64">(time, 0);
  let first = times[0] ?? Number.NaN;
  let last = first;
  // Each user's events are in order of time.
  for (let user = 0; user + 1 < offsets.length; user++)
    if (offsets[user + 1] > offsets[user]) {
      first = Math.min(first, times[offsets[user]]);
      last = Math.max(last, times[offsets[user + 1] - 1]);
    }
  return [first, last];
}

/** Those that are in memory are all given. Of those in files, evenly spaced users with about `most` events. */
export function inMemory(held: HeldHistories, most = MOST_READ): Histories {
  if (!isFileArray(held.item)) return held as Histories;
  const stride = Math.max(1, held.item.length / most);
  const users = range(Math.ceil(held.users.length / stride)).map((turn) => turn * stride);
  const offsets = new Int32Array(users.length + 1);
  for (const [place, user] of users.entries())
    offsets[place + 1] = offsets[place] + held.offsets[user + 1] - held.offsets[user];
  const events = ofLength(offsets[users.length]);
  const names = Object.keys(events) as (keyof typeof events)[];
  for (const [place, user] of users.entries()) {
    const history = historyOf(held, user);
    for (const name of names) events[name].set(history[name], offsets[place]);
  }
  return { ...events, offsets, users: Array.from(users, (user) => held.users[user]), items: held.items };
}
