import { concatenated } from "../base/floats.ts";
import { mapValues } from "../base/grouping.ts";
import { abs, scramble } from "../expr/arithmetic.ts";
import { asInteger, less } from "../expr/conditions.ts";
import { SCRAMBLE_RANGE } from "../expr/primitives/numbers.ts";
import type { Exprs } from "../expr/rewrite.ts";
import { toSql } from "../expr/sql.ts";
import {
  type Batch,
  type Condition,
  column,
  type Expr,
  isNumeric,
  type Row,
  type Schema,
  type Value,
  valueAt,
} from "../expr/tree.ts";
import { type Engine, ORDINAL, type Table } from "./engine.ts";

type SchemaOf<E extends Exprs> = { readonly [Name in keyof E]: E[Name]["kind"] };

/** Not a seed that anyone is likely to give, whose folds would be the sample's own draws. */
const SAMPLE_SEED = 0x5a3b1e77;

export const ordinal = column(ORDINAL, "integer");

/** A table of the given expressions. Rows keep their ordinals, unless the expressions give new ones. */
export function select<E extends Exprs>(engine: Engine, from: Table, exprs: E, where?: Condition): Table<SchemaOf<E>> {
  const { dialect } = engine;
  const list = Object.entries({ [ORDINAL]: ordinal, ...exprs }).map(
    ([name, expr]) => `${toSql(expr, dialect)} AS ${dialect.name(name)}`,
  );
  const schema = Object.entries(exprs).flatMap(([name, { kind }]) => (name === ORDINAL ? [] : [[name, kind]]));
  const rows = where ? filter(engine, from, where) : from;
  return {
    sql: `(SELECT ${list.join(", ")} FROM ${rows.sql})`,
    schema: Object.fromEntries(schema),
    ordered: from.ordered,
  };
}

export function filter<S extends Schema>(engine: Engine, from: Table<S>, where: Condition): Table<S> {
  return { ...from, sql: `(SELECT * FROM ${from.sql} WHERE ${toSql(where, engine.dialect)})` };
}

/** The tables' rows in turn. Each table's ordinals must come after those of the one before. */
export function union<S extends Schema>(tables: readonly Table<S>[]): Table<S> {
  return {
    schema: tables[0].schema,
    ordered: tables.every(({ ordered }) => ordered),
    sql: `(${tables.map(({ sql }) => `SELECT * FROM ${sql}`).join(" UNION ALL ")})`,
  };
}

export async function materialize<S extends Schema>(engine: Engine, table: Table<S>): Promise<Table<S>> {
  return { ...table, sql: await engine.store(`SELECT * FROM ${table.sql}`) };
}

const storedTables = new WeakMap<Engine, Map<string, string>>();

/** As `materialize`, for a table that may be asked for again. The same query then gives the same stored rows. */
export async function materializeOnce<S extends Schema>(engine: Engine, table: Table<S>): Promise<Table<S>> {
  const stored = storedTables.get(engine) ?? new Map<string, string>();
  storedTables.set(engine, stored);
  const sql = stored.get(table.sql) ?? (await materialize(engine, table)).sql;
  stored.set(table.sql, sql);
  return { ...table, sql };
}

/** How many rows meet each condition, in one scan. */
export async function countWhere<Name extends string>(
  engine: Engine,
  table: Table,
  conditions: Readonly<Record<Name, Condition>>,
): Promise<Record<Name, number>> {
  const { dialect } = engine;
  const counts = Object.entries<Condition>(conditions).map(
    ([name, test]) => `count(CASE WHEN ${toSql(test, dialect)} THEN 1 END) AS ${dialect.name(name)}`,
  );
  const [row] = await fetchRows<Record<Name, number>>(engine, `SELECT ${counts.join(", ")} FROM ${table.sql}`);
  return row;
}

/** The whole result of a query that is known to be small. */
export async function fetchRows<Shape = Row>(engine: Engine, query: string): Promise<Shape[]> {
  const rows: Row[] = [];
  for await (const batch of engine.stream(query)) rows.push(...rowsOf(batch));
  return rows as Shape[];
}

/** All of a query's rows as one batch. */
export const fetchBatch = (engine: Engine, query: string, schema: Schema): Promise<Batch> =>
  collected(engine.stream(query), schema);

export async function collected(source: AsyncIterable<Batch>, schema: Schema): Promise<Batch> {
  const batches: Batch[] = [];
  for await (const batch of source) batches.push(batch);
  const columns = mapValues(schema, (kind, name) =>
    isNumeric(kind)
      ? concatenated(batches.map(({ columns }) => columns[name] as Float64Array))
      : batches.flatMap(({ columns }) => columns[name] as readonly Value[]),
  );
  return { length: batches.reduce((sum, batch) => sum + batch.length, 0), columns };
}

/** The query that gives these SQL expressions for a table's rows, in the order of their ordinals. */
export function inOrder({ sql, ordered }: Table, list: readonly string[]): string {
  return `SELECT ${list.join(", ")} FROM ${sql}${ordered ? "" : ` ORDER BY ${ORDINAL}`}`;
}

/** True for about this share of the numbers, the same ones every time. */
export const isDrawn = (whole: Expr<"integer">, share: number): Condition =>
  less(scramble(whole, SAMPLE_SEED), share * SCRAMBLE_RANGE);

/** About `most` of a table's rows, the same ones every time, in the order of their ordinals. */
export async function fetchSample(engine: Engine, table: Table, most: number): Promise<Batch & { share: number }> {
  const [{ rows }] = await fetchRows<{ rows: number }>(engine, `SELECT count(*) AS rows FROM ${table.sql}`);
  const share = Math.min(1, most / rows);
  const sample = filter(engine, table, isDrawn(asInteger(abs(ordinal)), share));
  const query = inOrder(sample, Object.keys(table.schema).map(engine.dialect.name));
  return { ...(await fetchBatch(engine, query, table.schema)), share };
}

export function rowsOf({ length, columns }: Batch): Row[] {
  const named = Object.entries(columns);
  return Array.from({ length }, (_, index) =>
    Object.fromEntries(named.map(([name, values]) => [name, valueAt(values, index)])),
  );
}

export function batchOf<Shape extends object>(rows: readonly Shape[], schema: Schema): Batch {
  const columns = Object.keys(schema).map((name) => [name, rows.map((row) => (row as Row)[name] ?? null)]);
  return { length: rows.length, columns: Object.fromEntries(columns) };
}
