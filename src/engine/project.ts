// SQL for any fitted expressions. What cannot be written inside one SELECT is first added to the table as a column:
// a lookup by a join, a lookup inside a list by unnesting it, and a shared node so that its SQL is written only once.

import { when } from "../expr/conditions.ts";
import { givesVectors } from "../expr/lists.ts";
import { ELEMENT } from "../expr/primitives/lists.ts";
import { type Exprs, intern, nodesOf, rewrite, rowArgs, sharedNodes, tainted } from "../expr/rewrite.ts";
import { simplify } from "../expr/simplify.ts";
import { toSql } from "../expr/sql.ts";
import { column, type Expr, elementKind, type ListKind, type LookupTable, literal } from "../expr/tree.ts";
import { type Engine, ORDINAL, type Table } from "./engine.ts";
import { materialize, select } from "./query.ts";

/** A wider table, and the column that now stands for each node. */
interface Step {
  readonly table: Table;
  readonly columns: ReadonlyMap<Expr, Expr>;
  /** What it weighs in a plan. */
  readonly joins?: number;
}

let columnsMade = 0;
const freshColumn = ({ kind }: Expr): Expr => column(`_${columnsMade++}`, kind);

/** Their SQL names an argument twice, or inside a loop. */
const REPEATING = ["finite", "modulo", "fold", "dot", "tally"];

const isLookup = ({ op }: Expr): boolean => op === "lookup";

/** Taking a list apart and gathering it again weighs on a query like so many joins. */
const JOINS_OF_A_LIST = 4;

export async function project(engine: Engine, from: Table, wanted: Exprs): Promise<Table> {
  let table = from;
  let exprs = intern(wanted);
  let joins = 0;
  for (let step = await nextStep(engine, table, exprs); step; step = await nextStep(engine, table, exprs)) {
    const { columns } = step;
    table = step.table;
    // Spark plans a chain of joins in time that grows faster than its length, and reads a named query once for each use.
    joins += step.joins ?? 0;
    if (joins >= engine.mostJoins) [table, joins] = [await materialize(engine, table), 0];
    exprs = rewrite(exprs, (_, original) => columns.get(original));
  }
  return select(engine, table, exprs);
}

async function nextStep(engine: Engine, table: Table, exprs: Exprs): Promise<Step | undefined> {
  const guarded = nodesOf(exprs).flatMap(({ op, args }) =>
    REPEATING.includes(op) ? args.filter((arg) => arg.args.length > 0) : [],
  );
  const shared = new Set([...sharedNodes(exprs), ...guarded]);
  const lookingUp = tainted(exprs, isLookup);
  const isJoined = (expr: Expr) => isLookup(expr) || (expr.op === "each" && lookingUp.has(expr.args[1]));
  const waiting = new Set<Expr>();
  const ready: Expr[] = [];
  for (const expr of nodesOf(exprs, rowArgs)) {
    const blocked = rowArgs(expr).some((arg) => waiting.has(arg));
    if (!blocked && !isJoined(expr) && !shared.has(expr)) continue;
    waiting.add(expr);
    if (!blocked) ready.push(expr);
  }
  const joined = ready.find(isJoined);
  if (joined) return isLookup(joined) ? joinLookups(engine, table, exprs, joined.args) : unnest(engine, table, joined);
  if (ready.length === 0) return undefined;
  const columns = new Map(ready.map((expr) => [expr, freshColumn(expr)]));
  const list = [...columns].map(([expr, named]) => `${toSql(expr, engine.dialect)} AS ${toSql(named, engine.dialect)}`);
  return { table: { ...table, sql: `(SELECT *, ${list.join(", ")} FROM ${table.sql})` }, columns };
}

/**
 * One join for all the lookups by this key. Whatever depends on them alone, such as a smoothed rate, is worked out
 * once for each key before the join, not once for each row after it.
 */
