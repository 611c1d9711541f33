import { rememberingLast } from "../base/lazy.ts";
import { type Histories, type History, historyOf } from "./histories.ts";

/** The items that one user likes, each once, and how much. */
export interface Likes {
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

/**
 * Folds events into likes, for training and for a request alike.
 *
 * For each item and kind of event, amounts run up a balance that never falls below 0: a refund cancels what was
 * bought before it, and nothing bought after. An item's weight is Σ worth × log₂(1 + balance) over the kinds.
 */
function foldLikes({ item, worth, amount }: History): Likes {
  const order = byItemAndWorth(item, worth);
  const items = new Int32Array(order.length);
  const weights = new Float32Array(order.length);
  const latest = new Int32Array(order.length);
  let count = 0;
  let balance = 0;
  for (let step = 0; step < order.length; step++) {
    const event = order[step];
    const next = order[step + 1];
    // The margin keeps 0.1 + 0.2 − 0.3 from leaving a like behind.
    balance = balance + amount[event] > balance * 1e-6 ? balance + amount[event] : 0;
    if (amount[event] > 0) latest[count] = Math.max(latest[count], event);
    if (item[next] === item[event] && worth[next] === worth[event]) continue;
    weights[count] += worth[event] * Math.log2(1 + balance);
    balance = 0;
    if (item[next] === item[event]) continue;
    if (weights[count] > 0) items[count++] = item[event];
    else latest[count] = 0;
  }
  return { items: items.subarray(0, count), weights: weights.subarray(0, count), latest: latest.subarray(0, count) };
}

/** Every source of a request asks for the same history's. The arrays are shared, and must not be changed. */
export const likesOf = rememberingLast(foldLikes);

/** The events' places, sorted as one number each, which takes no call for each comparison. */
function byItemAndWorth(item: Int32Array, worth: Float32Array): Int32Array {
  const { length } = item;
  const kinds: number[] = [];
  for (let event = 0; event < length; event++) if (!kinds.includes(worth[event])) kinds.push(worth[event]);
  kinds.sort((a, b) => a - b);
  const keys = new Float64Array(length);
  for (let event = 0; event < length; event++)
    keys[event] = (item[event] * kinds.length + kinds.indexOf(worth[event])) * length + event;
  keys.sort();
  const order = new Int32Array(length);
  for (let step = 0; step < length; step++) order[step] = keys[step] - Math.floor(keys[step] / length) * length;
  return order;
}

export function likeMatrix(histories: Omit<Histories, "users">): LikeMatrix {
  const offsets = new Int32Array(histories.offsets.length);
  const items = new Int32Array(histories.item.length);
  const weights = new Float32Array(histories.item.length);
  const latest = new Int32Array(histories.item.length);
  const times = new Float64Array(histories.item.length);
  for (let user = 0; user + 1 < offsets.length; user++) {
    const history = historyOf(histories, user);
    const likes = likesOf(history);
    latest.set(likes.latest, offsets[user]);
    for (let like = 0; like < likes.latest.length; like++)
      times[offsets[user] + like] = history.time[likes.latest[like]];
    items.set(likes.items, offsets[user]);
    weights.set(likes.weights, offsets[user]);
    offsets[user + 1] = offsets[user] + likes.items.length;
  }
  const count = offsets[offsets.length - 1];
  return {
    offsets,
    items: items.subarray(0, count),
    weights: weights.subarray(0, count),
    latest: latest.subarray(0, count),
    times: times.subarray(0, count),
    end: times.subarray(0, count).reduce((last, time) => Math.max(last, time), times[0]),
    itemCount: histories.items.length,
  };
}
