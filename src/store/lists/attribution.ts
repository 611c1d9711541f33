// Which list has earned an event: the one that it names, or else the latest that showed its item to the same person, if that
// list's window was still open. Going through an event again changes nothing, unless a better list has come meanwhile.

import { MINUTE } from "../../base/durations.ts";
import { groupBy } from "../../base/grouping.ts";
import { type EventEntry, isEvent, type Logged, type Outcome, ownerOf, topics } from "../entries.ts";
import { under } from "../key-values.ts";
import { isLink, readJoined } from "../links.ts";
import type { Store } from "../store.ts";
import type { Credit } from "./list.ts";
import { keys, type LoggedList, ownerKey, timeOfId } from "./list.ts";
import { countOutcome } from "./participants.ts";
import { countCredit, talliesKey, tallyOf } from "./tallies.ts";
import type { Transaction } from "./transaction.ts";

export type Earning = Logged<EventEntry> & { readonly outcome: Outcome };

export const isEarning = (entry: Logged): entry is Earning => isEvent(entry) && entry.outcome !== undefined;

/** Of one person, so many lists are looked at, and those of so many of the guests who have joined them. */
const MOST_LISTS = 500;
const MOST_GUESTS = 5;
const MOST_SHELVES = 100;
/** A list that is named and is still not there after so long was lost with its server. */
const PATIENCE = 10 * MINUTE;
const MOST_WAITING = 1000;

/** A time in whole seconds may have been rounded down. */
const latestTimeOf = ({ time }: EventEntry): number => (time % 1000 === 0 ? time + 999 : time);

export const personOf = (event: Earning): string[] =>
  [event.outcome.owner ?? ownerOf(event) ?? [], event.joined ?? []].flat();

/** The events are in the order of the log. */
export async function attribute(
  transaction: Transaction,
  store: Store,
  storeId: string,
  events: readonly Earning[],
): Promise<void> {
  const { progress } = transaction;
  const open = events.filter(({ time, outcome }) => time <= progress.until || outcome.list);
  // Few people have had a guest join them, and one read says who.
  const joins = await store.about([...new Set(open.flatMap(personOf))].map(topics.joins), 0);
  const joinable = new Set(joins.filter(isLink).map(({ into }) => into));
  const groups = await Promise.all(
    [...groupBy(open, (event) => JSON.stringify(personOf(event))).values()].map(async (own) => {
      const ids = personOf(own[0]);
      const joined = ids.some((id) => joinable.has(id)) ? (await readJoined(store, ids)).slice(-MOST_GUESTS) : [];
      const owners = [...ids, ...joined].map((id) => ownerKey(storeId, id));
      const [shown, named] = await Promise.all([
        shownAround(transaction, owners, own),
        Promise.all(own.map(({ outcome }) => (outcome.list ? namedLists(transaction, outcome.list) : []))),
      ]);
      return own.map((event, place) => ({ event, owners, shown, named: named[place] }));
    }),
  );
  const all = groups.flat().sort((a, b) => a.event.position - b.event.position);
  const experiments = Object.keys(progress.experiments);
  await transaction.load([
    ...groups.flatMap((own) =>
      [...own[0].shown, ...own.flatMap(({ named }) => named)].map(({ time }) => talliesKey(time)),
    ),
    ...experiments.flatMap((experiment) => [
      keys.experiment(experiment),
      ...groups.flatMap(([{ owners }]) => owners.map((owner) => keys.participant(experiment, owner))),
    ]),
  ]);

  for (const { event, owners, shown, named } of all) {
    const { outcome, position, row } = event;
    const time = latestTimeOf(event);
    for (const experiment of experiments)
      if (event.time <= progress.experiments[experiment])
        countOutcome(transaction, experiment, owners, outcome, { position, time });
    if (outcome.list && named.length === 0 && Math.abs(Date.now() - timeOfId(outcome.list)) < PATIENCE)
      progress.waiting.push(position);
    const hasItem = (list: LoggedList) => list.items.includes(row.item ?? "");
    const isBefore = (list: LoggedList) => list.position < position && list.time <= time && event.time <= list.until;
    const earner = named.find(hasItem) ?? named[0] ?? shown.find((list) => isBefore(list) && hasItem(list));
    const earlier = [...named, ...shown].find(({ credits }) => credits?.some((credit) => credit.position === position));
    if (!earner || earner === earlier) continue;
    if (earlier) changeCredit(transaction, earlier, event, owners, -1);
    changeCredit(transaction, earner, event, owners, 1);
  }
  progress.waiting = progress.waiting.slice(-MOST_WAITING);
}

/** The latest first. */
async function shownAround(
  transaction: Transaction,
  owners: readonly string[],
  events: readonly Earning[],
): Promise<LoggedList[]> {
  const from = keys.at(Math.min(...events.map(({ time }) => time)) - transaction.progress.window);
  const to = keys.at(Math.max(...events.map(latestTimeOf)) + 1);
  const found = await Promise.all(
    owners.map(async (owner) => {
      const range = { from: keys.list(owner, from), to: keys.list(owner, to), most: MOST_LISTS, isReversed: true };
      return (await transaction.range<LoggedList>(range)).map(([, list]) => list);
    }),
  );
  return found.flat().sort((a, b) => (a.id < b.id ? 1 : -1));
}

/** The list with this id, or the shelves of the page with it. */
async function namedLists(transaction: Transaction, id: string): Promise<LoggedList[]> {
  const range = { ...under(keys.owner(id), MOST_SHELVES), to: keys.owner(`${id}/`) };
  const found = (await transaction.range<string>(range)).map(([key, owner]) =>
    keys.list(owner, key.slice(keys.owner().length)),
  );
  await transaction.load(found);
  return found.flatMap((key) => transaction.get<LoggedList>(key) ?? []);
}

function changeCredit(
  transaction: Transaction,
  list: LoggedList,
  event: Earning,
  owners: readonly string[],
  sign: 1 | -1,
): void {
  const { position, row, outcome } = event;
  const { kind, revenue } = outcome;
  const credit = owners.includes(list.owner) ? { position, kind, item: row.item, revenue } : { position, kind };
  const before = list.credits ?? [];
  const after: Credit[] = sign > 0 ? [...before, credit] : before.filter((other) => other.position !== position);
  const tally = tallyOf(transaction, list);
  countCredit(tally, outcome, sign);
  tally.engaged += Math.sign(after.length) - Math.sign(before.length);
  transaction.set(keys.list(list.owner, list.id), list).credits = after;
  transaction.set(keys.credited(list.id), after.some(({ item }) => item !== undefined) ? list.owner : undefined);
}