async function joinLookups(engine: Engine, table: Table, exprs: Exprs, [key, at]: readonly Expr[]): Promise<Step> {
  const { dialect } = engine;
  const nodes = nodesOf(exprs, rowArgs);
  const sameKey = nodes.filter((expr) => isLookup(expr) && expr.args[0] === key && expr.args[1] === at);
  const lookups = at ? sameKey.filter((expr) => expr.table === sameKey[0].table) : sameKey;
  const perKey = new Set(lookups);
  for (const expr of nodes) {
    const uses = expr.args.some((arg) => perKey.has(arg));
    if (uses && !isLookup(expr) && expr.args.every((arg) => perKey.has(arg) || arg.op === "literal")) perKey.add(expr);
  }
  const used = [...Object.values(exprs), ...nodes.filter((expr) => !perKey.has(expr)).flatMap(rowArgs)];
  const outermost = new Map(used.filter((expr) => perKey.has(expr)).map((expr) => [expr, freshColumn(expr)]));
  const named: Exprs = Object.fromEntries([...outermost].map(([expr, { param }]) => [param, expr]));
  const withLookups = (replace: (lookup: Expr) => Expr) =>
    rewrite(named, (_, original) => (lookups.includes(original) ? replace(original) : undefined));

  const tables = [...new Set(lookups.map((expr) => expr.table as LookupTable))];
  const found = freshColumn(literal(true, "boolean"));
  const side = await project(engine, await mergeByKey(engine, tables), {
    ...withLookups(({ table: source, param, kind }) =>
      column(`t${tables.indexOf(source as LookupTable)}_${param}`, kind),
    ),
    [found.param as string]: literal(true, "boolean"),
    key: column("key", key.kind),
    ...(at && { start: column("t0_start", "number") }),
  });
  const unmatched = simplify(withLookups(({ kind }) => literal(null, kind)));
  const columns = [...outermost].map(([expr, joined]) => {
    const otherwise = unmatched[joined.param as string];
    return [
      expr,
      otherwise.param === null ? joined : when(found as Expr<"boolean">, joined, otherwise as never),
    ] as const;
  });

  const [left, leftKey, leftAt] = withColumns(engine, table, at ? [key, at] : [key]);
  const join = at
    ? dialect.joinAsOf(left, side.sql, leftKey, leftAt)
    : `${left} AS l LEFT JOIN ${side.sql} AS r ON ${leftKey} IS NOT DISTINCT FROM r.key`;
  const added = [found, ...outermost.values()].map((joined) => `r.${toSql(joined, dialect)}`);
  return {
    table: { schema: table.schema, sql: `(SELECT l.*, ${added.join(", ")} FROM ${join})` },
    columns: new Map(columns),
    joins: at ? 2 : 1,
  };
}

/** The table's SQL with these expressions added, then each one's name as a column of "l". */
function withColumns({ dialect }: Engine, table: Table, exprs: readonly Expr[]): string[] {
  const names = exprs.map((expr) => toSql(freshColumn(expr), dialect));
  const list = exprs.map((expr, place) => `${toSql(expr, dialect)} AS ${names[place]}`);
  return [`(SELECT *, ${list.join(", ")} FROM ${table.sql})`, ...names.map((name) => `l.${name}`)];
}

/** One row for each key of any table. Column c of table i is named ti_c. */
async function mergeByKey(engine: Engine, tables: readonly LookupTable[]): Promise<Table> {
  const { name } = engine.dialect;
  const keyOf = (count: number) => `coalesce(${tables.slice(0, count).map((_, place) => `t${place}.key`)}, NULL)`;
  const sources: string[] = [];
  for (const [place, table] of tables.entries()) {
    const source = `${await residentSql(engine, table)} AS t${place}`;
    sources.push(place === 0 ? source : `FULL JOIN ${source} ON ${keyOf(place)} IS NOT DISTINCT FROM t${place}.key`);
  }
  const list = tables.flatMap(({ schema }, place) =>
    Object.keys(schema).map((field) => `t${place}.${name(field)} AS ${name(`t${place}_${field}`)}`),
  );
  return {
    schema: {},
    sql: `(SELECT 0 AS ${ORDINAL}, ${keyOf(tables.length)} AS key, ${list} FROM ${sources.join(" ")})`,
  };
}

const uploads = new WeakMap<Engine, Map<LookupTable, string>>();

async function residentSql(engine: Engine, table: LookupTable): Promise<string> {
  if (typeof table.rows === "string") return table.rows;
  const uploaded = uploads.get(engine) ?? new Map<LookupTable, string>();
  uploads.set(engine, uploaded);
  if (!uploaded.has(table)) uploaded.set(table, (await engine.load(table.schema, [table.rows])).sql);
  return uploaded.get(table) as string;
}

async function unnest(engine: Engine, table: Table, each: Expr): Promise<Step> {
  const { dialect } = engine;
  const [list, body] = each.args;
  const [left, leftList] = withColumns(engine, table, [list]);
  // The rows are read twice. Under a name, their SQL does not double with every list.
  const rows = toSql(freshColumn(each), dialect);
  const elements = {
    sql: `(SELECT ${ORDINAL}, ${dialect.explode(leftList, ELEMENT, "position")} FROM ${rows} AS l)`,
    schema: { [ELEMENT]: elementKind(list.kind as ListKind) },
  };
  const mapped = await project(engine, elements, { position: column("position", "integer"), value: body });
  const gathered = `(SELECT ${ORDINAL}, ${dialect.collect("value", "position")} AS value FROM ${mapped.sql} GROUP BY ${ORDINAL})`;
  const result = freshColumn(each);
  const value = givesVectors(each)
    ? dialect.meanVector("r.value")
    : `CASE WHEN ${leftList} IS NOT NULL THEN coalesce(r.value, ${toSql(literal([], each.kind), dialect)}) END`;
  const sql = `(WITH ${rows} AS ${left} SELECT l.*, ${value} AS ${toSql(result, dialect)} FROM ${rows} AS l LEFT JOIN ${gathered} AS r ON l.${ORDINAL} = r.${ORDINAL})`;
  return { table: { schema: table.schema, sql }, columns: new Map([[each, result]]), joins: JOINS_OF_A_LIST };
}
