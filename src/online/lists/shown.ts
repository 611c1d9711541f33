// What a person's earlier lists mean for their next.

import type { LoggedList } from "../../store/lists/list.ts";

/** What an item's score is multiplied by for each time that it was ignored in the first place of a list. */
const FADING = 0.8;
/** Without a floor, a score would come to 0, which means that nothing is known. */
const LEAST_FACTOR = 1e-6;

/**
 * For each item that was shown and has not been taken since, what its score is multiplied by. A lower place is more easily
 * overlooked, and counts as NDCG discounts it. From `most` times on, the factor is 0. The lists are the latest first.
 */
export function fatigueOf(lists: readonly LoggedList[], most = Number.POSITIVE_INFINITY): Map<string, number> {
  const taken = new Set<string>();
  const ignored = new Map<string, { times: number; attention: number }>();
  for (const { items, offset, credits = [] } of lists) {
    for (const { item } of credits) if (item !== undefined) taken.add(item);
    for (const [place, item] of items.entries()) {
      if (taken.has(item)) continue;
      const { times = 0, attention = 0 } = ignored.get(item) ?? {};
      ignored.set(item, { times: times + 1, attention: attention + 1 / Math.log2(2 + offset + place) });
    }
  }
  return new Map(
    [...ignored].map(([item, { times, attention }]) => [
      item,
      times >= most ? 0 : Math.max(LEAST_FACTOR, FADING ** attention),
    ]),
  );
}

/** The items that the pages before this offset had, if all of those are among the lists, which are the latest first. */
export function earlierPages(lists: readonly LoggedList[], request: string, offset: number): string[] | undefined {
  let earlier: string[] = [];
  for (const list of lists) {
    if (earlier.length === offset) break;
    if (list.request === request && list.offset + list.items.length === offset - earlier.length)
      earlier = [...list.items, ...earlier];
  }
  return earlier.length === offset ? earlier : undefined;
}
