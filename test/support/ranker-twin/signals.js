// The ranker's automatic features, each written out by hand for one request and one item. The plan must equal them.

import { DAY, HOUR } from "../../../src/base/durations.ts";
import { meanOf } from "../../../src/metrics/classification.ts";
import { VISIT_GAP } from "./touches.js";

/** The names of the half-lives, from the shortest. */
const SPANS = ["latest", "recent", "medium-term", "long-term"];

const NONE = Number.NaN;

const days = (length) => length / DAY;

export function automaticSignals(scene) {
  const isTimed = !Number.isNaN(scene.at);
  const own = [...scene.touches.byItem].filter(([, { strength }]) => strength > 0);
  return Object.assign(
    popularitySignals(scene, own),
    historySignals(scene),
    isTimed && { ...trendSignals(scene), ...timingSignals(scene) },
    scene.facts.prices.length > 0 && priceSignals(scene, own),
    ...scene.facts.groups.map((group) => groupSignals(group, own, isTimed)),
  );
}

function spread(values) {
  const known = Float64Array.from(values).filter(Number.isFinite);
  const mean = meanOf(known);
  return { mean, deviation: Math.sqrt(meanOf(known.map((value) => (value - mean) ** 2))) };
}

function popularitySignals({ dataset, facts }, own) {
  const standing = (item) => Math.log((dataset.popularity[item] + 0.5) / dataset.contents.histories.users.length);
  const taste = spread(own.map(([item]) => standing(item)));
  return {
    "item's popularity": standing,
    "item's events for each of its users": (item) => facts.repeats[item],
    "how active the item's users are": (item) => facts.audience[item],
    "activity against the item's users": (item) => Math.log(own.length) - facts.audience[item],
    "user's likes": own.length,
    "popularity of the user's likes": taste.mean,
    "popularity against the user's usual": (item) => (standing(item) - taste.mean) / (taste.deviation + 0.3),
  };
}

/** A feature of the user's own events with an item, which is missing if they have none. */
const touched =
  ({ byItem }, read) =>
  (item) => {
    const touch = byItem.get(item);
    return touch ? read(touch) : NONE;
  };

function historySignals({ touches, dataset }) {
  const all = [...touches.byItem.values()];
  const usualStrength = meanOf(Float64Array.from(all, ({ strength }) => strength));
  return {
    "user's events for each item": meanOf(Float64Array.from(all, ({ events }) => events)),
    "user's events with the item": touched(touches, ({ events }) => events),
    "strength of the user's like": touched(touches, ({ strength }) => strength / usualStrength),
    "user's best event with the item": touched(touches, ({ eventWeight }) => eventWeight / dataset.topWeight),
    "user's last event with the item": touched(touches, ({ lastWeight }) => lastWeight / dataset.topWeight),
  };
}

function trendSignals({ counters, dataset }) {
  const totals = SPANS.map((_, span) => counters.count(span));
  // A tenth of an event keeps the ratios of a rare item finite.
  const share = (span, item) => Math.log((counters.count(span, item) + 0.1) / totals[span]);
  const longest = SPANS.length - 1;
  const bySpan = SPANS.flatMap((name, span) => [
    [`item's ${name} share of events`, (item) => share(span, item)],
    ...(span < longest ? [[`item's ${name} trend`, (item) => share(span, item) - share(span + 1, item)]] : []),
  ]);
  return {
    ...Object.fromEntries(bySpan),
    "item's long-term trend": (item) =>
      share(longest, item) - Math.log((dataset.popularity[item] + 0.5) / dataset.contents.histories.users.length),
    "item's rate of the most valuable event": (item) =>
      counters.count(longest, item, true) / counters.count(longest, item),
    "item's age in days": (item) => days(counters.last() - counters.first(item)),
    "days since the item's last event": (item) => days(counters.last() - counters.last(item)),
  };
}

function timingSignals({ touches, at, date }) {
  const { visits, first, last } = touches;
  const isLive = at - last <= VISIT_GAP;
  return {
    "user's visits": visits,
    "days since the user's first event": days(at - first),
    "days since the user's last event": days(at - last),
    "hour of a live request": isLive ? (date % DAY) / HOUR : NONE,
    "weekday of a live request": isLive ? (Math.floor(days(date)) + 3) % 7 : NONE,
    "days since the user last had the item": touched(touches, (touch) => days(at - touch.last)),
    "days since the user first had the item": touched(touches, (touch) => days(at - touch.first)),
    "days from the user's last event with the item to their last of all": touched(touches, (touch) =>
      days(last - touch.last),
    ),
    "user's visits with the item": touched(touches, (touch) => touch.visits),
    "share of the user's visits with the item": touched(touches, (touch) => touch.visits / (visits + 1)),
    "user's visits since the item": touched(touches, ({ lastVisit }) => visits - lastVisit),
    "how overdue the item is": touched(touches, (touch) =>
      touch.visits > 1 ? ((at - touch.last) * (touch.visits - 1)) / (touch.last - touch.first) : NONE,
    ),
    ...Object.fromEntries(
      SPANS.map((name, span) => [`user's ${name} visits with the item`, touched(touches, ({ faded }) => faded[span])]),
    ),
  };
}

function priceSignals({ facts: { prices } }, own) {
  const usual = spread(own.map(([item]) => prices[item]));
  return {
    price: (item) => Math.exp(prices[item]),
    "price against the user's usual": (item) => Math.exp(prices[item] - usual.mean),
    "price within the user's range": (item) => Math.abs(prices[item] - usual.mean) / (usual.deviation + 0.3),
  };
}

/** For an item in several groups, such as genres, the mean over them. */
function groupSignals({ name, members }, own, isTimed) {
  function shareBy(weightOf) {
    const sums = new Map();
    const total = own.reduce((sum, [, touch]) => sum + weightOf(touch), 0);
    for (const [item, touch] of own)
      for (const group of members[item]) sums.set(group, (sums.get(group) ?? 0) + weightOf(touch));
    return (item) =>
      members[item].reduce((sum, group) => sum + (sums.get(group) ?? 0), 0) / (total * members[item].length);
  }
  return {
    [`user's share of likes in the item's ${name}`]: shareBy(() => 1),
    ...(isTimed && { [`user's recent share in the item's ${name}`]: shareBy(({ faded }) => faded[1]) }),
  };
}
