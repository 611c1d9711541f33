import { RecsmithError } from "../base/errors.ts";
import { groupBy, mapValues } from "../base/grouping.ts";
import { option } from "../base/option-names.ts";
import type { Run } from "../base/run.ts";
import { counted, listed, quoted } from "../base/words.ts";
import type { Engine, FileLayout, NestedScan, Scan } from "../engine/engine.ts";
import { fetchRows, ordinal, select } from "../engine/query.ts";
import { coalesce, equal, or } from "../expr/conditions.ts";
import { concat, matches } from "../expr/text.ts";
import { column, columnsOf, type Expr, inHalves, isList, literal, type Textual } from "../expr/tree.ts";
import { delimitedCell } from "./cells.ts";
import type { FileFormat } from "./formats/format.ts";
import { detectLayout, type HeaderHints } from "./layout.ts";
import { checkWidth } from "./limits.ts";
import type { LocatedFile } from "./located.ts";
import { openNested, withoutWrapper } from "./nested.ts";
import { isTotal } from "./rows.ts";
import { scanOf } from "./scan.ts";
import { locateFiles, type Source } from "./source.ts";

/** One file, open in the engine, before its columns have been given a meaning. */
export interface InputFile extends NestedScan {
  readonly label: string;
  readonly layout: FileLayout;
  readonly format: FileFormat;
  /** The places of a workbook's columns that have numbers as text, which may be from any locale. */
  readonly typedAsText?: ReadonlySet<number>;
  /** The names of the columns that its folders give it. */
  readonly partitions?: readonly string[];
  /** The option that could reshape it, if it has no query yet. */
  readonly queryOption?: string;
}

export const formatAt = ({ format, typedAsText, nesting, names }: InputFile, place: number): FileFormat =>
  nesting?.fields.has(names[place]) ? "json" : typedAsText?.has(place) ? "semicolons" : format;

/** A column's name, or its position from 1. */
export type ColumnRef = string | number;

/** Opens every file of a source. Files with no rows are left out; if all are like that, it is an error unless it `mayBeEmpty`. */
export async function openFiles(
  engine: Engine,
  source: Source,
  hints: HeaderHints & { mayBeEmpty?: boolean },
  run: Run,
): Promise<InputFile[]> {
  const files: InputFile[] = [];
  const located = await locateFiles(source, engine, hints, run);
  for (const found of located)
    if (found.head.length > 0 || (located.length === 1 && !hints.mayBeEmpty))
      files.push(await openFile(engine, found, hints, run));
  const filled = files.filter(({ rows }) => rows > 0);
  if (filled.length === 0 && !hints.mayBeEmpty) throw new RecsmithError(`There are no rows in ${labelOf(located)}.`);
  const bare = filled.filter(isHeaderless);
  if (bare.length > 0 && bare.length < filled.length) {
    throw new RecsmithError(
      `There is no header in ${labelOf(bare)}, so the columns cannot be matched with the other files' names. Add one.`,
    );
  }
  return filled;
}

/** The column that `view=FILE` adds. One of that name in the file gives way. */
export const TYPE_COLUMN = "event_type";

async function openFile(engine: Engine, found: LocatedFile, hints: HeaderHints, run: Run): Promise<InputFile> {
  const { label, eventType } = found;
  const layout = detectLayout(found, hints, run);
  if (engine.locate) checkPlain(label, layout, run);
  const { scan, hasBareCells } = await scanOf(engine, found, layout, run);
  checkWidth(label, scan.names.length);
  if (engine.locate && layout.format !== "parquet") await checkRows(engine, label, scan);
  const cells = columnsOf(scan.table.schema) as Record<string, Textual>;
  const needsMending = layout.format === "delimited" && !hasBareCells;
  const table = needsMending ? select(engine, scan.table, mapValues(cells, delimitedCell)) : scan.table;
  const isType = (name: string) => eventType !== undefined && plainName(name) === plainName(TYPE_COLUMN);
  const own = scan.names.map((name) => (isType(name) ? `${name} in the file` : name));
  const partitions = (found.partitions ?? []).filter(
    ([name]) => !isType(name) && !own.some((other) => plainName(other) === plainName(name)),
  );
  const file = {
    ...scan,
    table,
    names: own,
    label,
    layout,
    format: formatOf(found, layout),
    queryOption: found.queryOption,
    typedAsText: found.typedAsText,
    partitions: partitions.map(([name]) => name),
  };
  const constants = eventType === undefined ? partitions : [...partitions, [TYPE_COLUMN, eventType] as const];
  return withNested(engine, file, constants, hints, run);
}

/** The constants are added first, so that every row of a list has them. An object that only wraps the rows has none to give. */
async function withNested(
  engine: Engine,
  file: InputFile,
  constants: Parameters<typeof withConstants>[2],
  hints: HeaderHints,
  run: Run,
): Promise<InputFile> {
  if (isHeaderless(file)) return withConstants(engine, file, constants);
  const isJson = file.layout.format === "json";
  const isWrapping = file.layout.format === "json" && !file.layout.isArray && file.rows === 1;
  const rows = isWrapping ? { ...file, ...(await withoutWrapper(engine, file, hints, run)) } : file;
  const whole = withConstants(engine, rows, constants);
  return { ...whole, ...(await openNested(engine, whole, !isJson, run)) };
}

/** The file with more columns, each with one text in all its rows. */
export function withConstants(
  engine: Engine,
  file: InputFile,
  constants: readonly (readonly [name: string, text: string | null])[],
): InputFile {
  return withColumns(engine, file, new Map(constants.map(([name, text]) => [name, literal(text, "text")])));
}

