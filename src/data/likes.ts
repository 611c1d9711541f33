import { rememberingLast } from "../base/lazy.ts";
import type { Histories, History } from "./histories.ts";

/** The items that one user likes, each once, and how much. */
interface Likes {
  readonly items: Int32Array;
  readonly weights: Float32Array;
  /** The place in the history of the last event that added to each. */
  readonly latest: Int32Array;
}

/** Users by items in compressed rows: row r is at offsets[r] up to offsets[r + 1]. */
export interface LikeMatrix extends Likes {
  readonly offsets: Int32Array;
  readonly itemCount: number;
  /** The times of the latest events, and the last of all. NaN where the log has no times. */
  readonly times: Float64Array;
  readonly end: number;
}

/** What retrievers learn from. */
export interface Interactions extends LikeMatrix {
  /** A row for each session or order, if the log has them. Those from `firstGuest` on have no user. */
  readonly baskets?: LikeMatrix & { readonly firstGuest: number };
}

function roomFor(events: number): Likes {
  // Taking memory from the system costs more than folding a usual history, so it is taken once.
  const memory = new ArrayBuffer(12 * events);
  return {
    items: new Int32Array(memory, 0, events),
    weights: new Float32Array(memory, 4 * events, events),
    latest: new Int32Array(memory, 8 * events, events),
  };
}

const firstOf = ({ items, weights, latest }: Likes, count: number): Likes => ({
  items: items.subarray(0, count),
  weights: weights.subarray(0, count),
  latest: latest.subarray(0, count),
});

/**
 * Folds the events `from` up to `to` into likes, for training and for a request alike. They go after the first `filled`, and it
 * gives the new number.
 *
 * For each item and kind of event, amounts run up a balance that never falls below 0: a refund cancels what was
 * bought before it, and nothing bought after. A rejection cancels all that came before it. An item's weight is Σ worth × log₂(1 + balance) over the kinds.
 */
function foldLikes(
  events: History,
  from: number,
  to: number,
  { items, weights, latest }: Likes,
  filled: number,
): number {
  const [{ item, worth, amount }, order] = [events, byItemAndWorth(events, from, to)];
  let count = filled;
  let balance = 0;
  // Of the item in hand. Rejections are worth 0, so they come before its other events.
  let rejectedAt = -1;
  for (let step = 0; step < order.length; step++) {
    const event = order[step] | 0;
    const next = step + 1 < order.length ? order[step + 1] | 0 : event;
    const isLastOfItem = next === event || item[next] !== item[event];
    if (worth[event] === 0 && amount[event] < 0) rejectedAt = event;
    const added = event > rejectedAt ? amount[event] : 0;
    // The margin keeps 0.1 + 0.2 − 0.3 from leaving a like behind.
    balance = balance + added > balance * 1e-6 ? balance + added : 0;
    if (added > 0) latest[count] = Math.max(latest[count], event - from);
    if (!isLastOfItem && worth[next] === worth[event]) continue;
    weights[count] += worth[event] * Math.log2(1 + balance);
    balance = 0;
    if (!isLastOfItem) continue;
    rejectedAt = -1;
    if (weights[count] > 0) items[count++] = item[event];
    else latest[count] = 0;
  }
  return count;
}

/** Every source of a request asks for the same history's. The arrays are shared, and must not be changed. */
export const likesOf = rememberingLast((history: History): Likes => {
  const likes = roomFor(history.item.length);
  return firstOf(likes, foldLikes(history, 0, history.item.length, likes, 0));
});

let sortingRoom = new Float64Array(1024);

/** The events' places, valid until the next call. Each is sorted as one number, which takes no call for each comparison. */
function byItemAndWorth({ item, worth }: History, from: number, to: number): Float64Array {
  const length = to - from;
  const kinds: number[] = [];
  for (let event = from; event < to; event++) if (!kinds.includes(worth[event])) kinds.push(worth[event]);
  if (kinds.length > 1) kinds.sort((a, b) => a - b);
  if (length > sortingRoom.length) sortingRoom = new Float64Array(2 * length);
  const keys = sortingRoom.subarray(0, length);
  for (let event = from; event < to; event++)
    keys[event - from] = (item[event] * kinds.length + kinds.indexOf(worth[event])) * length + event - from;
  keys.sort();
  for (let step = 0; step < length; step++) keys[step] += from - Math.floor(keys[step] / length) * length;
  return keys;
}

export function likeMatrix(histories: Omit<Histories, "users">): LikeMatrix {
  const [starts, { length }] = [histories.offsets, histories.item];
  const [offsets, likes, times] = [new Int32Array(starts.length), roomFor(length), new Float64Array(length)];
  for (let user = 0; user + 1 < offsets.length; user++) {
    offsets[user + 1] = foldLikes(histories, starts[user], starts[user + 1], likes, offsets[user]);
    for (let like = offsets[user]; like < offsets[user + 1]; like++)
      times[like] = histories.time[starts[user] + likes.latest[like]];
  }
  const count = offsets[offsets.length - 1];
  let end = times[0];
  for (let like = 0; like < count; like++) end = Math.max(end, times[like]);
  return { offsets, ...firstOf(likes, count), times: times.subarray(0, count), end, itemCount: histories.items.length };
}
