// Whom a list is for: what the model holds of them, and what has come since.

import { RecsmithError } from "../base/errors.ts";
import { option } from "../base/option-names.ts";
import { continued, type History, historyOf, inTimeOrder, NO_EVENTS } from "../dataset/histories.ts";
import type { ContentFeatures } from "../embed/content-features.ts";
import type { Dataset } from "./dataset.ts";

export interface UserContext {
  readonly user?: string;
  readonly history: History;
  readonly features?: ContentFeatures;
}

export interface UserInput {
  readonly user?: string;
  /** Other users of the model, whose events have joined theirs since training. */
  readonly joined?: readonly string[];
  /** Their events since training, in any order. */
  readonly events?: History;
  /** Items that come after all those, each as an event of the most valuable type. Unknown ones are ignored. */
  readonly history?: readonly string[];
  readonly attributes?: Readonly<Record<string, unknown>>;
}

/** What the model holds of these users, one after another. */
export function trainedHistory({ userIndex, contents }: Dataset, users: readonly (string | undefined)[]): History {
  const places = users.flatMap((user) => (user === undefined ? [] : (userIndex.get(user) ?? [])));
  return places.length === 0
    ? NO_EVENTS
    : places.map((place) => historyOf(contents.histories, place)).reduce(continued);
}

export function userContextOf(
  dataset: Dataset,
  { user, joined = [], events = NO_EVENTS, history = [], attributes = {} }: UserInput,
): UserContext {
  const { userTable, contents } = dataset;
  if (!userTable && Object.keys(attributes).length > 0)
    throw new RecsmithError(`The model knows no attributes of users. Train it with ${option("users", "FILE")}.`);
  const item = Int32Array.from(dataset.indicesOf(history));
  const added = {
    item,
    time: new Float64Array(item.length).fill(Number.NaN),
    eventWeight: new Float32Array(item.length).fill(dataset.topWeight),
    quantity: new Float32Array(item.length).fill(1),
  };
  const past = trainedHistory(dataset, [user, ...joined]);
  const all = continued(inTimeOrder(continued(past, events)), added);
  const { recency } = contents.settings;
  return {
    user,
    history: recency && item.length > 1 ? { ...all, given: { count: item.length, recency } } : all,
    features: userTable?.describe(user, attributes),
  };
}

/**
 * The items that a user is not offered: those that they rejected and have not had since and, unless `repeats`, those
 * with an event that makes an item seen, whether or not it was positive.
 */
export function unwantedItems(
  { topWeight, contents }: Dataset,
  { item, eventWeight, quantity }: History,
  repeats: boolean,
): Set<number> {
  const { seen = [topWeight] } = contents.settings;
  const unwanted = new Set<number>();
  for (let event = 0; event < item.length; event++) {
    const weight = eventWeight[event];
    if ((!repeats && seen.includes(weight)) || (weight === 0 && quantity[event] < 0)) unwanted.add(item[event]);
    else if (weight === topWeight && quantity[event] > 0) unwanted.delete(item[event]);
  }
  return unwanted;
}
