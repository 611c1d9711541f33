// A later log, read by the columns of training and without the events that the model has.

import { RecsmithError } from "../../base/errors.ts";
import { range } from "../../base/grouping.ts";
import { indexIds } from "../../base/ids.ts";
import type { Run } from "../../base/run.ts";
import { counted } from "../../base/words.ts";
import { tidied } from "../../dataset/cleaning.ts";
import { continuedRoles, type ReadOptions } from "../../dataset/events.ts";
import type { Histories } from "../../dataset/histories.ts";
import { type FoundRoles, findRoles, openWithRoles, type Sought } from "../../dataset/roles.ts";
import type { Engine } from "../../engine/engine.ts";
import type { Source } from "../../io/source.ts";

export async function openLater(
  engine: Engine,
  source: Source,
  trained: FoundRoles,
  sought: Sought,
  options: ReadOptions & Run,
) {
  const files = await openWithRoles(engine, source, options, options, [], trained);
  const columns = { ...continuedRoles(trained, files[0].names), ...options.columns };
  const roles = await findRoles(engine, files, columns, sought);
  return { files: await tidied(engine, files, roles, options), roles, columns };
}

/** Gives a quantity of 0 to the events whose user, item, time and weight the model already holds, as a cumulative export repeats them. */
export function skipTrained(held: Histories, later: Histories, label: string, evenUntimed: boolean, run: Run): void {
  const places = indexIds(held.users);
  const isTimed = [held, later].every(({ time }) => !Number.isNaN(time[0]));
  const eventsOf = ({ offsets }: Histories, user: number) =>
    Array.from(range(offsets[user + 1] - offsets[user]), (step) => offsets[user] + step);
  const identity = ({ items, item, time, eventWeight }: Histories, event: number) =>
    `${isTimed ? time[event] : ""} ${eventWeight[event]} ${items[item[event]]}`;
  const trained = later.users.flatMap((user, place) => {
    const own = places.get(user);
    const known = new Set(own === undefined ? [] : eventsOf(held, own).map((event) => identity(held, event)));
    return eventsOf(later, place).filter((event) => known.has(identity(later, event)));
  });
  if (trained.length > 0 && trained.length === later.item.length)
    throw new RecsmithError(`The model was trained on every row of ${label}. Give later events.`);
  const skipped = isTimed || evenUntimed ? trained : [];
  for (const event of skipped) later.quantity[event] = 0;
  if (skipped.length > 0) run.onNote(`Skipped ${counted(skipped.length, "row")} that the model was trained on.`);
}
