// A user's query runs in a database of its own. It may come from a model's folder, so it can reach no file but its
// tables'. With one thread, its rows come in the same order every time.

import { randomUUID } from "node:crypto";
import { join, resolve } from "node:path";
import type { DuckDBConnection } from "@duckdb/node-api";
import { messageOf, RecsmithError } from "../../base/errors.ts";
import type { Engine, QueryFile } from "../engine.ts";
import { dialect } from "./dialect.ts";
import { fileLiteral } from "./files.ts";
import { api } from "./native.ts";

type QueryFiles = Required<Engine>["queryFiles"];

export async function runQuery(
  connection: DuckDBConnection,
  scratch: string,
  ...[sql, tables]: Parameters<QueryFiles>
): ReturnType<QueryFiles> {
  const path = join(scratch, randomUUID());
  const files = Object.values(tables).flat();
  const allowed = [
    dialect.text(path),
    ...files.flatMap((file) => [dialect.text(resolve(file.path)), fileLiteral(file.path)]),
  ];
  await connection.run(`SET GLOBAL TimeZone = 'UTC'; SET allowed_paths = [${allowed}]; SET enable_external_access = false;
    SET lock_configuration = true; SELECT setseed(0)`);
  for (const [name, parts] of Object.entries(tables)) {
    const selects: string[] = [];
    for (const part of parts) selects.push(await selectOf(connection, part));
    if (selects.length > 0) await connection.run(`CREATE VIEW ${name} AS ${selects.join(" UNION ALL BY NAME ")}`);
  }

  const statements = await connection.extractStatements(sql);
  if (statements.count !== 1 || (await statements.prepare(0)).statementType !== api.StatementType.SELECT)
    throw new RecsmithError("The query must be one SELECT.");
  await connection.run(`CREATE VIEW _result AS ${sql}`);
  const columns = (await describe(connection, "_result")).map(({ name, type }) => ({
    name: dialect.name(name),
    type: storedAs(type),
    own: type,
  }));
  const list = columns.map(({ name, type, own }) => (type === own ? name : `CAST(${name} AS ${type}) AS ${name}`));
  await connection.run(`COPY (SELECT ${list} FROM _result) TO ${dialect.text(path)} (FORMAT parquet)`);
  return { path, texts: [...columns.keys()].filter((place) => columns[place].type === "VARCHAR") };
}

/** Parquet would round the longest integers, and a decimal would come back as text that may seem to have thousands. */
const storedAs = (type: string): string =>
  /^U?HUGEINT$/.test(type) ? "VARCHAR" : /^DECIMAL\(\d+,[1-9]\d*\)$/.test(type) ? "DOUBLE" : type;

async function describe(connection: DuckDBConnection, from: string): Promise<{ name: string; type: string }[]> {
  const rows = (await connection.runAndReadAll(`DESCRIBE SELECT * FROM ${from}`)).getRows();
  return rows.map(([name, type]) => ({ name: `${name}`, type: `${type}` }));
}

/** A constant gives way to a column of its name. */
async function selectOf(connection: DuckDBConnection, { path, names, constants }: QueryFile): Promise<string> {
  const from = `read_parquet(${fileLiteral(path)}, hive_partitioning = false)`;
  const stored = (await describe(connection, from)).map(({ name }) => name);
  const own = (names ?? stored).map((name, place) => name || `column${place + 1}`);
  const taken = new Set(own.map((name) => name.toLowerCase()));
  const added = constants.filter(([name]) => taken.size < taken.add(name.toLowerCase()).size);
  const list = [
    ...own.map((name, place) => `${dialect.name(stored[place])} AS ${dialect.name(name)}`),
    ...added.map(
      ([name, text]) => `CAST(${text === null ? "NULL" : dialect.text(text)} AS VARCHAR) AS ${dialect.name(name)}`,
    ),
  ];
  // A subquery numbers the names that repeat.
  return `SELECT * FROM (SELECT ${list} FROM ${from})`;
}

/** The cause on one line, without the excerpt of the query. */
export function queryFault(error: unknown): unknown {
  const [, kind, cause] = /^(?:Failed to [\w ]+: )?([\w ]+) Error: (.*)/s.exec(messageOf(error)) ?? [];
  if (!cause) return error;
  const brief = cause
    .split(/\n\s*(?:LINE \d|Candidate functions|Did you mean "(?:pg_|sqlite_|duckdb_|information_))/)[0]
    .replace(/\s+/g, " ")
    .trim();
  const advice =
    kind === "Permission" || /^Table with name/.test(brief)
      ? " It can read only the given files, as the tables input, input1, input2… and lines."
      : "";
  return new RecsmithError(`The query failed: ${brief.replace(/[^.!?]$/, "$&.")}${advice}`, { cause: error });
}