function formatOf({ isOwn, format }: LocatedFile, layout: FileLayout): FileFormat {
  if (layout.format === "typed") return "parquet";
  if (layout.format !== "delimited") return format ?? layout.format;
  return isOwn ? "workbook" : layout.delimiter === ";" ? "semicolons" : "delimited";
}

/** A cluster reads a file as it is. */
function checkPlain(label: string, layout: FileLayout, { encoding }: Run): void {
  const isUntidy =
    layout.format === "delimited"
      ? layout.headLines > Number(layout.header)
      : layout.format === "json" && (layout.isArray || layout.isIndented);
  if (isUntidy || (new TextDecoder(encoding).encoding !== "utf-8" && layout.format !== "parquet"))
    throw new RecsmithError(
      `Spark cannot read ${label}. It takes Parquet, JSON Lines, or delimited text that starts with its header, in UTF-8.`,
    );
}

const REPLACEMENT = "\ufffd";

/** Spark would put one character in place of any bytes that are not UTF-8, and would learn from a row of totals. */
async function checkRows(engine: Engine, label: string, { table, rows }: Scan): Promise<void> {
  const cells = Object.values(columnsOf(table.schema)).filter(({ kind }) => kind === "text") as Textual[];
  const line = inHalves([literal("", "text"), ...cells.map((cell) => coalesce(cell, ""))], (a, b) =>
    concat(a, "\t", b),
  );
  const odd = select(engine, table, { line }, or(matches(line, new RegExp(REPLACEMENT)), equal(ordinal, rows - 1)));
  for (const row of await fetchRows<{ line: string }>(engine, `SELECT line FROM ${odd.sql} LIMIT 2`)) {
    if (row.line.includes(REPLACEMENT))
      throw new RecsmithError(`${label} is not all UTF-8 text, which is all that Spark reads. Save it so.`);
    if (isTotal(row.line, "\t"))
      throw new RecsmithError(`${label} ends with a row of totals, which Spark would learn from. Take it out.`);
  }
}

export const labelOf = (files: readonly { label: string }[]): string => listed(files.map(({ label }) => label));

export const rowCount = (files: readonly InputFile[]): number => files.reduce((sum, { rows }) => sum + rows, 0);

export function describeReading(files: readonly InputFile[]): string {
  const header = isHeaderless(files[0]) ? `, with no header (change with ${option("header")})` : "";
  return `Read ${counted(rowCount(files), "row")} from ${labelOf(files)}${header}.`;
}

export const isHeaderless = ({ layout }: InputFile): boolean => layout.format === "delimited" && !layout.header;

/** `User ID`, `userId`, `user_id` and, with its type, `user_id:token` are one name. */
export const plainName = (name: string): string =>
  name.toLowerCase().replace(/[\s_.-]|:(token|float|int|long|double|str|string|text)(_seq)?$/g, "");

export const hasColumn = (file: InputFile, wanted: ColumnRef): boolean => placesOf(file, wanted) !== undefined;

const placesByNames = new WeakMap<readonly string[], Map<string, number[]>>();

/** The places of the columns with this name, however it is cased or spaced. */
function placesLike({ names }: InputFile, name: string): readonly number[] {
  const places = placesByNames.get(names) ?? groupBy(names.keys(), (place) => plainName(names[place]));
  placesByNames.set(names, places);
  return places.get(plainName(name)) ?? [];
}

const placesNamed = (file: InputFile, name: string): readonly number[] =>
  placesLike(file, name).filter((place) => file.names[place] === name);

/** Whether the name is that of just one column. */
export const isOwnName = (file: InputFile, name: string): boolean =>
  name !== "" && placesNamed(file, name).length === 1;

/** An exact name comes first, then the name however it is cased or spaced, then a position. */
function placesOf(file: InputFile, wanted: ColumnRef): readonly number[] | undefined {
  const byName = typeof wanted === "string" ? [placesNamed(file, wanted), placesLike(file, wanted)] : [];
  const isPosition = /^[1-9]\d*$/.test(`${wanted}`) && Number(wanted) <= file.names.length;
  return byName.find(({ length }) => length > 0) ?? (isPosition ? [Number(wanted) - 1] : undefined);
}

/** The column's place, from 0. */
export function findColumn(file: InputFile, wanted: ColumnRef): number {
  const found = placesOf(file, wanted);
  if (found?.length === 1) return found[0];
  const name = quoted(`${wanted}`);
  throw new RecsmithError(
    found
      ? `${file.label} has ${found.length} columns named ${name}. Rename all but one.`
      : `${file.label} has no column ${name}. Its columns are ${listed(file.names.map(quoted))}.`,
  );
}

/** The column, in the file's own table. */
export function cellOf(file: InputFile, wanted: ColumnRef): Expr {
  const name = `c${findColumn(file, wanted)}`;
  return column(name, file.table.schema[name]);
}

/** Whether it has just one column of this name, and that holds no lists. */
export const hasPlainColumn = (file: InputFile, name: string): boolean =>
  placesLike(file, name).length === 1 && !isList(cellOf(file, name).kind);

/** The columns that have one value in a row: not those that hold nested fields, nor a list's own. */
export const scalarNames = ({ names, nesting }: InputFile): readonly string[] =>
  nesting ? names.filter((name) => !nesting.containers.has(name) && !nesting.lists.has(name)) : names;

/** The file with these columns added, or put in the place of those with the same names. */
export function withColumns(engine: Engine, file: InputFile, columns: ReadonlyMap<string, Expr>): InputFile {
  if (columns.size === 0) return file;
  const names = [...file.names, ...[...columns.keys()].filter((name) => !file.names.includes(name))];
  const own = [...columns].map(([name, expr]) => [`c${names.indexOf(name)}`, expr]);
  return {
    ...file,
    names,
    table: select(engine, file.table, { ...columnsOf(file.table.schema), ...Object.fromEntries(own) }),
  };
}
