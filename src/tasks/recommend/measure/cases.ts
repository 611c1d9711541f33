// The requests that a model is measured on, each with the later positives that its list should have.

import { type Histories, type History, historyOf, sliceOf } from "../../../dataset/histories.ts";
import { positivesOf } from "../../../dataset/interactions.ts";
import type { Dataset } from "../../../pipeline/dataset.ts";
import { type UserContext, unwantedItems, userContextOf } from "../../../pipeline/user.ts";

export interface Case {
  readonly userContext: UserContext;
  /** By id, since a positive item that the model lacks is a miss. Each gain is 1. */
  readonly gains: ReadonlyMap<string, number>;
}

export interface Cases {
  readonly cases: readonly Case[];
  /** The later users who were left out because the model has no event of theirs. */
  readonly coldUsers: number;
  /** Whether each is a later session, which is asked for its last item with the earlier ones as its history. */
  readonly isOfSessions: boolean;
}

/** A log is of anonymous sessions if fewer of its later users than this share are known, and there are enough to measure. */
const FEW_RETURNING = 0.1;
const ENOUGH_SESSIONS = 100;

/** The items that are positives by events of at least this weight. */
export function targetItems(history: History, targetWeight = 0): Int32Array {
  const quantity = history.quantity.map((own, event) =>
    history.eventWeight[event] >= Math.fround(targetWeight) ? own : 0,
  );
  return positivesOf({ ...history, quantity }).items;
}

/** With `repeats`, what a user has seen is wanted too. Without `bySession`, no log is taken for one of sessions. */
export function casesOf(
  dataset: Dataset,
  later: Histories,
  { repeats = dataset.contents.settings.repeats, bySession = true } = {},
): Cases {
  const { offsets, time } = later;
  const isKnown = later.users.map((user) => dataset.userIndex.has(user));
  const goesOn = (user: number) => time[offsets[user]] < time[offsets[user + 1] - 1];
  const isOfSessions =
    bySession &&
    isKnown.filter(Boolean).length < FEW_RETURNING * isKnown.length &&
    isKnown.filter((_, user) => goesOn(user)).length >= ENOUGH_SESSIONS;
  const numbers = later.items.map((id) => dataset.itemIndex.get(id) ?? -1);
  const cases: Case[] = [];
  let coldUsers = 0;
  for (const [place, user] of later.users.entries()) {
    const all = historyOf(later, place);
    const seen = isOfSessions ? all.time.indexOf(all.time[all.time.length - 1]) : 0;
    const wanted = targetItems(sliceOf(all, seen), dataset.contents.settings.targetWeight);
    if (wanted.length === 0) continue;
    if (!isKnown[place] && seen === 0) {
      coldUsers++;
      continue;
    }
    const userContext = userContextOf(dataset, { user, events: asGiven(sliceOf(all, 0, seen), numbers) });
    const unwanted = unwantedItems(dataset, userContext.history, repeats);
    const open = [...wanted].filter((item) => !unwanted.has(numbers[item]));
    if (open.length > 0) cases.push({ userContext, gains: new Map(open.map((item) => [later.items[item], 1])) });
  }
  return { cases, coldUsers, isOfSessions };
}

/** As a request's own history would have them: with no times, and only the items that the model knows. */
function asGiven({ item, eventWeight, quantity }: History, numbers: readonly number[]): History {
  const isKept = (_: number, event: number) => numbers[item[event]] >= 0;
  const kept = item.filter(isKept).map((own) => numbers[own]);
  return {
    item: kept,
    time: new Float64Array(kept.length).fill(Number.NaN),
    eventWeight: eventWeight.filter(isKept),
    quantity: quantity.filter(isKept),
  };
}
