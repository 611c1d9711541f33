// The ranker's automatic features. Each is a share, a ratio or a length of time, so that it means the same at every
// cut-off. A folder of format 3 has no plan and gets this one, so a label never changes its meaning.

import { DAY, HOUR, MINUTE } from "../../base/durations.ts";
import { mapValues } from "../../base/grouping.ts";
import { VISIT_GAP } from "../../dataset/histories.ts";
import type { Schema } from "../../expr/tree.ts";
import {
  EVENT_INPUTS,
  ITEM_PREFIX,
  ITEM_STATISTICS,
  ITEMS,
  lastItemInput,
  REQUEST_INPUTS,
  sourceInputs,
} from "../ranking.ts";
import { call, constant, cook, input, objectSource, options, properties, type Term } from "./recipe.ts";

export interface RankingShape {
  /** In milliseconds, from the shortest. None if the log has no times. */
  readonly halfLives: readonly number[];
  readonly sources: readonly { readonly name: string; readonly isPersonal: boolean; readonly lastItems?: number }[];
  /** Whether the model follows the log. It then has the features of order and of returns too. */
  readonly follows?: boolean;
  /** The columns that say what an item costs, and which groups it is in. */
  readonly price?: string;
  readonly groups: readonly { readonly name: string; readonly isList: boolean }[];
}

type Feature = readonly [id: string, label: string, term: Term];

const SPANS = ["latest", "recent", "medium-term", "long-term"];

const [user, item, time, weight, date, strength] = ["user", "item", "time", "weight", "date", "strength"].map(input);
const minus = (a: Term, b: Term) => call("subtract", a, b);
const plus = (a: Term, b: Term) => call("add", a, b);
const over = (a: Term, b: Term) => call("divide", a, b);
const daysBetween = (earlier: Term, later: Term) => over(minus(later, earlier), DAY);
const idOf = (text: string) => text.replace(/\W+/g, "_");

const ofUser = constant("ofUser", options({ by: user, at: time }));
const ofPair = constant("ofPair", options({ by: [user, item], at: time }));
const isLiked = constant("isLiked", call("greater", strength, 0));
const eachItem = constant("eachItem", options({ once: [user, item] }, ofUser));
const eachLike = constant("eachLike", options({ where: isLiked }, eachItem));
const likes = constant("likes", call("count", eachLike));
const pairEvents = constant("pairEvents", call("count", ofPair));
const hasHad = constant("hasHad", call("greater", pairEvents, 0));
const popularity = constant("popularity", call("log", input("item_user_share")));
const visit = constant("visit", call("sessionNumber", options({ gap: `${VISIT_GAP / MINUTE}m` }, ofUser)));
const eachVisit = constant("eachVisit", options({ once: [user, item, visit] }, ofPair));

/** Missing for an item that the user has had no event with. */
const ifHad = (term: Term) => call("when", hasHad, term);

/** The mean of a value over the user's likes, and the distance from that which counts as 1. */
function usual(name: string, value: Term): { mean: Term; reach: Term } {
  const known = constant(`${name}Likes`, call("sum", call("not", call("isNull", value)), eachLike));
  const deviation = call(
    "multiply",
    call("fillMissing", call("deviation", value, eachLike), 0),
    call("sqrt", over(minus(known, 1), known)),
  );
  return {
    mean: constant(`${name}Mean`, call("mean", value, eachLike)),
    reach: constant(`${name}Reach`, plus(deviation, 0.3)),
  };
}

function popularityFeatures(): Feature[] {
  const { mean, reach } = usual("popularity", popularity);
  const audience = input("item_audience");
  return [
    ["popularity", "item's popularity", popularity],
    ["item_repeats", "item's events for each of its users", input("item_events_per_user")],
    ["audience", "how active the item's users are", audience],
    ["activity_gap", "activity against the item's users", minus(call("log", likes), audience)],
    ["likes", "user's likes", likes],
    ["taste", "popularity of the user's likes", mean],
    ["taste_gap", "popularity against the user's usual", over(minus(popularity, mean), reach)],
  ];
}

const HISTORY_FEATURES: readonly Feature[] = [
  ["user_repeats", "user's events for each item", over(call("count", ofUser), call("count", eachItem))],
  ["pair_events", "user's events with the item", ifHad(pairEvents)],
  ["pair_strength", "strength of the user's like", ifHad(over(strength, call("mean", strength, eachItem)))],
  ["pair_best", "user's best event with the item", call("max", weight, ofPair)],
  ["pair_last", "user's last event with the item", call("lag", weight, ofPair)],
];

