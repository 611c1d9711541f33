// Whether a file starts with the very rows that a model was trained on, as a cumulative export does.

import type { Run } from "../../base/run.ts";
import { isExample, roleName, roleOf, withColumns } from "../../dataset/examples/rows.ts";
import type { ExampleRules } from "../../dataset/examples/rules.ts";
import { type Engine, ORDINAL, type Table } from "../../engine/engine.ts";
import { countWhere, fetchBatch, fetchRows, filter, ordinal } from "../../engine/query.ts";
import { and, atMost, coalesce, equal, greater, less, not } from "../../expr/conditions.ts";
import { toSql } from "../../expr/sql.ts";
import { type Condition, literal, type Numeric } from "../../expr/tree.ts";
import { relationOf } from "../../features/execute/executors.ts";
import { fingerprints } from "../../features/leakage/fingerprint.ts";

export interface TrainedRows {
  readonly rows: number;
  /** Their last time or, without times, their last ordinal. */
  readonly until: number;
  /** Of their features' columns, and of those with the label. */
  readonly fingerprints: readonly string[];
}

const POSITION = "_1position";
const positionOf = ({ roles }: ExampleRules): Numeric => (roles.time ? roleOf.time : ordinal);

function fingerprintsOf(engine: Engine, rows: Table, count: number, rules: ExampleRules, run: Run): Promise<string[]> {
  const names = [POSITION, ...Object.keys(rules.schema)];
  const placed = withColumns(engine, rows, { [POSITION]: positionOf(rules) });
  return fingerprints(relationOf(engine, placed, run), count, [names, [...names, roleName("label")]]);
}

export async function describeTrained(
  engine: Engine,
  rows: Table,
  rules: ExampleRules,
  run: Run,
): Promise<TrainedRows> {
  const position = toSql(positionOf(rules), engine.dialect);
  const query = `SELECT count(${position}) AS count, max(${position}) AS until FROM ${rows.sql}`;
  const [{ count, until }] = await fetchRows<Record<string, number>>(engine, query);
  const placed = filter(engine, rows, atMost(positionOf(rules), until));
  return { rows: count, until, fingerprints: await fingerprintsOf(engine, placed, count, rules, run) };
}

/** True for the training rows if the table has them all, and otherwise for none. */
export async function findTrained(
  engine: Engine,
  rows: Table,
  rules: ExampleRules,
  trained: TrainedRows | undefined,
  run: Run,
): Promise<Condition> {
  const none = literal(false, "boolean");
  if (!trained) return none;
  const isEarly = coalesce(atMost(positionOf(rules), trained.until), false);
  const { early, labelled } = await countWhere(engine, rows, { early: isEarly, labelled: isExample });
  const compared = Number(labelled > 0);
  // New rows may share the last time of training. They come after its rows or, in a file that has the newest first, before.
  const isTied = equal(positionOf(rules), trained.until);
  const query = `SELECT ${ORDINAL} AS place FROM ${filter(engine, rows, isTied).sql} ORDER BY place`;
  const tied = (await fetchBatch(engine, query, { place: "integer" })).columns.place as Float64Array;
  const extra = early - trained.rows;
  if (extra < 0 || extra >= tied.length) return none;
  for (const isNew of [greater(ordinal, tied[tied.length - 1 - extra]), less(ordinal, tied[extra])]) {
    const isOld = and(isEarly, not(and(isTied, isNew)));
    const found = await fingerprintsOf(engine, filter(engine, rows, isOld), trained.rows, rules, run);
    if (found[compared] === trained.fingerprints[compared]) return isOld;
  }
  return none;
}
