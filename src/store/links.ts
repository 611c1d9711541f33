// Whose events have joined whose. Two servers may both link one guest at once, so of an id's links only the first counts.

import { sessionOf } from "../base/ids.ts";
import { type Link, type Logged, topics } from "./entries.ts";
import type { Store } from "./store.ts";

export const isLink = (entry: Logged): entry is Logged<Link> => entry.type === "link";

/** By the id that each is from. */
export function firstLinks(entries: Iterable<Logged>): Map<string, Logged<Link>> {
  const links = new Map<string, Logged<Link>>();
  for (const entry of entries)
    if (isLink(entry) && !((links.get(entry.from)?.position ?? Number.POSITIVE_INFINITY) < entry.position))
      links.set(entry.from, entry);
  return links;
}

/** The id at the end of the links from this one. */
export function rootOf(links: ReadonlyMap<string, Pick<Link, "into">>, id: string): string {
  const passed = new Set([id]);
  for (const own of passed) passed.add(links.get(own)?.into ?? own);
  return [...passed].at(-1) as string;
}

/** The ids whose links after this position lead to one of the users. */
export function joinedTo(links: ReadonlyMap<string, Logged<Link>>, users: readonly string[], after = 0): string[] {
  const all = new Set(users);
  for (const id of all)
    if (sessionOf(id) === undefined)
      for (const { from, into, position } of links.values()) if (into === id && position > after) all.add(from);
  return [...all].slice(users.length);
}

/** The links from these ids, and on from there. */
export async function readLinksFrom(store: Store, ids: readonly string[]): Promise<Map<string, Logged<Link>>> {
  const found: Logged<Link>[] = [];
  const asked = new Set<string>();
  for (let wanted = [...new Set(ids)]; wanted.length > 0; ) {
    for (const id of wanted) asked.add(id);
    found.push(...(await store.about(wanted.map(topics.links), 0)).filter(isLink));
    wanted = [...new Set(found.map(({ into }) => into))].filter((id) => !asked.has(id));
  }
  return firstLinks(found);
}

/** All the ids that have joined these users. */
export async function readJoined(store: Store, users: readonly string[]): Promise<string[]> {
  const all = new Set(users);
  for (let wanted = users; wanted.length > 0; ) {
    const offered = (await store.about(wanted.map(topics.joins), 0)).filter(isLink);
    const links = firstLinks(
      await store.about(
        offered.map(({ from }) => topics.links(from)),
        0,
      ),
    );
    wanted = [...links.values()].flatMap(({ from, into }) => (all.has(into) && !all.has(from) ? from : []));
    for (const id of wanted) all.add(id);
  }
  return [...all].slice(users.length);
}