function trendFeatures(halfLives: readonly Term[]): Feature[] {
  const ofAll = constant("ofAll", options({ at: time }));
  const ofItem = constant("ofItem", options({ by: item, at: time }));
  const counted = (span: number, of: Term, where?: Term) =>
    call("decayedCount", options({ halfLife: halfLives[span], untilLastEvent: true, where }, of));
  // A tenth of an event keeps the ratios of a rare item finite.
  const shares = SPANS.map((_, span) =>
    constant(`share${span}`, call("log", over(plus(counted(span, ofItem), 0.1), counted(span, ofAll)))),
  );
  const longest = SPANS.length - 1;
  const lastEvent = constant("lastEvent", call("max", time, ofAll));
  return [
    ...SPANS.flatMap((name, span): Feature[] => [
      [`share_${idOf(name)}`, `item's ${name} share of events`, shares[span]],
      [
        `trend_${idOf(name)}`,
        `item's ${name} trend`,
        minus(shares[span], span < longest ? shares[span + 1] : popularity),
      ],
    ]),
    [
      "top_rate",
      "item's rate of the most valuable event",
      over(counted(longest, ofItem, call("equal", weight, 1)), counted(longest, ofItem)),
    ],
    ["item_age", "item's age in days", daysBetween(call("min", time, ofItem), lastEvent)],
    ["item_idle", "days since the item's last event", daysBetween(call("max", time, ofItem), lastEvent)],
  ];
}

const visits = constant("visits", call("fillMissing", call("max", visit, ofUser), 0));
const userFirst = constant("userFirst", call("min", time, ofUser));
const userLast = constant("userLast", call("max", time, ofUser));
const isInVisit = constant("isInVisit", call("atMost", minus(time, userLast), VISIT_GAP));
const pairFirst = constant("pairFirst", call("min", time, ofPair));
const pairLast = constant("pairLast", call("max", time, ofPair));
const pairVisits = constant("pairVisits", ifHad(call("count", eachVisit)));
const usualGap = constant("usualGap", over(minus(pairLast, pairFirst), minus(pairVisits, 1)));

function timingFeatures(halfLives: readonly Term[]): Feature[] {
  return [
    ["visits", "user's visits", visits],
    ["user_age", "days since the user's first event", daysBetween(userFirst, time)],
    ["user_idle", "days since the user's last event", daysBetween(userLast, time)],
    ["hour", "hour of a live request", call("when", isInVisit, over(call("modulo", date, DAY), HOUR))],
    ["weekday", "weekday of a live request", call("when", isInVisit, call("weekday", date))],
    ["pair_idle", "days since the user last had the item", daysBetween(pairLast, time)],
    ["pair_age", "days since the user first had the item", daysBetween(pairFirst, time)],
    ["pair_lag", "days from the user's last event with the item to their last of all", daysBetween(pairLast, userLast)],
    ["pair_visits", "user's visits with the item", pairVisits],
    ["pair_visit_share", "share of the user's visits with the item", over(pairVisits, plus(visits, 1))],
    ["visits_since", "user's visits since the item", minus(visits, call("max", visit, ofPair))],
    ["overdue", "how overdue the item is", over(minus(time, pairLast), usualGap)],
    ...SPANS.map(
      (name, span): Feature => [
        `pair_visits_${idOf(name)}`,
        `user's ${name} visits with the item`,
        ifHad(call("decayedCount", options({ halfLife: halfLives[span] }, eachVisit))),
      ],
    ),
  ];
}

/** What changes from minute to minute, for a request that is live. */
function freshnessFeatures([shortest]: readonly number[]): Feature[] {
  const counted = (halfLife: number, by?: Term) =>
    call("decayedCount", options({ by, at: time, halfLife: `${Math.round(halfLife)}ms`, untilLastEvent: true }));
  const shareAt = (halfLife: number) => call("log", over(plus(counted(halfLife, item), 0.1), counted(halfLife)));
  const share = constant("shareNow", shareAt(shortest / 6));
  return [
    ["live", "whether the request is live", input("live")],
    ["share_now", "item's share of events just now", share],
    ["trend_now", "item's trend just now", minus(share, shareAt(shortest))],
  ];
}

function returnFeatures(): Feature[] {
  const itemGap = input("item_return_days");
  const userGap = constant("userGap", over(daysBetween(userFirst, userLast), minus(visits, 1)));
  return [
    ["user_gap", "user's usual days between visits", userGap],
    ["user_overdue", "how overdue the user is", over(daysBetween(userLast, time), userGap)],
    ["pair_gap", "user's usual days between visits with the item", over(usualGap, DAY)],
    ["item_gap", "item's usual days between a user's visits", itemGap],
    ["item_overdue", "how overdue the item is, by its usual gap", over(daysBetween(pairLast, time), itemGap)],
    ["item_returns", "share of the item's users who return to it", input("item_return_share")],
    [
      "pair_pace",
      "share of the user's visits with the item, since their first with it",
      over(pairVisits, plus(minus(visits, call("min", visit, ofPair)), 1)),
    ],
  ];
}

