// From the files as they were given to the rows and roles that a task trains on.

import { RecsmithError } from "../base/errors.ts";
import type { Run } from "../base/run.ts";
import { quiet } from "../base/run.ts";
import { continuedRoles, EVENT_ROLES } from "../data/events.ts";
import { exampleRoles } from "../data/examples/rules.ts";
import { inferLabelRules, topType } from "../data/labels.ts";
import { RATING_ROLES } from "../data/ratings.ts";
import { withoutMarks } from "../data/read/cells.ts";
import { guessKinds } from "../data/read/kinds.ts";
import type { Sheet } from "../data/read/sheets.ts";
import { findColumn, hasColumn } from "../data/read/sheets.ts";
import { checkRoles } from "../data/role-checks/check.ts";
import type { FoundRoles, Roles } from "../data/roles.ts";
import { findRoles } from "../data/roles.ts";
import { withWholeOrders } from "../data/tidy.ts";
import type { Engine, Table } from "../engine/engine.ts";
import { filter } from "../engine/query.ts";
import { isNull, not } from "../expr/conditions.ts";
import { column } from "../expr/tree.ts";
import type { Changes } from "../intake/changes.ts";
import type { Identity } from "../intake/exported.ts";
import { eventIdIn } from "../intake/exported.ts";
import type { Taken } from "../intake/intake.ts";
import { takeIn, withChanges } from "../intake/intake.ts";
import type { Contents } from "../recommender/folder.ts";
import type { TaskName } from "../recommender/recommender.ts";
import type { Cells } from "../store/entries.ts";
import type { Settled } from "./options.ts";

/** From a cluster, the index comes through the driver. */
const MOST_INDEXED_FROM_CLUSTER = 5_000_000;

type Told = Pick<Settled, "columns" | "funnel" | "negatives" | "events" | "minRating" | "force">;

/** The roles by their names, checked against the data. `corrections` are what must be added to the options for a task to find the same. */
export async function settleRoles(
  engine: Engine,
  sheets: readonly Sheet[],
  task: TaskName,
  options: Told,
  earlier: FoundRoles | undefined,
  run: Run,
): Promise<{ roles: FoundRoles; corrections: Roles }> {
  // Types that an export has gained are read: to go on without them would make every view a purchase.
  const kept = earlier && { ...continuedRoles(earlier, sheets[0].names), ...(!earlier.event && { event: undefined }) };
  const given = { ...kept, ...options.columns };
  async function find(columns: Roles) {
    if (task === "click") return exampleRoles(engine, sheets, { ...options, columns });
    const sought = task === "rating" ? RATING_ROLES : EVENT_ROLES;
    return { sought, roles: await findRoles(engine, sheets, columns, sought) };
  }
  const { roles, sought } = await find(given);
  const onDoubt = (doubt: string) => {
    // In a table with labels, a column that plays no role is a feature all the same.
    if (!options.force && !roles.label) throw new RecsmithError(doubt);
  };
  const checked = await checkRoles(engine, sheets, roles, { given, sought, onDoubt }, run);
  const corrections = { ...(earlier && !earlier.event && roles.event && { event: roles.event }), ...checked };
  return { roles: (await find({ ...given, ...corrections })).roles, corrections };
}

interface Reading {
  readonly engine: Engine;
  readonly task: TaskName;
  readonly options: Settled;
  readonly reused?: Contents;
  readonly run: Run;
}

export async function readForTraining(
  { engine, task, options, reused, run }: Reading,
  files: readonly Sheet[],
): Promise<Omit<Taken, "addedRoles"> & { readonly columns: Settled["columns"]; readonly changes: Changes }> {
  const earlier = reused && (reused.task === "click" ? reused.settings.rules : reused.settings).roles;
  const { roles, corrections } = await settleRoles(engine, files, task, options, earlier, run);
  const sheets = await withWholeOrders(engine, files, roles, run);
  if (task === "click" && options.store !== undefined && !roles.time)
    throw new RecsmithError(
      "Only times can tell which of the store's events a labelled table has already. Name their column with --columns time=NAME.",
    );
  const isServedLive = task === "recommend" || (task === "click" && roles.time);
  const taking = {
    identity: await identityOf(engine, sheets, roles, task, options),
    mostIndexed: isServedLive ? (engine.cluster ? MOST_INDEXED_FROM_CLUSTER : Number.POSITIVE_INFINITY) : undefined,
    takesGuests: task === "recommend",
    usualOf: task === "recommend" ? (rows: Table) => usualCells(engine, rows, options, run) : undefined,
    onFuture(doubt: string) {
      if (!options.force) throw new RecsmithError(`${doubt}, or go on with --force.`);
    },
  };
  return withChanges(options.store, [options.out, options.reuse], async (changes, store) => {
    const { addedRoles, ...taken } = await takeIn(engine, sheets, { ...taking, changes, store }, run);
    return { ...taken, changes, columns: { ...options.columns, ...corrections, ...addedRoles } };
  });
}

async function identityOf(
  engine: Engine,
  sheets: readonly Sheet[],
  roles: FoundRoles,
  task: TaskName,
  { columns }: Settled,
): Promise<Identity> {
  const isFree = (name: string) =>
    !Object.values(roles).includes(name) && sheets.every((sheet) => hasColumn(sheet, name));
  const lacksPair = task === "click" && !(roles.user && roles.item);
  const guesses = lacksPair ? await guessKinds(engine, sheets) : [];
  const id =
    columns?.id === null
      ? undefined
      : columns?.id
        ? sheets[0].names[findColumn(sheets[0], columns.id)]
        : (roles.id ?? eventIdIn(sheets, roles));
  return {
    roles: { ...roles, ...(id && { id }) },
    others: guesses
      .filter(({ name, kind }) => kind === "id" && isFree(name) && name !== id)
      .map(({ name }) => [name, name]),
    arePurchases: task === "recommend" && !roles.event && columns?.event !== null,
  };
}

/** An event with no type is of the most valuable, and one with no rating is a like. */
async function usualCells(engine: Engine, rows: Table, { events, minRating }: Settled, run: Run): Promise<Cells> {
  const isTyped = "event" in rows.schema;
  const known = isTyped ? filter(engine, rows, not(isNull(withoutMarks(column("event", "text"))))) : rows;
  const rules = await inferLabelRules(engine, known, { events: isTyped ? events : undefined, minRating }, quiet(run));
  return isTyped ? { event: topType(rules) } : { rating: rules.minRating };
}
