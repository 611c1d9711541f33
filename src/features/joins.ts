// Tables about items, users or anything else, joined on by key and, if they have versions, by time.

import { RecsmithError, UsageError } from "../base/errors.ts";
import { groupBy } from "../base/grouping.ts";
import type { Run } from "../base/run.ts";
import { counted, listed, quoted } from "../base/words.ts";
import { readColumns } from "../data/read/columns.ts";
import { labelOf, openSheets, plainName, rowCount, type Sheet } from "../data/read/sheets.ts";
import type { Source } from "../data/read/source.ts";
import { type Engine, ORDINAL, type Table } from "../engine/engine.ts";
import { project } from "../engine/project.ts";
import { countWhere, fetchBatch, fetchRows } from "../engine/query.ts";
import { subtract } from "../expr/arithmetic.ts";
import { isNull } from "../expr/conditions.ts";
import { lookup } from "../expr/lookup.ts";
import { type Exprs, nodesOf } from "../expr/rewrite.ts";
import { column, type Expr, type Kind, type LookupTable, type Numeric, type Schema } from "../expr/tree.ts";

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

/** Names for when a version starts. `created_at` and `release_date` are facts about a thing, and so are not here. */
const VERSION_NAMES =
  "time ts timestamp date datetime eventtime updated updatedat modifiedat changedat validfrom effectivefrom effectivedate asof snapshotdate".split(
    " ",
  );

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
        `The plan joins a table named ${quoted(join.name)}. Give it with --table ${join.name}=FILE.`,
      );
  }
  return tables;
}

async function readJoin(engine: Engine, join: Join, source: Source, run: Run): Promise<LookupTable> {
  const names = Object.keys(join.columns);
  const isExpected = (name: string) => [join.key, ...names].map(plainName).includes(plainName(name));
  const sheets = await openSheets(engine, source, { isExpected }, run);
  const label = labelOf(sheets);
  const version = versionColumn(join, sheets[0]);
  const stored = names.map((_, place) => `c${place}`);
  const identity = version ? ["key", "start"] : ["key"];
  const schema: Schema = {
    key: join.keyKind,
    ...(version && { start: "time" }),
    ...Object.fromEntries(names.map((name, place) => [stored[place], join.columns[name]])),
  };
  const from = {
    key: join.key,
    start: version,
    ...Object.fromEntries(names.map((name, place) => [stored[place], name])),
  };
  const { sql } = await readColumns(engine, sheets, schema, from, run);

  const complete = `(SELECT * FROM ${sql} WHERE ${identity.map((name) => `${name} IS NOT NULL`).join(" AND ")})`;
  const latest = `(SELECT *, row_number() OVER (PARTITION BY ${identity} ORDER BY ${ORDINAL} DESC) AS age FROM ${complete})`;
  const rows = await fetchBatch(
    engine,
    `SELECT ${Object.keys(schema)} FROM ${latest} WHERE age = 1 ORDER BY ${identity}`,
    schema,
  );
  const [{ usable, distinct }] = await fetchRows<Record<string, number>>(
    engine,
    `SELECT (SELECT count(*) FROM ${complete}) AS usable, count(*) AS ${engine.dialect.name("distinct")} FROM (SELECT DISTINCT ${Object.keys(schema)} FROM ${complete})`,
  );
  if (distinct > rows.length && join.rowTime !== "none" && join.asOf === undefined && !version) {
    throw new RecsmithError(
      `${label} has rows with the same ${quoted(join.key)} and different values. If they are versions, name their time column with asOf in the join. To keep the last of each, set asOf: false.`,
    );
  }
  const total = rowCount(sheets);
  run.onNote(
    `Joined ${counted(rows.length, "row")} of ${label} on ${quoted(join.key)}${version ? `, as of its column ${quoted(version)} (change with asOf)` : ""}.`,
  );
  if (usable < total)
    run.onNote(`Skipped ${counted(total - usable, "row")} of ${label} with no ${version ? "key or time" : "key"}.`);
  if (rows.length < usable)
    run.onNote(`Skipped ${counted(usable - rows.length, "row")} of ${label} that a later row repeats.`);
  return { schema, rows };
}

function versionColumn({ asOf, rowTime, name }: Join, { names, label }: Sheet): string | undefined {
  const found =
    asOf === undefined ? names.filter((field) => VERSION_NAMES.includes(plainName(field))) : asOf ? [asOf] : [];
  if (found.length > 1)
    throw new RecsmithError(
      `Any of ${listed(found.map(quoted))} in ${label} could be when a version starts. Choose with asOf in the join, or set asOf: false.`,
    );
  if (found.length === 1 && rowTime !== "one") {
    throw new RecsmithError(
      `${label} has versions by ${quoted(found[0])}, but the join of ${quoted(name)} does not say which time is the row's. Name it with at, or set asOf: false.`,
    );
  }
  return found[0];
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
export async function noteMisses(
  engine: Engine,
  rows: Table,
  exprs: Exprs,
  tables: JoinedTables,
  run: Run,
): Promise<void> {
  const attributes = nodesOf(exprs).filter(
    ({ op, args }) => op === "attribute" && args.every((arg) => arg.op === "column"),
  );
  for (const [name, [{ args }]] of groupBy(attributes, ({ param }) => (param as { table: string }).table)) {
    const found = await project(engine, rows, { missed: isNull(joined(tables[name], "key", args)) });
    const { missed } = await countWhere(engine, found, { missed: column("missed", "boolean") });
    const wanted = "start" in tables[name].schema ? "version from before their own time" : "match";
    if (missed > 0)
      run.onNote(`With no ${wanted} in ${quoted(name)}, and so with nulls from it: ${counted(missed, "row")}.`);
  }
}
