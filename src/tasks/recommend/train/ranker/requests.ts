// The requests that a ranker learns from, each with what its user went on to do.
//
// - A batch asks for all that follows. One is at the cut-off, and with a split by time more come soon after it, or the trees
//   would learn which items did well in that one period.
// - A live request comes at the time of a later event, after all earlier ones, and asks for that event above all.
// - Where each user's last events were held out, there is no common time. A request comes before each of them, for that one.

import { range } from "../../../../base/grouping.ts";
import { type Random, shuffle } from "../../../../base/random.ts";
import { countAtMost } from "../../../../base/sorted.ts";
import { type History, sliceOf, VISIT_GAP } from "../../../../dataset/histories.ts";
import { positivesOf } from "../../../../dataset/interactions.ts";
import type { ParsedSplit } from "../../../../dataset/splits.ts";
import { targetItems } from "../../measure/cases.ts";
import type { Replay } from "../../replay.ts";

export interface PastRequest {
  /** The first event that it does not see. */
  readonly event: number;
  /** There if it comes after the cut-off. */
  readonly date?: number;
  readonly isLive?: boolean;
  /** By the later histories' numbers for items, what each is worth. */
  gains(): Map<number, number>;
}

export interface RequestCounts {
  readonly batch: number;
  readonly live: number;
}

/** What a positive of less than the target's weight counts for, at most. */
const LESSER_POSITIVE = 0.3;
/** For a live request, what the rest of the visit counts for beside its next event. */
const LATER_IN_VISIT = 0.25;

/** How many batches there are, and the share of the later events within which they come. */
const BATCHES = 8;
const BATCHES_WITHIN = 0.5;

/** More requests of each kind, for one user in one period, would say the same again. */
const REQUESTS_A_USER = 1.5;

/** In the order in which the replay can answer them. */
export function drawRequests(
  replay: Replay,
  { by, size }: ParsedSplit,
  most: RequestCounts,
  random: Random,
): PastRequest[] {
  const { offsets, time, quantity } = replay.later;
  const { userIndex, contents } = replay.model.pipeline.dataset;
  const { targetWeight } = contents.settings;
  const drawn = (events: Int32Array, count: number) => [...shuffle(events, random).subarray(0, count)];
  const turns = () => range(time.length).filter((event) => replay.startsTurn(event) && quantity[event] > 0);
  const until = (event: number, isPast: (later: number) => boolean) => {
    const future = replay.futureFrom(event);
    const end = future.time.findIndex((_, later) => isPast(event + later));
    return end < 0 ? future : sliceOf(future, 0, end);
  };
  const nextGains = (event: number) =>
    gainsOf(
      until(event, (later) => time[later] > time[event]),
      targetWeight,
    );

  if (by === "last" && size === 1 && !Number.isNaN(time[0]))
    // The latest users are most like those who will be asked about.
    return [...shuffle(turns(), random)]
      .sort((a, b) => time[b] - time[a])
      .slice(0, most.batch + most.live)
      .map((event) => ({ event, gains: () => nextGains(event) }));
  const [batched, asked] = [most.batch, most.live].map((count) =>
    by === "time" ? Math.min(count, Math.ceil(REQUESTS_A_USER * replay.later.users.length)) : count,
  );
  const firsts = offsets.filter((_, user) => userIndex.has(replay.later.users[user]));
  const batch = drawn(firsts, by === "time" ? batched / 2 : batched).map((event) => ({
    event,
    gains: () => gainsOf(replay.futureFrom(event), targetWeight),
  }));
  if (by !== "time") return batch;
  const laterBatches = [...range(BATCHES).subarray(1)].flatMap((batch) => {
    const date = time[replay.order[Math.floor((BATCHES_WITHIN * time.length * batch) / BATCHES)]];
    const nexts = offsets.subarray(0, -1).map((first, user) => countAtMost(time, date - 1, first, offsets[user + 1]));
    const open = nexts.filter(
      (next, user) => next < offsets[user + 1] && (next > offsets[user] || userIndex.has(replay.later.users[user])),
    );
    return drawn(open, batched / 2 / (BATCHES - 1)).map((event) => ({
      event,
      date,
      gains: () => gainsOf(replay.futureFrom(event), targetWeight),
    }));
  });
  const live = drawn(turns(), asked).map((event) => ({
    event,
    date: time[event],
    isLive: true,
    gains() {
      const visit = gainsOf(
        until(event, (later) => later > event && time[later] - time[later - 1] > VISIT_GAP),
        targetWeight,
      );
      const next = nextGains(event);
      return new Map([...visit].map(([item, gain]) => [item, Math.max(LATER_IN_VISIT * gain, next.get(item) ?? 0)]));
    },
  }));
  return [...batch, ...[...laterBatches, ...live].sort((a, b) => a.date - b.date)];
}

/** 1 for each item with an event of the target's weight, and less for any other positive. */
function gainsOf(future: History, targetWeight = 0): Map<number, number> {
  const gains = new Map<number, number>();
  const { items, latest } = positivesOf(future);
  for (const [entry, item] of items.entries())
    gains.set(item, LESSER_POSITIVE * Math.min(1, future.eventWeight[latest[entry]] / targetWeight));
  for (const item of targetItems(future, targetWeight)) gains.set(item, 1);
  return gains;
}
