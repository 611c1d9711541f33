// Explicit ratings. They travel as events, each with its rating for a weight, so that splits and histories are those of any log.

import { RecsmithError } from "../base/errors.ts";
import type { Run } from "../base/run.ts";
import { counted } from "../base/words.ts";
import { buildSparse, type Sparse } from "../compute/sparse.ts";
import type { Engine, Table } from "../engine/engine.ts";
import { countWhere, fetchRows, filter, materialize, select } from "../engine/query.ts";
import { and, greater, less, not, or } from "../expr/conditions.ts";
import { column, literal } from "../expr/tree.ts";
import { readColumns } from "../io/columns.ts";
import { describeReading, type InputFile, labelOf } from "../io/input-files.ts";
import { dropIncomplete, type Events, eventColumns } from "./events.ts";
import type { Histories } from "./histories.ts";
import { describeRoles, findRoles, ROLE_KINDS, ROLES, type Roles, type Sought } from "./roles.ts";

/** Users by items. */
export type Ratings = Sparse & { readonly itemCount: number };

export const RATING_ROLES: Sought = { needed: ["user", "item", "rating"], optional: ["time"] };

interface Range {
  readonly low: number;
  readonly high: number;
}

/** Training may not have seen both ends of the scale, but one rating far beyond it would move every prediction. */
export function plausibleFor({ low, high }: Range): Range {
  const margin = Math.max(Math.abs(low), Math.abs(high));
  return { low: low - margin, high: high + margin };
}

/** From the middle nine tenths outwards, for as long as the next rating is plausible beside those so far. */
async function scaleOf(engine: Engine, { sql }: Table): Promise<Range> {
  const end = (share: number) => `percentile_disc(${share}) WITHIN GROUP (ORDER BY eventWeight)`;
  let [scale] = await fetchRows<Range>(engine, `SELECT ${end(0.05)} AS low, ${end(0.95)} AS high FROM ${sql}`);
  for (;;) {
    const { low, high } = plausibleFor(scale);
    const query = `SELECT min(eventWeight) AS low, max(eventWeight) AS high FROM ${sql} WHERE eventWeight BETWEEN ${low.toExponential()} AND ${high.toExponential()}`;
    const [wider] = await fetchRows<Range>(engine, query);
    if (wider.low === scale.low && wider.high === scale.high) return scale;
    scale = wider;
  }
}

/** `trained` is the scale of an earlier model, if these are rows to measure it on. */
export async function readRatings(
  engine: Engine,
  files: readonly InputFile[],
  columns: Roles,
  run: Run,
  trained?: Range,
): Promise<Events> {
  const roles = await findRoles(engine, files, columns, RATING_ROLES);
  run.onNote(describeReading(files));
  run.onNote(describeRoles(roles));
  const used = ROLES.filter((role) => role in roles);
  const read = await readColumns(
    engine,
    files,
    Object.fromEntries(used.map((role) => [role, ROLE_KINDS[role]])),
    roles,
    run,
  );
  const events = {
    ...eventColumns,
    time: roles.time ? eventColumns.time : literal(null, "time"),
    session: literal(null, "id"),
    eventWeight: column("rating", "number"),
    quantity: literal(1, "number"),
  };
  const table = await materialize(engine, select(engine, await dropIncomplete(engine, read, used, run), events));
  const label = labelOf(files);
  if ((await countWhere(engine, table, { rows: literal(true, "boolean") })).rows === 0)
    throw new RecsmithError(`Every row of ${label} lacks one of: ${used.join(", ")}.`);
  const scale = trained ?? (await scaleOf(engine, table));
  const { low, high } = plausibleFor(scale);
  // One value says nothing of a scale.
  const isOff = and(
    literal(low < high, "boolean"),
    or(less(eventColumns.eventWeight, low), greater(eventColumns.eventWeight, high)),
  );
  const { off } = await countWhere(engine, table, { off: isOff });
  if (off > 0)
    run.onNote(`Set aside ${counted(off, "rating")} far outside the scale of ${scale.low} to ${scale.high}.`);
  return { table: off > 0 ? filter(engine, table, not(isOff)) : table, label, roles, rules: {} };
}

/** Each user's latest rating of each item, in the order of time. */
export function latestRatings({ users, items, offsets, item, eventWeight }: Histories): Ratings {
  const latest = new Int32Array(items.length);
  const matrix = buildSparse(users.length, item.length, (user, add) => {
    for (let event = offsets[user]; event < offsets[user + 1]; event++) latest[item[event]] = event;
    for (let event = offsets[user]; event < offsets[user + 1]; event++)
      if (latest[item[event]] === event) add(item[event], eventWeight[event]);
  });
  return { ...matrix, itemCount: items.length };
}