/** The likeness of the user's last item to the candidate, in what only the plan knows. */
function orderFeatures(groups: RankingShape["groups"]): Feature[] {
  const lastPopularity = call("lag", popularity, ofUser);
  return [
    ["popularity_step", "popularity against the last item's", minus(popularity, lastPopularity)],
    ...groups.map(({ name }, place): Feature => {
      const ofGroup = options({ by: [user, input(ITEM_PREFIX + name)], at: time });
      return [
        `group${place + 1}_lag`,
        `days from the user's last event in the item's ${name} to their last of all`,
        daysBetween(call("max", time, ofGroup), userLast),
      ];
    }),
  ];
}

function priceFeatures(column: string): Feature[] {
  const logPrice = constant("logPrice", call("log", input(column)));
  const { mean, reach } = usual("price", logPrice);
  return [
    ["price", "price", call("exp", logPrice)],
    ["price_ratio", "price against the user's usual", call("exp", minus(logPrice, mean))],
    ["price_gap", "price within the user's range", over(call("abs", minus(logPrice, mean)), reach)],
  ];
}

/** For an item in several groups, such as genres, the mean over them. */
function groupFeatures(name: string, place: number, halfLife?: Term): Feature[] {
  const by = [user, input(ITEM_PREFIX + name)];
  const id = `group${place + 1}`;
  const share: Feature = [
    `${id}_share`,
    `user's share of likes in the item's ${name}`,
    over(call("sum", isLiked, options({ by }, eachItem)), likes),
  ];
  if (halfLife === undefined) return [share];
  const recently = constant("recently", options({ by: user, where: isLiked, halfLife }, eachVisit));
  const recent = over(call("decayedCount", options({ by }, recently)), call("decayedCount", recently));
  return [share, [`${id}_recent_share`, `user's recent share in the item's ${name}`, recent]];
}

const ORDINALS = ["last", "second last", "third last"];
const backs = (count = 0) => Array.from({ length: count }, (_, place) => place + 1);

function sourceFeatures(sources: RankingShape["sources"]): Feature[] {
  const own = sources.flatMap(({ name, lastItems }): Feature[] => {
    const [rank, score, best] = Object.values(sourceInputs(name)).map(input);
    return [
      [`rank_by_${idOf(name)}`, `rank by ${name}`, rank],
      [`score_by_${idOf(name)}`, `score by ${name}`, score],
      [`score_by_${idOf(name)}_to_best`, `score by ${name}, against its best`, over(score, best)],
      ...backs(lastItems).map(
        (back): Feature => [
          `last${back}_by_${idOf(name)}`,
          `score by ${name}, for the ${ORDINALS[back - 1]} item`,
          input(lastItemInput(name, back)),
        ],
      ),
    ];
  });
  const personal = sources.filter(({ isPersonal }) => isPersonal).map(({ name }) => input(sourceInputs(name).score));
  return [...own, ["agreement", "agreement of the sources", personal.reduce(plus)]];
}

/** The plan, what each output is called in explanations and reports, and both as a config file. */
export function rankingRecipe({ halfLives: lengths, sources, follows, price, groups }: RankingShape) {
  const halfLives = lengths.map((length, span) => constant(`halfLife${span}`, `${Math.round(length)}ms`));
  const all = [
    ...popularityFeatures(),
    ...HISTORY_FEATURES,
    ...(halfLives.length > 0 ? [...trendFeatures(halfLives), ...timingFeatures(halfLives)] : []),
    ...(follows ? [...freshnessFeatures(lengths), ...returnFeatures(), ...orderFeatures(groups)] : []),
    ...(price === undefined ? [] : priceFeatures(ITEM_PREFIX + price)),
    ...groups.flatMap(({ name }, place) => groupFeatures(name, place, halfLives[1])),
    ...sourceFeatures(sources),
  ];
  const columns: Schema = {
    ...ITEM_STATISTICS,
    ...(price !== undefined && { [ITEM_PREFIX + price]: "number" }),
    ...Object.fromEntries(groups.map(({ name, isList }) => [ITEM_PREFIX + name, isList ? "id[]" : "id"])),
  };
  const ofSources = sources
    .flatMap(({ name, lastItems }) => [
      ...Object.values(sourceInputs(name)),
      ...backs(lastItems).map((back) => lastItemInput(name, back)),
    ])
    .map((name) => [name, "number"]);
  const labels = Object.fromEntries(all.map(([id, label]) => [id, label]));
  const recipe = {
    schema: { ...EVENT_INPUTS, ...REQUEST_INPUTS, ...Object.fromEntries(ofSources) },
    joins: [{ name: ITEMS, columns, on: "item", key: "item" }],
    outputs: Object.fromEntries(all.map(([id, , term]) => [id, term])),
  };
  const labelSource = objectSource(properties(mapValues(labels, (label) => JSON.stringify(label))));
  return {
    labels,
    ...cook(recipe, (plan) => [`ranker: ${objectSource([`features: ${plan}`, `labels: ${labelSource}`])}`]),
  };
}
