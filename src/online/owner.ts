// Whom a request is about. A guest is `session:ID`, whether they are named by their session or as a user.

import { DAY, MINUTE } from "../base/durations.ts";
import { guestId, sessionOf } from "../base/ids.ts";
import { lazy } from "../base/lazy.ts";
import { orMissing } from "../dataset/attributes/cells.ts";
import { namesOf } from "../dataset/intake/intake.ts";
import type { Label } from "../dataset/labels.ts";
import type { Role } from "../dataset/roles.ts";
import type { Dataset } from "../pipeline/dataset.ts";
import type { LabelledEvent } from "../pipeline/live.ts";
import { trainedHistory } from "../pipeline/user.ts";
import type { Link, Logged } from "../store/entries.ts";
import { type EventEntry, isGuests, ownerOf } from "../store/entries.ts";
import { joinedTo } from "../store/links.ts";
import type { UserMasks } from "./masks.ts";
import type { Served } from "./served.ts";

export interface Owner {
  readonly user?: string;
  readonly session?: string;
}

/** The same with its ids as a file would have them. */
export function readOwner(served: Served, { user, session }: Owner): Owner {
  const read = (role: Role, id?: string) =>
    id === undefined ? id : ((orMissing(served.readers[role](id)) ?? id) as string);
  return { user: read("user", user), session: read("session", session) };
}

/** Every id that one person's entries may be filed under. The model's own for them comes first. */
export const idsOf = ({ eventSchema: { roles } }: Served, id: string): string[] =>
  roles.session === undefined ? [id] : namesOf(roles.user === roles.session ? (sessionOf(id) ?? id) : id, roles);

/** Of the user, and then of the guest. */
export const ownersOf = (served: Served, { user, session }: Owner): string[] => [
  ...new Set([user, session && guestId(session)].flatMap((id) => (id === undefined ? [] : idsOf(served, id)))),
];

/** Whether training took each guest for a user. */
export const hasGuestUsers = ({ eventSchema: { roles }, ranking }: Served): boolean =>
  Boolean(ranking?.pipeline.contents.settings.rules.sessionsAreUsers) ||
  (roles.user !== undefined && roles.user === roles.session);

export interface Asker {
  /** The id that the model is to know them by, and those of others whose events have joined theirs since training. */
  readonly user?: string;
  readonly joined: readonly string[];
  /** Whether an event is to be added to what the model holds of them. `isNew` is whether it adds to the model at all. */
  has(event: Logged<EventEntry>, isNew: boolean): boolean;
}

/** The first link from each id that has a bearing on them, and the position up to which the model has the log. */
export interface Identities {
  readonly links: ReadonlyMap<string, Logged<Link>>;
  readonly start: number;
}

/** An export may round an event's time down to its day, and a shop may write its own row a little later. */
const COPY_SPAN = { before: DAY, after: 2 * MINUTE };

export function askerOf(
  served: Served,
  masks: Pick<UserMasks, "hidden" | "asker">,
  owner: Owner,
  { links, start }: Identities,
): Asker {
  const isShown = (id: string) => !idsOf(served, id).some((own) => masks.hidden.has(own));
  const named = ownersOf(served, owner);
  const guestsAreUsers = hasGuestUsers(served);
  const own = named.length > 0 && (owner.user !== undefined || guestsAreUsers) ? idsOf(served, named[0]) : [];
  const joined = joinedTo(links, own, start);
  // On a shared device, the guest is whoever signed in there first.
  const isTheirs = (id: string) =>
    owner.user === undefined || own.includes(id) || [id, ...own, ...joined].includes(links.get(id)?.into ?? id);
  // A hidden user is a stranger, whatever their session has done.
  const shown = new Set(own.every(isShown) ? [...named.filter(isTheirs), ...joined].filter(isShown) : []);
  const aliases = own.map(masks.asker);
  const user = aliases.find((mask, place) => mask !== own[place]) ?? own[0];
  const others = joined.filter((id) => shown.has(id) && masks.asker(id) === id);

  const dataset = served.ranking?.pipeline.dataset as Dataset;
  const trained = lazy(() => trainedHistory(dataset, [user, ...others]));
  /** Training may have joined a guest's event to the user by the files alone, of which the store knows nothing. */
  function isTrained({ row, time }: EventEntry): boolean {
    const past = trained();
    const item = dataset.itemIndex.get(row.item ?? "");
    const isApart = (then: number) => then < time - COPY_SPAN.before || then > time + COPY_SPAN.after;
    return past.item.some((other, event) => other === item && !isApart(past.time[event]));
  }
  return {
    user,
    joined: others,
    has(event, isNew) {
      const id = `${ownerOf(event)}`;
      const hasJoined = event.position > start && shown.has(event.joined ?? "") && isShown(id);
      if (!shown.has(id) && !hasJoined) return false;
      const isHeld = own.includes(id) ? guestsAreUsers || !isGuests(event) : sessionOf(id) === undefined;
      return isNew || (!isHeld && !isTrained(event));
    },
  };
}

/** All of an event that a list model reads, but its label. */
export function placed(served: Served, event: EventEntry, alias: UserMasks["alias"]): Omit<LabelledEvent, keyof Label> {
  const { row, time } = event;
  const owner = ownerOf(event);
  return {
    owner: owner === undefined ? null : alias(idsOf(served, owner)[0]),
    isGuests: row.user === undefined && !hasGuestUsers(served),
    item: row.item,
    session: row.session,
    time,
  };
}
