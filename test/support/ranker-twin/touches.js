// One user's events, folded by item as of a request.
import { MINUTE } from "../../../src/base/durations.ts";
import { positivesOf } from "../../../src/dataset/interactions.ts";
import { fade } from "./counters.js";

/** After so long without an event, the next starts another visit. */
export const VISIT_GAP = 30 * MINUTE;

/** An event with no time, as a request adds them, is at `at`. */
export function touchesOf(history, at, halfLives) {
  const byItem = new Map();
  let visits = 0;
  let first = Number.NaN;
  let last = Number.NaN;
  let fades = [];
  for (let event = 0; event < history.item.length; event++) {
    const item = history.item[event];
    if (history.quantity[event] <= 0) continue;
    const time = Number.isNaN(history.time[event]) ? at : history.time[event];
    const eventWeight = history.eventWeight[event];
    if (visits === 0) first = time;
    if (visits === 0 || time - last > VISIT_GAP) visits++;
    // The lines of an order share a time.
    if (time !== last) fades = halfLives.map((halfLife) => fade(Math.max(at - time, 0), halfLife));
    last = time;
    let touch = byItem.get(item);
    if (!touch) {
      touch = {
        strength: 0,
        events: 0,
        eventWeight,
        lastWeight: eventWeight,
        first: time,
        last,
        visits: 0,
        lastVisit: 0,
        faded: halfLives.map(() => 0),
      };
      byItem.set(item, touch);
    }
    touch.events++;
    touch.eventWeight = Math.max(touch.eventWeight, eventWeight);
    touch.lastWeight = eventWeight;
    touch.last = time;
    if (touch.lastVisit === visits) continue;
    touch.visits++;
    touch.lastVisit = visits;
    for (let span = 0; span < fades.length; span++) touch.faded[span] += fades[span];
  }
  const positives = positivesOf(history);
  for (let entry = 0; entry < positives.items.length; entry++)
    byItem.get(positives.items[entry]).strength = positives.weights[entry];
  return { byItem, visits, first, last };
}
