// Tables about items, users or anything else, joined on by key and, if they have versions, by time.

import { RecsmithError, UsageError } from "../base/errors.ts";
import { groupBy, mapValues, range } from "../base/grouping.ts";
import { option } from "../base/option-names.ts";
import type { Run } from "../base/run.ts";
import { counted, listed, quoted } from "../base/words.ts";
import { byId } from "../dataset/attributes/repeats.ts";
import { type Engine, ORDINAL } from "../engine/engine.ts";
import { fetchBatch } from "../engine/query.ts";
import { subtract } from "../expr/arithmetic.ts";
import { isNull } from "../expr/conditions.ts";
import { lookup } from "../expr/lookup.ts";
import { type Exprs, nodesOf } from "../expr/rewrite.ts";
import {
  type Batch,
  type Expr,
  type Kind,
  type LookupTable,
  type Numeric,
  type Schema,
  type Value,
  valueAt,
} from "../expr/tree.ts";
import { readColumns } from "../io/columns.ts";
import { labelOf, openFiles, plainName, rowCount } from "../io/input-files.ts";
import type { Source } from "../io/source.ts";
import type { Relation } from "./execute/relation.ts";
import { counts } from "./execute/relation.ts";
import { tableOf, versionColumns, versionsOf } from "./versions.ts";

export interface Join {
  readonly name: string;
  readonly columns: Schema;
  /** The joined table's key column, and its kind. */
  readonly key: string;
  readonly keyKind: Kind;
  /** The joined table's time column. False for none; if absent, it is looked for by name. */
  readonly asOf?: string | false;
  /** Whether the plan's rows have a time to join as of, or several and no choice among them. */
  readonly rowTime: "none" | "one" | "unclear";
}

export type JoinedTables = Readonly<Record<string, LookupTable>>;

/** Reads the tables that are given. The others are taken from `earlier`. */
export async function readJoins(
  engine: Engine,
  joins: readonly Join[],
  sources: Readonly<Record<string, Source>>,
  earlier: JoinedTables,
  run: Run,
): Promise<JoinedTables> {
  const unknown = Object.keys(sources).find((name) => !joins.some((join) => join.name === name));
  if (unknown)
    throw new UsageError(
      `The plan joins no table named ${quoted(unknown)}. It joins: ${listed(joins.map(({ name }) => name)) || "none"}.`,
    );
  const tables = { ...earlier };
  for (const join of joins) {
    if (sources[join.name]) tables[join.name] = await readJoin(engine, join, sources[join.name], run);
    else if (!tables[join.name])
      throw new UsageError(
        `The plan joins a table named ${quoted(join.name)}. Give it with ${option("tables", { [join.name]: "FILE" })}.`,
      );
  }
  return tables;
}

async function readJoin(engine: Engine, join: Join, source: Source, run: Run): Promise<LookupTable> {
  const names = Object.keys(join.columns);
  const isExpected = (name: string) => [join.key, ...names].map(plainName).includes(plainName(name));
  const files = await openFiles(engine, source, { isExpected }, run);
  const label = labelOf(files);
  const times = versionColumns(join, files[0]);
  const stored = Object.fromEntries(names.map((name, place) => [`c${place}`, name]));
  const schema: Schema = { key: join.keyKind, ...mapValues(stored, (name) => join.columns[name]) };
  const read = { ...schema, ...mapValues(times, () => "time" as const) };
  const { sql } = await readColumns(engine, files, read, { key: join.key, ...stored, ...times }, run);
  const identity = ["key", "start", "known"].filter((name) => name in read);
  const complete = `(SELECT * FROM ${sql} WHERE key IS NOT NULL${times.start ? " AND start IS NOT NULL" : ""})`;
  const order = [...identity.map((name) => `${name} NULLS FIRST`), ORDINAL];
  const all = await fetchBatch(engine, `SELECT ${Object.keys(read)} FROM ${complete} ORDER BY ${order}`, read);
  const { table, count, isInDoubt } = times.start ? versionsOf(all, schema) : lastOfEach(all, schema);
  if (isInDoubt && join.rowTime !== "none" && join.asOf === undefined) {
    throw new RecsmithError(
      `${label} has rows with the same ${quoted(join.key)} and different values. If they are versions, name their time column with asOf in the join. To keep the last of each, set asOf: false.`,
    );
  }
  const total = rowCount(files);
  const asOf = [
    times.start && `, as of its column ${quoted(times.start)} (change with asOf)`,
    times.known && `, known from ${quoted(times.known)}`,
    times.ends && `, until ${quoted(times.ends)}`,
  ];
  run.onNote(`Joined ${counted(count, "row")} of ${label} on ${quoted(join.key)}${asOf.filter(Boolean).join("")}.`);
  if (all.length < total)
    run.onNote(
      `Skipped ${counted(total - all.length, "row")} of ${label} with no ${times.start ? "key or time" : "key"}.`,
    );
  if (count < all.length)
    run.onNote(`Skipped ${counted(all.length - count, "row")} of ${label} that another row repeats.`);
  return table;
}

/** It is in doubt if a row that was left out says anything else than the one that was kept. */
function lastOfEach({ columns }: Batch, schema: Schema): { table: LookupTable; count: number; isInDoubt: boolean } {
  const names = Object.keys(schema);
  const { ids, cells } = byId<Value>(
    columns.key,
    names.map((name) => columns[name]),
  );
  const places = new Map(ids.map((id, place) => [id, place]));
  const differs = (name: string, field: number) => (row: number) => {
    const own = valueAt(columns[name], row);
    const kept = cells[field][places.get(columns.key[row]) as number];
    return own !== null && JSON.stringify(own) !== JSON.stringify(kept);
  };
  const isInDoubt =
    ids.length < columns.key.length &&
    names.some((name, field) => range(columns.key.length).some(differs(name, field)));
  return { table: tableOf(schema, cells), count: ids.length, isInDoubt };
}

/** What an attribute node stands for. */
export function attributeLookup({ param, args }: Expr, joins: readonly Join[], tables: JoinedTables): Expr {
  const { table, name } = param as { table: string; name: string };
  const place = Object.keys(joins.find((join) => join.name === table)?.columns ?? {}).indexOf(name);
  return joined(tables[table], `c${place}`, args);
}

/** A version counts from just after its time, as every event does. */
function joined(table: LookupTable, field: string, [key, at]: readonly Expr[]): Expr {
  return lookup(table, field, key, "start" in table.schema ? subtract(at as Numeric, 1) : undefined);
}

/** Says how many rows find nothing in each table that is joined by one of their own columns. */
export async function noteMisses(relation: Relation, exprs: Exprs, tables: JoinedTables, run: Run): Promise<void> {
  const attributes = nodesOf(exprs).filter(
    ({ op, args }) => op === "attribute" && args.every((arg) => arg.op === "column"),
  );
  for (const [name, [{ args }]] of groupBy(attributes, ({ param }) => (param as { table: string }).table)) {
    const { missed } = await counts(relation, { missed: isNull(joined(tables[name], "key", args)) });
    const wanted = "start" in tables[name].schema ? "version from before their own time" : "match";
    if (missed > 0)
      run.onNote(`With no ${wanted} in ${quoted(name)}, and so with nulls from it: ${counted(missed, "row")}.`);
  }
}
