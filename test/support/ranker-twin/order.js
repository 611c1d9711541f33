// The features of order, freshness and returns, straight from the events.

import { DAY } from "../../../src/base/durations.ts";
import { VISIT_GAP } from "./touches.js";

const eventsOf = ({ item, time, quantity }, from = 0, to = item.length) =>
  Array.from({ length: to - from }, (_, event) => ({ item: item[from + event], time: time[from + event] })).filter(
    (_, event) => quantity[from + event] > 0,
  );
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** `later` are everyone's positive events since training. */
export function orderSignals({ dataset, facts, touches, history, later, at }) {
  const { histories, settings } = dataset.contents;
  const own = eventsOf(history);
  const all = [...eventsOf(histories), ...later];
  const end = Math.max(...all.map(({ time }) => time));
  function shareAt(halfLife) {
    const counts = new Map();
    for (const { item, time } of all)
      for (const key of [item, "all"])
        counts.set(key, (counts.get(key) ?? 0) + 2 ** ((time - end) / Math.round(halfLife)));
    return (item) => Math.log(((counts.get(item) ?? 0) + 0.1) / counts.get("all"));
  }
  const [shortest] = settings.ranking.halfLives;
  const shareNow = shareAt(shortest / 6);
  const shareLatest = shareAt(shortest);

  const byUser = histories.users.map((_, user) =>
    eventsOf(histories, histories.offsets[user], histories.offsets[user + 1]),
  );
  const gapsOf = (item) =>
    byUser.map((events) => {
      const times = events.flatMap((event) => (event.item === item ? event.time : []));
      return times.map((time, place) => time - times[place - 1]).filter((gap) => gap > VISIT_GAP);
    });
  const itemGap = (item) =>
    Math.fround(
      Math.exp(
        mean(
          gapsOf(item)
            .flat()
            .map((gap) => Math.log(gap / DAY)),
        ),
      ),
    );
  const userGap = (touches.last - touches.first) / DAY / (touches.visits - 1);
  const visitOf = (place) =>
    own.slice(0, place + 1).filter((event, step) => !(event.time - own[step - 1]?.time <= VISIT_GAP)).length;
  const touched = (value) => (item) => (touches.byItem.has(item) ? value(touches.byItem.get(item), item) : Number.NaN);
  const popularity = (item) => Math.log((dataset.popularity[item] + 0.5) / histories.users.length);
  const groupLags = facts.groups.map(({ name, members }) => [
    `days from the user's last event in the item's ${name} to their last of all`,
    (item) =>
      (touches.last -
        mean(
          members[item].flatMap((group) => own.findLast((event) => members[event.item].includes(group))?.time ?? []),
        )) /
      DAY,
  ]);
  return {
    "whether the request is live": 0,
    "item's share of events just now": shareNow,
    "item's trend just now": (item) => shareNow(item) - shareLatest(item),
    "user's usual days between visits": userGap,
    "how overdue the user is": (at - touches.last) / DAY / userGap,
    "user's usual days between visits with the item": touched(
      ({ first, last, visits }) => (last - first) / DAY / (visits - 1),
    ),
    "item's usual days between a user's visits": itemGap,
    "how overdue the item is, by its usual gap": touched(({ last }, item) => (at - last) / DAY / itemGap(item)),
    "share of the item's users who return to it": (item) =>
      Math.fround(gapsOf(item).filter((gaps) => gaps.length > 0).length / dataset.popularity[item]),
    "share of the user's visits with the item, since their first with it": touched(
      ({ visits }, item) => visits / (touches.visits - visitOf(own.findIndex((event) => event.item === item)) + 1),
    ),
    "popularity against the last item's": (item) => popularity(item) - popularity(own.at(-1)?.item),
    ...Object.fromEntries(groupLags),
  };
}
