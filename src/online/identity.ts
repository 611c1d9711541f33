// An event that has a user and a session joins that guest to the user.

import { guestId, sessionOf } from "../base/ids.ts";
import { type EventEntry, type Link, ownerOf } from "../store/entries.ts";
import { readLinksFrom, rootOf } from "../store/links.ts";
import type { Store } from "../store/store.ts";

/** The guest that an event with both ids tells of. */
function guestIn({ row: { user, session } }: EventEntry): string | undefined {
  const isSignedIn = user !== undefined && session !== undefined && user !== session && sessionOf(user) === undefined;
  return isSignedIn ? guestId(session) : undefined;
}

/** The events, each with the user whom its owner has joined, and with a link before the first to tell of a guest's user. */
export async function withLinks(store: Store, events: readonly EventEntry[]): Promise<(EventEntry | Link)[]> {
  const ids = events.flatMap((event) => [ownerOf(event) ?? [], guestIn(event) ?? []].flat());
  const links = new Map<string, Link>(await readLinksFrom(store, ids));
  return events.flatMap((event) => {
    const owner = ownerOf(event) as string;
    const root = rootOf(links, owner);
    const marked = root === owner ? event : { ...event, joined: root };
    const guest = guestIn(event);
    if (guest === undefined || links.has(guest)) return marked;
    const link: Link = { type: "link", from: guest, into: root, time: event.time };
    links.set(guest, link);
    return [link, marked];
  });
}
