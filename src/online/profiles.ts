// What a list model holds of one user or one item, for people to read.

import { someOf } from "../base/grouping.ts";
import { sessionOf } from "../base/ids.ts";
import { isRejection } from "../dataset/event-types.ts";
import { joinedRowsOf } from "../features/masking.ts";
import { presentOf } from "../features/state.ts";
import { knownId } from "../io/value.ts";
import { trainedHistory } from "../pipeline/user.ts";
import type { EventEntry } from "../store/entries.ts";
import { isEvent, ownerOf } from "../store/entries.ts";
import { joinedTo } from "../store/links.ts";
import type { LoggedList } from "../store/lists/list.ts";
import type { View } from "./follower.ts";
import { askerOf, ownersOf } from "./owner.ts";
import { attributesOf, rankingOf } from "./reads.ts";
import type { LiveState } from "./state.ts";

const SHOWN_EVENTS = 100;
const SHOWN_USERS = 20;

const isoOf = (time: number): string | null => (Number.isNaN(time) ? null : new Date(time).toISOString());

/** The events are those that count, the latest first. */
export function userProfile({ state, owner, entries, identities }: View, most = SHOWN_EVENTS) {
  const user = owner.user as string;
  const { pipeline } = rankingOf(state);
  const { dataset } = pipeline;
  const { settings } = pipeline.contents;
  // What is held of a hidden user is still shown.
  const asker = askerOf(state.served, { hidden: new Set(), asker: state.masks.alias }, owner, identities);
  const alias = asker.user as string;
  const past = trainedHistory(dataset, [alias, ...asker.joined]);
  const types = Object.entries(settings.rules.events ?? {});
  const rejection = types.find(([type, weight]) => weight <= 0 && isRejection(type))?.[0];
  const typeOf = (eventWeight: number, quantity: number) =>
    eventWeight === 0 && quantity < 0
      ? rejection
      : [Math.sign(quantity), 1].flatMap(
          (sign) => types.find(([, weight]) => Math.fround(weight) === sign * eventWeight)?.[0] ?? [],
        )[0];
  const trained = Array.from(past.item, (item, event) => {
    const { time, eventWeight, quantity } = past;
    return {
      ...dataset.named(item),
      time: time[event],
      event: typeOf(eventWeight[event], quantity[event]),
      amount: quantity[event],
      live: false,
    };
  });
  const live = entries
    .filter(isEvent)
    .filter((event) => asker.has(event, state.deduplicator.admitted(event)))
    .map(({ row, time }) => {
      const [item] = dataset.indicesOf([`${row.item}`]);
      const named = item === undefined ? { item: `${row.item}` } : dataset.named(item);
      return {
        ...named,
        time,
        event: row.event,
        amount: state.served.ranking?.labelOf(row).quantity ?? 1,
        live: true,
      };
    });
  const events = [...trained, ...live].sort((a, b) => a.time - b.time || 0);
  return {
    user,
    hidden: state.masks.hidden.has(user),
    attributes: dataset.userTable?.attributesOf(alias, attributesOf(pipeline, entries)) ?? {},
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
  const user = owner.user as string;
  const { inputMapping, eventSchema, predictor } = state.served;
  const listed = state.ranking && userProfile(view, Number.POSITIVE_INFINITY);
  const session = sessionOf(user);
  const own = ownersOf(state.served, owner);
  const joined = joinedTo(view.identities.links, own);
  const isTheirs = (event: EventEntry) => [...own, ...joined].includes(`${ownerOf(event)}`);
  const inputs = inputMapping?.read(
    eventSchema.inputsOf(
      session === undefined ? { user } : { user, session },
      presentOf(inputMapping.state, Math.max(now, state.latest + 1)),
    ),
    state.masks.alias,
  );
  return {
    user,
    hidden: state.masks.hidden.has(user),
    attributes:
      listed?.attributes ??
      (inputMapping ? joinedRowsOf(inputMapping.state, eventSchema.inputOf("user"), state.masks.alias(user)) : {}),
    events:
      listed?.events ??
      (predictor?.eventsOf?.(state.masks.alias(user)) ?? []).map((event) => ({ ...event, time: isoOf(event.time) })),
    joined,
    stored: entries.flatMap((entry) =>
      isEvent(entry) && isTheirs(entry) ? { id: entry.id, ...entry.row, time: isoOf(entry.time) } : [],
    ),
    edits: entries.flatMap((entry) => (entry.type === "user" ? { ...entry.attributes, hidden: entry.hidden } : [])),
    ...(inputs && { features: state.plan?.run(inputs) }),
  };
}

/** Undefined for an item that is neither known nor hidden. */
export function itemProfile(state: LiveState, given: string) {
  const { pipeline, catalogue } = rankingOf(state);
  const item = knownId(given, pipeline.dataset.itemIndex);
  const hidden = catalogue.hidden.has(item);
  if (!hidden && !pipeline.dataset.itemIndex.has(item)) return undefined;
  return { item, hidden, attributes: pipeline.dataset.catalogue?.attributesOf(item, {}) ?? {} };
}

/** A few of the users that the model was trained on. */
export const someUsers = (state: LiveState): string[] =>
  someOf(rankingOf(state).pipeline.contents.histories.users, SHOWN_USERS).filter(
    (user) => state.masks.asker(user) === user,
  );

/** A logged list, for its owner to read. */
export function describeList({ id, time, shelf, variant, offset, items, probabilities, credits = [] }: LoggedList) {
  return {
    id,
    time: isoOf(time),
    shelf,
    variant,
    items: items.map((item, place) => ({ item, rank: offset + place + 1, probability: probabilities?.[place] })),
    credited: credits.flatMap(({ item, kind, revenue }) => (item === undefined ? [] : { item, kind, revenue })),
  };
}
