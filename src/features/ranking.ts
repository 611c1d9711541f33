// What a ranker's plan reads. Its rows are a request's candidates, and its histories are of the log's positive events.

import type { Schema } from "../expr/tree.ts";

/** An event has these. A candidate has the user and the time of its request, its own item, and null for the rest. */
export const EVENT_INPUTS = {
  user: "id",
  item: "id",
  time: "time",
  /** 1 for the most valuable type. */
  weight: "number",
  quantity: "number",
} as const satisfies Schema;

/** Only a request has these. */
export const REQUEST_INPUTS = {
  /** The request's time on the calendar. */
  date: "time",
  /** How much the asking user likes the item, after refunds and rejections. Their own events have it too. */
  strength: "number",
  /** Whether it is asked for now: by a server that has had events, or with a history of its own. */
  live: "boolean",
} as const satisfies Schema;

/** What each source of candidates says: the candidate's rank, its score in deviations from the mean, and the best such score. */
export function sourceInputs(source: string): Record<"rank" | "score" | "best", string> {
  const stem = source.replace(/\W+/g, "_");
  return { rank: `${stem}_rank`, score: `${stem}_score`, best: `${stem}_best` };
}

/** Some sources also give the candidate's score for the user's last item alone, which is 1 back, and for those before it. */
export const lastItemInput = (source: string, back: number): string => `${source.replace(/\W+/g, "_")}_last${back}`;

export const isSourceInput = (name: string): boolean => /_(rank|score|best|last\d)$/.test(name);

/** Whether all the candidates of a request have the same. */
export const isSharedInput = (name: string): boolean => /^(user|time|date|live)$|_best$/.test(name);

/** The one table that the plan may join, on `item`. It has each of the catalogue's columns, under this prefix. */
export const ITEMS = "items";
export const ITEM_PREFIX = "item_";

/** It also has these, which are counted over all users in training. */
export const ITEM_STATISTICS = {
  /** The share of users who like it, with half a user added. */
  item_user_share: "number",
  item_events_per_user: "number",
  /** The mean logarithm of its users' numbers of likes. */
  item_audience: "number",
  /** The share of its users who had it in another visit too, and the usual number of days between two such visits. */
  item_return_share: "number",
  item_return_days: "number",
} as const satisfies Schema;
