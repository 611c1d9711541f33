import { toSql } from "../expr/compile.ts";
import { type Condition, column, type Expr, type Row, type Schema, type Value } from "../expr/tree.ts";
import { type Batch, type Column, type Engine, ORDINAL, type Table } from "./engine.ts";

type Exprs = Readonly<Record<string, Expr>>;
type SchemaOf<E extends Exprs> = { readonly [Name in keyof E]: E[Name]["kind"] };

export const ordinal = column(ORDINAL, "integer");

/** A table of the given expressions. Rows keep their ordinals, unless the expressions give new ones. */
export function select<E extends Exprs>(engine: Engine, from: Table, exprs: E, where?: Condition): Table<SchemaOf<E>> {
  const { dialect } = engine;
  const list = Object.entries({ [ORDINAL]: ordinal, ...exprs }).map(
    ([name, expr]) => `${toSql(expr, dialect)} AS ${dialect.name(name)}`,
  );
  const schema = Object.entries(exprs).flatMap(([name, { kind }]) => (name === ORDINAL ? [] : [[name, kind]]));
  const rows = where ? filter(engine, from, where) : from;
  return { sql: `(SELECT ${list.join(", ")} FROM ${rows.sql})`, schema: Object.fromEntries(schema) };
}

export function filter<S extends Schema>(engine: Engine, from: Table<S>, where: Condition): Table<S> {
  return { ...from, sql: `(SELECT * FROM ${from.sql} WHERE ${toSql(where, engine.dialect)})` };
}

export function union<S extends Schema>(tables: readonly Table<S>[]): Table<S> {
  return { schema: tables[0].schema, sql: `(${tables.map(({ sql }) => `SELECT * FROM ${sql}`).join(" UNION ALL ")})` };
}

export async function materialize<S extends Schema>(engine: Engine, table: Table<S>): Promise<Table<S>> {
  return { ...table, sql: await engine.store(`SELECT * FROM ${table.sql}`) };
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

export function valueAt(column: Column, index: number): Value {
  const value = column[index];
  return Number.isNaN(value) ? null : value;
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
