// The options that give sources their queries.

import { z } from "zod";
import { UsageError } from "../base/errors.ts";
import { option } from "../base/option-names.ts";
import { databasesOf, Queried, type Source, type Sql } from "./source.ts";

export interface SqlOptions {
  /** A SELECT for the source's database, or one for each. With no database, it is over the files, as the table `input`. */
  readonly sql?: Sql;
}

export interface TableSqlOptions {
  /** The same for `items`. Without those, it runs on the source's database. */
  readonly itemsSql?: Sql;
  /** The same for `users`. */
  readonly usersSql?: Sql;
}

export interface HistorySqlOptions {
  /** The same for `history`. */
  readonly historySql?: Sql;
}

export const sqlField = z.union([z.string(), z.array(z.string())]).optional();
export const tableSqlFields = { itemsSql: sqlField, usersSql: sqlField };

export const queried = (source: Source, { sql }: SqlOptions): Source => new Queried(source, "sql", sql);

/** The table with its query. One that has only a query is in the database of the main `source`. */
function queriedTable(
  name: string,
  table: Source | undefined,
  sql: Sql | undefined,
  source: Source,
): Queried | undefined {
  const hasQuery = [sql].flat().some((query) => query?.trim());
  const from = table ?? (hasQuery ? databasesOf(source)[0] : undefined);
  if (from === undefined && hasQuery)
    throw new UsageError(`${option(`${name}Sql`)} needs a database or a file to run on. Give it with ${option(name)}.`);
  return from === undefined ? undefined : new Queried(from, `${name}Sql`, sql);
}

interface Querying extends SqlOptions, TableSqlOptions, HistorySqlOptions {
  readonly tables?: Readonly<Record<string, Source>>;
  readonly history?: Source;
}

/** The source, and the options' tables and history, each with its query. */
export function withQueries<Options extends Querying>(
  source: Source,
  options: Options,
): { source: Source; options: Options } {
  const items = queriedTable("items", options.tables?.items, options.itemsSql, source);
  const users = queriedTable("users", options.tables?.users, options.usersSql, source);
  const history = queriedTable("history", options.history, options.historySql, source);
  const tables = options.tables && { ...options.tables, ...(items && { items }), ...(users && { users }) };
  return {
    source: queried(source, options),
    options: { ...options, ...(tables && { tables }), ...(history && { history }) },
  };
}
