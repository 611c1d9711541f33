// Explicit ratings. They travel as events, each worth its rating, so that splits and histories are those of any log.

import { RecsmithError } from "../base/errors.ts";
import type { Run } from "../base/run.ts";
import { buildSparse, type Sparse } from "../compute/sparse.ts";
import type { Engine } from "../engine/engine.ts";
import { countWhere, materialize, select } from "../engine/query.ts";
import { column, literal } from "../expr/tree.ts";
import { dropIncomplete, type Events, eventColumns } from "./events.ts";
import type { Histories } from "./histories.ts";
import { readColumns } from "./read/columns.ts";
import { describeReading, labelOf, type Sheet } from "./read/sheets.ts";
import { describeRoles, findRoles, ROLE_KINDS, ROLES, type Roles } from "./roles.ts";

/** Users by items. */
export type Ratings = Sparse & { readonly itemCount: number };

export async function readRatings(engine: Engine, sheets: readonly Sheet[], columns: Roles, run: Run): Promise<Events> {
  const roles = await findRoles(engine, sheets, columns, { needed: ["user", "item", "rating"], optional: ["time"] });
  run.onNote(describeReading(sheets));
  run.onNote(describeRoles(roles));
  const used = ROLES.filter((role) => role in roles);
  const read = await readColumns(
    engine,
    sheets,
    Object.fromEntries(used.map((role) => [role, ROLE_KINDS[role]])),
    roles,
    run,
  );
  const events = {
    ...eventColumns,
    time: roles.time ? eventColumns.time : literal(null, "time"),
    session: literal(null, "id"),
    worth: column("rating", "number"),
    amount: literal(1, "number"),
  };
  const table = await materialize(engine, select(engine, await dropIncomplete(engine, read, used, run), events));
  const label = labelOf(sheets);
  if ((await countWhere(engine, table, { rows: literal(true, "boolean") })).rows === 0)
    throw new RecsmithError(`Every row of ${label} lacks one of: ${used.join(", ")}.`);
  return { table, label, roles, rules: {} };
}

/** Each user's latest rating of each item, in the order of time. */
export function latestRatings({ users, items, offsets, item, worth }: Histories): Ratings {
  const latest = new Int32Array(items.length);
  const matrix = buildSparse(users.length, item.length, (user, add) => {
    for (let event = offsets[user]; event < offsets[user + 1]; event++) latest[item[event]] = event;
    for (let event = offsets[user]; event < offsets[user + 1]; event++)
      if (latest[item[event]] === event) add(item[event], worth[event]);
  });
  return { ...matrix, itemCount: items.length };
}
