// Which of a plan's columns a table must have, and reading them.

import { z } from "zod";
import { UsageError } from "../base/errors.ts";
import { mapValues } from "../base/grouping.ts";
import type { Run } from "../base/run.ts";
import { listed, quoted } from "../base/words.ts";
import type { Engine } from "../engine/engine.ts";
import { chunkRowsFor } from "../engine/frame.ts";
import { select } from "../engine/query.ts";
import { type Exprs, nodesOf } from "../expr/rewrite.ts";
import { column, type Expr, literal, type Schema } from "../expr/tree.ts";
import { type Read, readColumns } from "../io/columns.ts";
import {
  type ColumnRef,
  describeReading,
  hasColumn,
  type InputFile,
  labelOf,
  openFiles,
  plainName,
  rowCount,
} from "../io/input-files.ts";
import type { SqlOptions, TableSqlOptions } from "../io/queries.ts";
import { sqlField, tableSqlFields } from "../io/queries.ts";
import type { Source } from "../io/source.ts";
import { scanKeys } from "./execute/columns/keys.ts";
import { relationOf } from "./execute/executors.ts";
import type { Relation } from "./execute/relation.ts";
import { historyArgs, isFitted, isHistory } from "./nodes.ts";

export interface TableOptions extends SqlOptions, TableSqlOptions {
  /** Where each input column is, by name or position from 1, if not under its own name. */
  readonly columns?: Readonly<Record<string, ColumnRef>>;
  /** Whether delimited text starts with column names. By default it is inferred. */
  readonly header?: boolean;
  /** The tables that the plan joins, by the name that it gives them. */
  readonly tables?: Readonly<Record<string, Source>>;
}

export const tableFields = {
  columns: z.record(z.string(), z.union([z.string(), z.int().min(1)])).default({}),
  header: z.boolean().optional(),
  sql: sqlField,
  ...tableSqlFields,
  tables: z.record(z.string(), z.custom<Source>()).default({}),
};

/** The schema's columns that the trees read. */
export function columnsIn(
  schema: Schema,
  roots: Exprs | readonly Expr[],
  argsOf?: (expr: Expr) => readonly Expr[],
): Schema {
  const read = new Set(nodesOf(roots, argsOf).flatMap(({ op, param }) => (op === "column" ? [param] : [])));
  return Object.fromEntries(Object.entries(schema).filter(([name]) => read.has(name)));
}

/**
 * The columns without which a new row's features cannot be worked out. Not among them are those that only pass
 * through, and those that matter only to later rows' histories: a label is usually one or the other.
 */
export function neededColumns(schema: Schema, outputs: Exprs): Schema {
  return ownRowColumns(
    schema,
    Object.values(outputs).filter(({ op }) => op !== "column"),
  );
}

/** The columns that the trees read of the row itself, and not only of earlier rows. */
export function ownRowColumns(schema: Schema, roots: readonly Expr[]): Schema {
  return columnsIn(schema, roots, (expr) =>
    isHistory(expr) ? [historyArgs(expr).key, historyArgs(expr).at] : expr.args,
  );
}

/** The columns that the keys of statistics, histories and lookups are made of. */
export function keyColumns(schema: Schema, outputs: Exprs): Schema {
  const keyed = ["statistic", "vocabulary", "normalScore", "history", "attribute", "lookup"];
  const keys = nodesOf(outputs).flatMap(({ op, args }) => (keyed.includes(op) ? [args[0]] : []));
  return columnsIn(schema, keys, (expr) => (isHistory(expr) || isFitted(expr) ? [] : expr.args));
}

/** The input that is a row's own time: the one that its histories are read at, or else the only time. */
export function timeInput(schema: Schema, outputs: Exprs): string | undefined {
  const read = nodesOf(outputs)
    .filter(isHistory)
    .map((expr) => historyArgs(expr).at);
  const times = Object.keys(read.length > 0 ? columnsIn(schema, read) : schema).filter(
    (name) => schema[name] === "time",
  );
  return read.length > 0 || times.length === 1 ? times[0] : undefined;
}

export interface WantedInputs extends Pick<TableOptions, "columns" | "header"> {
  readonly schema: Schema;
  /** The columns that must be there. Any other that is not becomes null. */
  readonly needed: Schema;
  /** Those that features are grouped or looked up by. */
  readonly keys?: Schema;
  /** Where columns were in another table, which holds here if this one has such columns too. */
  readonly earlier?: TableOptions["columns"];
  /** How that table was written. */
  readonly columnFormats?: Input["columnFormats"];
}

export interface Input extends Read<Schema> {
  readonly label: string;
  readonly rows: number;
  readonly absent: readonly string[];
  /** Its rows, with what has been scanned of them so far. */
  readonly relation: Relation;
  readonly places: Readonly<Record<string, ColumnRef>>;
}

export const readInput = async (engine: Engine, source: Source, wanted: WantedInputs, run: Run): Promise<Input> =>
  inputOf(engine, await openInput(engine, source, wanted, run), wanted, run);

export async function openInput(
  engine: Engine,
  source: Source,
  { schema, columns, earlier, header }: WantedInputs,
  run: Run,
): Promise<InputFile[]> {
  const expected = [...Object.keys(schema), ...Object.values({ ...earlier, ...columns })].map((name) =>
    plainName(`${name}`),
  );
  const files = await openFiles(
    engine,
    source,
    { header, isExpected: (name) => expected.includes(plainName(name)) },
    run,
  );
  run.onNote(describeReading(files));
  return files;
}

export async function inputOf(
  engine: Engine,
  files: readonly InputFile[],
  { schema, needed, keys = {}, columns = {}, earlier = {}, columnFormats }: WantedInputs,
  run: Run,
): Promise<Input> {
  const places = {
    ...Object.fromEntries(Object.entries(earlier).filter(([, place]) => hasColumn(files[0], place))),
    ...columns,
  };
  const absent = Object.keys(schema).filter(
    (name) =>
      !Object.hasOwn(needed, name) && !Object.hasOwn(places, name) && !files.some((file) => hasColumn(file, name)),
  );
  const present = Object.fromEntries(Object.entries(schema).filter(([name]) => !absent.includes(name)));
  const found = Object.entries(keys).flatMap(([name, kind]) =>
    name in present ? { name, kind, from: places[name] ?? name } : [],
  );
  const scanned = engine.scanner && (await scanKeys(engine, files, found, chunkRowsFor(schema)));
  const read = await readColumns(engine, files, present, places, run, { columnFormats });
  const table = select(
    engine,
    read,
    mapValues(schema, (kind, name) => (absent.includes(name) ? literal(null, kind) : column(name, kind))),
  );
  scanned?.frame.become(table, scanned.plain);
  const relation = relationOf(engine, table, run, { frame: scanned?.frame, isAllOwn: true });
  return {
    ...table,
    relation,
    columnFormats: read.columnFormats,
    label: labelOf(files),
    rows: rowCount(files),
    absent,
    places,
  };
}

export function checkPlaced(columns: Readonly<Record<string, ColumnRef>>, schema: Schema): void {
  const unknown = Object.keys(columns).find((name) => !Object.hasOwn(schema, name));
  if (unknown)
    throw new UsageError(
      `The plan has no input ${quoted(unknown)}. It reads ${listed(Object.keys(schema).map(quoted))}.`,
    );
}
