// What a list model holds of one user or one item, for people to read.

import { someOf } from "../base/grouping.ts";
import { historyOf } from "../data/histories.ts";
import { isEvent } from "../store/entries.ts";
import type { View } from "./follower.ts";
import { attributesOf, rankingOf } from "./reads.ts";
import type { LiveState } from "./state.ts";

const [SHOWN_EVENTS, SHOWN_USERS] = [100, 20];

const isoOf = (time: number): string | null => (Number.isNaN(time) ? null : new Date(time).toISOString());

/** The events are those that count, the latest first. */
export function userProfile({ state, entries }: View, user: string) {
  const { lists } = rankingOf(state);
  const { world } = lists;
  const { histories, settings } = lists.contents;
  const alias = state.people.alias(user);
  const place = world.userIndex.get(alias);
  const past = place === undefined ? undefined : historyOf(histories, place);
  const types = Object.entries(settings.rules.events ?? {});
  const typeOf = (worth: number, amount: number) =>
    [Math.sign(amount), 1].flatMap(
      (sign) => types.find(([, weight]) => Math.fround(weight) === sign * worth)?.[0] ?? [],
    )[0];
  const trained = Array.from(past?.item ?? [], (item, event) => {
    const { time, worth, amount } = past as NonNullable<typeof past>;
    return {
      ...world.named(item),
      time: time[event],
      event: typeOf(worth[event], amount[event]),
      amount: amount[event],
      live: false,
    };
  });
  const live = entries
    .filter(isEvent)
    .filter((event) => state.seam.admitted(event))
    .map(({ row, time }) => {
      const [item] = world.indicesOf([`${row.item}`]);
      const named = item === undefined ? { item: `${row.item}` } : world.named(item);
      return { ...named, time, event: row.event, amount: state.served.ranking?.labelOf(row).amount ?? 1, live: true };
    });
  const events = [...trained, ...live].sort((a, b) => a.time - b.time || 0);
  return {
    user,
    hidden: state.people.hidden.has(user),
    attributes: world.people?.attributesOf(alias, attributesOf(lists, entries)) ?? {},
    count: events.length,
    events: events
      .slice(-SHOWN_EVENTS)
      .reverse()
      .map((event) => ({ ...event, time: isoOf(event.time) })),
  };
}

/** Undefined for an item that is neither known nor hidden. */
export function itemProfile(state: LiveState, item: string) {
  const { lists, catalogue } = rankingOf(state);
  const hidden = catalogue.hidden.has(item);
  if (!hidden && !lists.world.itemIndex.has(item)) return undefined;
  return { item, hidden, attributes: lists.world.catalogue?.attributesOf(item, {}) ?? {} };
}

/** A few of the users that the model was trained on. */
export const someUsers = (state: LiveState): string[] =>
  someOf(rankingOf(state).lists.contents.histories.users, SHOWN_USERS).filter(
    (user) => state.people.asker(user) === user,
  );
