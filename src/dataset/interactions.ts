import { rememberingLast } from "../base/lazy.ts";
import type { Histories, History } from "./histories.ts";

/** One user's positive interactions: the items, each once, and how much. */
interface Positives {
  readonly items: Int32Array;
  readonly weights: Float32Array;
  /** The place in the history of the last event that added to each. */
  readonly latest: Int32Array;
}

/** Users by items in compressed rows: row r is at offsets[r] up to offsets[r + 1]. */
export interface InteractionMatrix extends Positives {
  readonly offsets: Int32Array;
  readonly itemCount: number;
  /** The times of the latest events, and the last of all. NaN where the log has no times. */
  readonly times: Float64Array;
  readonly end: number;
  /** What the rows were folded from. */
  readonly events: Omit<Histories, "users" | "items">;
}

/** What retrievers learn from. */
export interface Interactions extends InteractionMatrix {
  /** A row for each session or order, if the log has them. Those from `firstGuest` on have no user. */
  readonly baskets?: InteractionMatrix & { readonly firstGuest: number };
}

function roomFor(events: number): Positives {
  // Taking memory from the system costs more than folding a usual history, so it is taken once.
  const memory = new ArrayBuffer(12 * events);
  return {
    items: new Int32Array(memory, 0, events),
    weights: new Float32Array(memory, 4 * events, events),
    latest: new Int32Array(memory, 8 * events, events),
  };
}

const firstOf = ({ items, weights, latest }: Positives, count: number): Positives => ({
  items: items.subarray(0, count),
  weights: weights.subarray(0, count),
  latest: latest.subarray(0, count),
});

/**
 * Folds the events `from` up to `to` into positives, for training and for a request alike. They go after the first `filled`, and it
 * gives the new number.
 *
 * For each item and kind of event, quantities run up a balance that never falls below 0: a refund cancels what was
 * bought before it, and nothing bought after. A rejection cancels all that came before it. An item's strength is Σ eventWeight × log₂(1 + balance) over the kinds.
 */
function foldPositives(
  events: History,
  from: number,
  to: number,
  { items, weights, latest }: Positives,
  filled: number,
): number {
  const { item, eventWeight, quantity } = events;
  const order = byItemAndWeight(events, from, to);
  let count = filled;
  let balance = 0;
  // Of the item in hand. Rejections have a weight of 0, so they come before its other events.
  let rejectedAt = -1;
  for (let step = 0; step < order.length; step++) {
    const event = order[step] | 0;
    const next = step + 1 < order.length ? order[step + 1] | 0 : event;
    const isLastOfItem = next === event || item[next] !== item[event];
    if (eventWeight[event] === 0 && quantity[event] < 0) rejectedAt = event;
    const added = event > rejectedAt ? quantity[event] : 0;
    // The margin keeps 0.1 + 0.2 − 0.3 from leaving a positive behind.
    balance = balance + added > balance * 1e-6 ? balance + added : 0;
    if (added > 0) latest[count] = Math.max(latest[count], event - from);
    if (!isLastOfItem && eventWeight[next] === eventWeight[event]) continue;
    weights[count] += eventWeight[event] * Math.log2(1 + balance);
    balance = 0;
    if (!isLastOfItem) continue;
    rejectedAt = -1;
    if (weights[count] > 0) items[count++] = item[event];
    else latest[count] = 0;
  }
  return count;
}

/** Every source of a request asks for the same history's. The arrays are shared, and must not be changed. */
export const positivesOf = rememberingLast((history: History): Positives => {
  const positives = roomFor(history.item.length);
  return firstOf(positives, foldPositives(history, 0, history.item.length, positives, 0));
});

let sortingRoom = new Float64Array(1024);

/** The events' places, valid until the next call. Each is sorted as one number, which takes no call for each comparison. */
function byItemAndWeight({ item, eventWeight }: History, from: number, to: number): Float64Array {
  const length = to - from;
  const kinds: number[] = [];
  for (let event = from; event < to; event++) if (!kinds.includes(eventWeight[event])) kinds.push(eventWeight[event]);
  if (kinds.length > 1) kinds.sort((a, b) => a - b);
  if (length > sortingRoom.length) sortingRoom = new Float64Array(2 * length);
  const keys = sortingRoom.subarray(0, length);
  for (let event = from; event < to; event++)
    keys[event - from] = (item[event] * kinds.length + kinds.indexOf(eventWeight[event])) * length + event - from;
  keys.sort();
  for (let step = 0; step < length; step++) keys[step] += from - Math.floor(keys[step] / length) * length;
  return keys;
}

export function interactionMatrix(histories: Omit<Histories, "users">): InteractionMatrix {
  const starts = histories.offsets;
  const { length } = histories.item;
  const offsets = new Int32Array(starts.length);
  const positives = roomFor(length);
  const times = new Float64Array(length);
  for (let user = 0; user + 1 < offsets.length; user++) {
    offsets[user + 1] = foldPositives(histories, starts[user], starts[user + 1], positives, offsets[user]);
    for (let entry = offsets[user]; entry < offsets[user + 1]; entry++)
      times[entry] = histories.time[starts[user] + positives.latest[entry]];
  }
  const count = offsets[offsets.length - 1];
  let end = times[0];
  for (let entry = 0; entry < count; entry++) end = Math.max(end, times[entry]);
  return {
    offsets,
    ...firstOf(positives, count),
    times: times.subarray(0, count),
    end,
    itemCount: histories.items.length,
    events: {
      offsets: starts,
      item: histories.item,
      time: histories.time,
      eventWeight: histories.eventWeight,
      quantity: histories.quantity,
    },
  };
}

/** From the first positive to the last, in milliseconds. NaN if the log has no times. */
export const spanOf = ({ times, end }: InteractionMatrix): number =>
  end - times.reduce((first, time) => Math.min(first, time), end);
