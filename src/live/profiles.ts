// What a list model holds of one user or one item, for people to read.

import { someOf } from "../base/grouping.ts";
import { sessionOf } from "../base/ids.ts";
import { isRejection } from "../data/event-types.ts";
import { historyOf, NO_EVENTS } from "../data/histories.ts";
import { knownId } from "../data/read/value.ts";
import { joinedRowsOf } from "../features/people.ts";
import { presentOf } from "../features/state.ts";
import { Estimator } from "../recommender/rating/estimator.ts";
import { isEvent } from "../store/entries.ts";
import type { View } from "./follower.ts";
import { askerOf } from "./owner.ts";
import { attributesOf, rankingOf } from "./reads.ts";
import type { LiveState } from "./state.ts";

const [SHOWN_EVENTS, SHOWN_USERS] = [100, 20];

const isoOf = (time: number): string | null => (Number.isNaN(time) ? null : new Date(time).toISOString());

/** The events are those that count, the latest first. */
export function userProfile({ state, owner, entries }: View, most = SHOWN_EVENTS) {
  const user = owner.user as string;
  const { lists } = rankingOf(state);
  const { world } = lists;
  const { histories, settings } = lists.contents;
  // What is held of a hidden user is still shown.
  const asker = askerOf(state.served, { hidden: new Set(), asker: state.people.alias }, owner);
  const alias = asker.user as string;
  const place = world.userIndex.get(alias);
  const past = place === undefined ? undefined : historyOf(histories, place);
  const types = Object.entries(settings.rules.events ?? {});
  const rejection = types.find(([type, weight]) => weight <= 0 && isRejection(type))?.[0];
  const typeOf = (worth: number, amount: number) =>
    worth === 0 && amount < 0
      ? rejection
      : [Math.sign(amount), 1].flatMap(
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
    .filter((event) => asker.has(event, state.seam.admitted(event)))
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
      .slice(-most)
      .reverse()
      .map((event) => ({ ...event, time: isoOf(event.time) })),
  };
}

/** All that is held of a user or a guest. The view must have the whole of their entries. */
export function userExport(view: View, now: number) {
  const { state, owner, entries } = view;
  const [user, { feed, form, predictor }] = [owner.user as string, state.served];
  const listed = state.ranking && userProfile(view, Number.POSITIVE_INFINITY);
  const session = sessionOf(user);
  const inputs = feed?.read(
    form.inputsOf(
      session === undefined ? { user } : { user, session },
      presentOf(feed.state, Math.max(now, state.latest + 1)),
    ),
    state.people.alias,
  );
  return {
    user,
    hidden: state.people.hidden.has(user),
    attributes:
      listed?.attributes ?? (feed ? joinedRowsOf(feed.state, form.inputOf("user"), state.people.alias(user)) : {}),
    events: listed?.events ?? (predictor instanceof Estimator ? ratingsOf(predictor, state.people.alias(user)) : []),
    stored: entries.flatMap((entry) => (isEvent(entry) ? { id: entry.id, ...entry.row, time: isoOf(entry.time) } : [])),
    edits: entries.flatMap((entry) => (entry.type === "user" ? { ...entry.attributes, hidden: entry.hidden } : [])),
    ...(inputs && { features: state.plan?.run(inputs) }),
  };
}

function ratingsOf({ contents: { histories }, userIndex }: Estimator, user: string) {
  const place = userIndex.get(user);
  const { item, time, worth } = place === undefined ? NO_EVENTS : historyOf(histories, place);
  return Array.from(item, (own, event) => ({
    item: histories.items[own],
    time: isoOf(time[event]),
    rating: worth[event],
  }));
}

/** Undefined for an item that is neither known nor hidden. */
export function itemProfile(state: LiveState, given: string) {
  const { lists, catalogue } = rankingOf(state);
  const item = knownId(given, lists.world.itemIndex);
  const hidden = catalogue.hidden.has(item);
  if (!hidden && !lists.world.itemIndex.has(item)) return undefined;
  return { item, hidden, attributes: lists.world.catalogue?.attributesOf(item, {}) ?? {} };
}

/** A few of the users that the model was trained on. */
export const someUsers = (state: LiveState): string[] =>
  someOf(rankingOf(state).lists.contents.histories.users, SHOWN_USERS).filter(
    (user) => state.people.asker(user) === user,
  );
