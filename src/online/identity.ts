// Joining a guest to a user as events are written: by an event that has both ids, or by what the training files said of the session.

import { guestId, NOBODY, sessionOf } from "../base/ids.ts";
import { signedInAs } from "../dataset/sign-ins.ts";
import { type EventEntry, type Link, ownerOf } from "../store/entries.ts";
import { readLinksFrom, rootOf } from "../store/links.ts";
import type { Store } from "../store/store.ts";
import type { LiveState } from "./state.ts";

/** The user whom the training files had with a guest's session, unless they have been deleted since. */
export function trainedUserOf({ served, masks }: LiveState, guest: string): string | undefined {
  const { signIns, histories } = served.ranking?.pipeline.contents ?? {};
  const user = signIns && sessionOf(guest) !== undefined ? histories?.users[signedInAs(signIns, guest)] : undefined;
  return user === undefined || user === NOBODY || masks.alias(user) !== user ? undefined : user;
}

/** The guest that an event tells of, and the user who has signed in there if it tells of one. */
function idsIn(event: EventEntry): { guest?: string; user?: string } {
  const owner = ownerOf(event) as string;
  const { session } = event.row;
  if (sessionOf(owner) !== undefined) return { guest: owner };
  return session === undefined || session === owner ? {} : { guest: guestId(session), user: owner };
}

/** The events, each with the user whom its owner has joined, and the links that they are the first to call for. */
export async function withLinks(
  state: LiveState,
  store: Store,
  given: readonly EventEntry[],
): Promise<{ events: EventEntry[]; links: Link[] }> {
  const ids = given.flatMap((event) => [ownerOf(event) ?? [], idsIn(event).guest ?? []].flat());
  const known = new Map<string, Link>(await readLinksFrom(store, ids));
  const links: Link[] = [];
  const events = given.map((event) => {
    const { guest, user } = idsIn(event);
    const into = guest === undefined || known.has(guest) ? undefined : (trainedUserOf(state, guest) ?? user);
    if (guest !== undefined && into !== undefined) {
      links.push({ type: "link", from: guest, into: rootOf(known, into), time: event.time });
      known.set(guest, links[links.length - 1]);
    }
    const root = rootOf(known, ownerOf(event) as string);
    return root === ownerOf(event) ? event : { ...event, joined: root };
  });
  return { events, links };
}
