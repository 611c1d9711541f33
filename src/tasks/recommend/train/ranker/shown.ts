// A server's logged lists as requests to learn from: an item that was taken is to outrank those that were shown beside it.
//
// Items high in a list are taken more often whatever they are. So each counts 1 / the attention of its place (inverse propensity
// scoring; Joachims and others, 2017), or the ranker would only learn to repeat the one before it.

import { groupBy } from "../../../../base/grouping.ts";
import { countAtMost } from "../../../../base/sorted.ts";
import type { ShownLists } from "../../../../dataset/intake/intake.ts";
import { codeValues } from "../../../../features/auto/evidence.ts";
import { attentionAt, fitPositionBias } from "../../../../features/auto/position-bias.ts";
import { ownerKey } from "../../../../store/lists/list.ts";
import type { Replay } from "../../replay.ts";

/** One item that was taken from a list. */
interface Choice {
  readonly owner: string;
  readonly time: number;
  readonly taken: string;
  readonly ignored: readonly string[];
  readonly weight: number;
}

export interface Choices {
  /** The store's id, with which owners are hashed. */
  readonly store: string;
  /** By owner. */
  readonly byOwner: ReadonlyMap<string, readonly Choice[]>;
}

export interface ShownRequest extends Omit<Choice, "owner" | "time"> {
  /** The first event that it does not see. */
  readonly event: number;
  readonly date: number;
}

/** No choice counts for more than so many at the top, or a few would drown the rest. */
const MOST_WEIGHT = 10;

export function choicesIn({ store, lists }: ShownLists): Choices {
  const slots = lists
    .filter(({ kind }) => kind === "for-you")
    .flatMap(({ owner, time, items, offset, credits = [] }) => {
      const ignored = items.filter((item) => !credits.some((credit) => credit.item === item));
      return items.map((item, place) => ({
        owner,
        time,
        item,
        ignored,
        rank: offset + place + 1,
        isTaken: !ignored.includes(item),
      }));
    });
  const ranks = Float64Array.from(slots, ({ rank }) => rank);
  const labels = Float64Array.from(slots, ({ isTaken }) => Number(isTaken));
  const bias = labels.includes(1)
    ? fitPositionBias(
        ranks,
        [codeValues(slots.map(({ item }) => item))],
        labels,
        labels.map(() => 1),
      )
    : [];
  const attention = bias.length > 0 ? attentionAt(bias, ranks) : undefined;
  const choices = slots.flatMap(({ item: taken, isTaken, rank: _, ...slot }, place): Choice[] =>
    isTaken
      ? [{ ...slot, taken, weight: attention ? Math.min(MOST_WEIGHT, bias[0].attention / attention[place]) : 1 }]
      : [],
  );
  return { store, byOwner: groupBy(choices, ({ owner }) => owner) };
}

/** The latest so many of the choices that were made within the replay's period, in order of time. */
export function shownRequests({ later, model }: Replay, { store, byOwner }: Choices, most: number): ShownRequest[] {
  const { users, offsets, time } = later;
  const start = model.pipeline.dataset.now();
  const requests = users.flatMap((id, user) =>
    (byOwner.get(ownerKey(store, id)) ?? []).flatMap(({ owner: _, time: date, ...choice }) => {
      const event = countAtMost(time, date - 1, offsets[user], offsets[user + 1]);
      return date >= start && event < offsets[user + 1] ? { ...choice, event, date } : [];
    }),
  );
  return requests.sort((a, b) => a.date - b.date).slice(-most);
}
