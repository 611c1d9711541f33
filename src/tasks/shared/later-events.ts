// A later log, read by the columns of training and without the events that the model has.

import { RecsmithError } from "../../base/errors.ts";
import { indexIds } from "../../base/ids.ts";
import type { Run } from "../../base/run.ts";
import { counted } from "../../base/words.ts";
import { tidied } from "../../dataset/cleaning.ts";
import { continuedRoles, type ReadOptions } from "../../dataset/events.ts";
import { timeSpanOf } from "../../dataset/held-histories.ts";
import { type HeldHistories, type Histories, historyOf } from "../../dataset/histories.ts";
import { type Changes, hiddenUsers } from "../../dataset/intake/changes.ts";
import { deletionTimes } from "../../dataset/intake/deleted.ts";
import { namesOf } from "../../dataset/intake/intake.ts";
import { type FoundRoles, findRoles, openWithRoles, type Sought } from "../../dataset/roles.ts";
import type { Engine } from "../../engine/engine.ts";
import type { Source } from "../../io/source.ts";

/** How later events are read, and what servers have changed in the model's folder. */
export type LaterReading = ReadOptions & Run & { readonly changes: Changes };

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

/** Gives a quantity of 0 to the events whose user, item, time and weight the model already holds, as a cumulative export repeats them. Up to the `tolerated` share, they are kept. */
export function skipTrained(
  held: HeldHistories,
  later: Histories,
  label: string,
  { evenUntimed = false, tolerated = 0 },
  run: Run,
): void {
  const places = indexIds(held.users);
  const isTimed = [held, later].every((histories) => !Number.isNaN(timeSpanOf(histories)[0]));
  function identitiesOf(histories: HeldHistories, user: number): string[] {
    const { item, time, eventWeight } = historyOf(histories, user);
    return Array.from(
      item,
      (own, event) => `${isTimed ? time[event] : ""} ${eventWeight[event]} ${histories.items[own]}`,
    );
  }
  const trained = later.users.flatMap((user, place) => {
    const own = places.get(user);
    const known = new Set(own === undefined ? [] : identitiesOf(held, own));
    return identitiesOf(later, place).flatMap((identity, step) =>
      known.has(identity) ? later.offsets[place] + step : [],
    );
  });
  if (trained.length > 0 && trained.length === later.item.length)
    throw new RecsmithError(`The model was trained on every row of ${label}. Give later events.`);
  const skipped = (isTimed || evenUntimed) && trained.length > tolerated * later.item.length ? trained : [];
  for (const event of skipped) later.quantity[event] = 0;
  if (skipped.length > 0) run.onNote(`Skipped ${counted(skipped.length, "row")} that the model was trained on.`);
}

/** Gives a quantity of 0 to hidden users' events, and to deleted users' up to their deletion, which an export may still have. */
export function skipMasked(later: Histories, changes: Changes, roles: FoundRoles): void {
  const deletedAt = deletionTimes(changes.deleted);
  const hidden = hiddenUsers(changes);
  for (const [place, user] of later.users.entries()) {
    const names = namesOf(user, roles);
    const until = names.some((name) => hidden.has(name)) ? Number.POSITIVE_INFINITY : Math.max(...names.map(deletedAt));
    if (until === Number.NEGATIVE_INFINITY) continue;
    for (let event = later.offsets[place]; event < later.offsets[place + 1]; event++)
      if (!(later.time[event] > until)) later.quantity[event] = 0;
  }
}
