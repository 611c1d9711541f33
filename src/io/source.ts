// Whatever the user gave becomes files that the engine can read.

import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { UsageError } from "../base/errors.ts";
import { option } from "../base/option-names.ts";
import type { Run } from "../base/run.ts";
import { isPostgresUrl, parsePostgresUrl } from "../base/urls.ts";
import type { Engine } from "../engine/engine.ts";
import { queryFiles } from "./file-query.ts";
import type { HeaderHints } from "./layout.ts";
import { HEAD_BYTES, type LocatedFile, readHead, written } from "./located.ts";
import { expand, partitionsOf, TYPE_PREFIX, typed } from "./paths.ts";
import { unpack } from "./unpack.ts";

type Rows = Iterable<object> | AsyncIterable<object>;

/**
 * A path, a folder, a glob, `-` for standard input or a postgres:// URL; several of them; the rows themselves; or a transform.
 * `view=FILE` says that all of a file's rows are of that type.
 */
export type Source = string | readonly string[] | Rows | Queried;

/** The key under which a source that has yet to be worked out, such as a transform, has its `PendingTable`. */
export const pendingTable = Symbol("pendingTable");

export interface PendingTable {
  readonly label: string;
  /** What it is made from. */
  readonly sources: readonly unknown[];
  writeParquet(path: string, signal: AbortSignal): Promise<unknown>;
}

const pendingIn = (source: unknown): PendingTable | undefined => Object(source)[pendingTable];

/** One query, or one for each database. */
export type Sql = string | readonly string[];

/** A source with the name of the option that gives it a query, and that option's value. */
export class Queried {
  readonly source: Source;
  readonly name: string;
  readonly queries: readonly string[];

  constructor(source: Source, name: string, sql: Sql = []) {
    this.source = source;
    this.name = name;
    this.queries = [sql].flat().filter((query) => query.trim());
  }
}

const isDatabase = (given: string): boolean => isPostgresUrl(given.replace(TYPE_PREFIX, ""));

function pathsOf(source: unknown): readonly string[] | undefined {
  if (source instanceof Queried) return pathsOf(source.source);
  if (typeof source === "string") return [source];
  return Array.isArray(source) && source.length > 0 && source.every((entry) => typeof entry === "string")
    ? source
    : undefined;
}

/** Its own paths, and those of all that it is made from. */
export function pathsBehind(source: unknown): readonly string[] {
  if (source instanceof Queried) return pathsBehind(source.source);
  return pathsOf(source) ?? pendingIn(source)?.sources.flatMap(pathsBehind) ?? [];
}

/** The URLs among its paths. */
export const databasesOf = (source: Source): string[] =>
  (pathsOf(source) ?? []).filter(isDatabase).map((given) => given.replace(TYPE_PREFIX, ""));

/** If there is a database, the queries are for it and files are read as they are. Otherwise the query is over the files. */
export async function locateFiles(given: Source, engine: Engine, hints: HeaderHints, run: Run): Promise<LocatedFile[]> {
  const { source, name, queries } = given instanceof Queried ? given : { source: given, name: undefined, queries: [] };
  const databases = databasesOf(source);
  checkQueries(databases, name, queries, engine);
  const groups = await locateEach(source, queries, engine, run);
  if (queries.length > 0 && databases.length === 0) return [await queryFiles(engine, groups, queries[0], hints, run)];
  const queryOption = databases.length === 0 && engine.queryFiles ? name : undefined;
  return [...new Set(groups.flat())].map((file) => ({ ...file, queryOption }));
}

function checkQueries(
  databases: readonly string[],
  name: string | undefined,
  queries: readonly string[],
  engine: Engine,
): void {
  const [label] = databases.map((url) => parsePostgresUrl(url, "a database").label);
  if ((label || queries.length > 0) && !engine.queryFiles)
    throw new UsageError(
      `Spark reads no database and runs no query. Export the rows, or leave out ${option("engine")}.`,
    );
  if (label && !name) throw new UsageError(`This table cannot come from ${label}. Export it to a file.`);
  if (!name) return;
  if (label && queries.length === 0)
    throw new UsageError(`${label} needs a query. Give a SELECT with ${option(name)}.`);
  if (queries.length > 1 && queries.length !== databases.length)
    throw new UsageError(
      `${option(name)} has ${queries.length} queries. Give one, or one for each database URL in turn.`,
    );
}

/** The files of each path in turn. A file that is named again is read once. */
async function locateEach(
  source: Source,
  queries: readonly string[],
  { scratch, locate }: Engine,
  run: Run,
): Promise<LocatedFile[][]> {
  const pending = pendingIn(source);
  if (pending) return [[await workedOut(pending, scratch, run)]];
  const paths = pathsOf(source);
  if (!paths) return [[await written("the input", jsonLines(source as Rows, run), scratch, run)]];
  const files = new Map<string, LocatedFile>();
  const groups: LocatedFile[][] = [];
  let databases = 0;
  for (const given of paths) {
    const { eventType, pattern } = await typed(given);
    const sql = isPostgresUrl(pattern) ? (queries[databases++] ?? queries[0]) : undefined;
    async function open(path: string): Promise<LocatedFile> {
      if (sql) return (await import("./postgres.ts")).readPostgres(path, sql, scratch, run);
      return locate ? locate(path) : { ...(await unpack(path, scratch, run)), partitions: partitionsOf(path) };
    }
    const group: LocatedFile[] = [];
    for (const path of sql || locate ? [pattern] : await expand(pattern)) {
      const key = JSON.stringify([eventType, path, sql]);
      const file = files.get(key) ?? { ...(await open(path)), eventType };
      files.set(key, file);
      group.push(file);
    }
    groups.push(group);
  }
  return groups;
}

async function workedOut({ label, writeParquet }: PendingTable, scratch: string, run: Run): Promise<LocatedFile> {
  const path = join(scratch, `${randomUUID()}.parquet`);
  await writeParquet(path, run.signal);
  return { label, path, head: await readHead(path), isOwn: true };
}

async function* jsonLines(rows: Rows, run: Run): AsyncGenerator<string> {
  if (typeof rows !== "object" || rows === null || !(Symbol.iterator in rows || Symbol.asyncIterator in rows)) {
    throw new UsageError("Expected a path, a list of paths, or an iterable of objects.");
  }
  let pending = "";
  for await (const row of rows) {
    run.signal.throwIfAborted();
    if (pendingIn(row))
      throw new UsageError("A transform cannot be one of a list. Give it alone, or write it to a file.");
    if (typeof row !== "object" || row === null || Array.isArray(row)) {
      throw new UsageError(`Each row must be an object, not ${JSON.stringify(row, keepDigits)}.`);
    }
    pending += `${JSON.stringify(row, keepDigits)}\n`;
    if (pending.length < HEAD_BYTES) continue;
    yield pending;
    pending = "";
  }
  yield pending;
}

/** A number past 2⁵³ is written with an exponent: it still reads as a number, and is refused as an id. */
export function keepDigits(_key: string, value: unknown): unknown {
  if (ArrayBuffer.isView(value)) return Array.from(value as Float64Array);
  if (typeof value === "bigint") return String(value);
  return Number.isInteger(value) && !Number.isSafeInteger(value) ? (value as number).toExponential() : value;
}
