// From the files as they were given to the rows and roles that a task trains on.

import { RecsmithError } from "../../base/errors.ts";
import { option } from "../../base/option-names.ts";
import type { Run } from "../../base/run.ts";
import { withWholeOrders } from "../../dataset/cleaning.ts";
import { continuedRoles } from "../../dataset/events.ts";
import { eventIdIn, type Identity } from "../../dataset/intake/exported.ts";
import { type Taking, takeIn, withChanges } from "../../dataset/intake/intake.ts";
import { checkRoles } from "../../dataset/role-checks/check.ts";
import { type FoundRoles, findRoles, type Roles, type Sought } from "../../dataset/roles.ts";
import type { Engine } from "../../engine/engine.ts";
import { findColumn, type InputFile } from "../../io/input-files.ts";
import type { Training, TrainingData } from "../task.ts";
import type { TrainingOptions } from "./options.ts";

interface RoleSearch {
  /** Finds the roles, given those that are named. */
  find(columns: Roles): Promise<{ roles: FoundRoles; sought: Sought }>;
  /** Those of the model that is reused. */
  readonly earlier?: FoundRoles;
}

/** `corrections` are what must be added to the options for a task to find the same roles. */
interface SettledRoles {
  readonly roles: FoundRoles;
  readonly corrections: Roles;
}

export const roleFinder =
  (engine: Engine, files: readonly InputFile[], sought: Sought): RoleSearch["find"] =>
  async (columns) => ({ sought, roles: await findRoles(engine, files, columns, sought) });

/** The roles by their names, checked against the data. */
export async function settleRoles(
  engine: Engine,
  files: readonly InputFile[],
  { find, earlier }: RoleSearch,
  options: Pick<TrainingOptions, "columns" | "force">,
  run: Run,
): Promise<SettledRoles> {
  // Types that an export has gained are read: to go on without them would make every view a purchase.
  const kept = earlier && { ...continuedRoles(earlier, files[0].names), ...(!earlier.event && { event: undefined }) };
  const given = { ...kept, ...options.columns };
  const { roles, sought } = await find(given);
  const onDoubt = (doubt: string) => {
    // In a table with labels, a column that plays no role is a feature all the same.
    if (!options.force && !roles.label) throw new RecsmithError(doubt);
  };
  const checked = await checkRoles(engine, files, roles, { given, sought, onDoubt }, run);
  const corrections = { ...(earlier && !earlier.event && roles.event && { event: roles.event }), ...checked };
  return { roles: (await find({ ...given, ...corrections })).roles, corrections };
}

interface IntakeRules
  extends Pick<Taking, "takesGuests" | "takesLists" | "usualOf">,
    Partial<Pick<Identity, "arePurchases">> {
  /** Whether live events will be matched with the rows, which then need an index. */
  readonly isServedLive?: boolean;
  /** More columns that tell events apart. */
  readonly otherIds?: readonly string[];
}

/** What it takes of a training to read its log. */
export interface Reading extends Pick<Training, "engine" | "run"> {
  readonly options: Pick<TrainingOptions, "columns" | "events" | "minRating" | "force" | "store" | "out" | "reuse">;
}

export async function takeLog(
  { engine, options, run }: Reading,
  given: readonly InputFile[],
  { roles, corrections }: SettledRoles,
  rules: IntakeRules = {},
): Promise<TrainingData> {
  const { isServedLive, otherIds = [], arePurchases = false, ...rest } = rules;
  const files = await withWholeOrders(engine, given, roles, run);
  const named = options.columns?.id;
  const id = named
    ? files[0].names[findColumn(files[0], named)]
    : named === null
      ? undefined
      : (roles.id ?? eventIdIn(files, roles));
  const taking: Omit<Taking, "changes"> = {
    ...rest,
    identity: {
      roles: { ...roles, ...(id && { id }) },
      others: otherIds.filter((name) => name !== id).map((name) => [name, name]),
      arePurchases,
    },
    // The index has only a few numbers for each row.
    mostIndexed: isServedLive ? 5 * engine.fetchLimit : undefined,
    onFuture(doubt) {
      if (!options.force) throw new RecsmithError(`${doubt}, or go on with ${option("force", true)}.`);
    },
  };
  return withChanges(options, [options.out, options.reuse], async (changes, store) => {
    const { addedRoles, ...taken } = await takeIn(engine, files, { ...taking, changes, store }, run);
    return { ...taken, changes, columns: { ...options.columns, ...corrections, ...addedRoles } };
  });
}
