// Whom a request is about. A guest is `session:ID`, whether they are named by their session or as a user.

import { guestId, sessionOf } from "../base/ids.ts";
import { orMissing } from "../dataset/attributes/cells.ts";
import { namesOf } from "../dataset/intake/intake.ts";
import type { Label } from "../dataset/labels.ts";
import type { Role } from "../dataset/roles.ts";
import type { LabelledEvent } from "../pipeline/live.ts";
import { type EventEntry, isGuests, ownerOf } from "../store/entries.ts";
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
  /** The id that the model is to know them by. */
  readonly user?: string;
  /** Whether an event is to be added to what the model holds of them. `isNew` is whether it adds to the model at all. */
  has(event: EventEntry, isNew: boolean): boolean;
}

export function askerOf(served: Served, masks: Pick<UserMasks, "hidden" | "asker">, owner: Owner): Asker {
  const isShown = (id: string) => !idsOf(served, id).some((own) => masks.hidden.has(own));
  const all = ownersOf(served, owner);
  const guestsAreUsers = hasGuestUsers(served);
  const own = all.length > 0 && (owner.user !== undefined || guestsAreUsers) ? idsOf(served, all[0]) : [];
  // A hidden user is a stranger, whatever their session has done.
  const shown = new Set(own.every(isShown) ? all.filter(isShown) : []);
  const aliases = own.map(masks.asker);
  return {
    user: aliases.find((mask, place) => mask !== own[place]) ?? own[0],
    has(event, isNew) {
      const id = `${ownerOf(event)}`;
      const isHeld = own.includes(id) && (guestsAreUsers || !isGuests(event));
      return shown.has(id) && (isNew || !isHeld);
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
