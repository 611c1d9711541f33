import { RecsmithError, UsageError } from "../../base/errors.ts";
import { mapValues } from "../../base/grouping.ts";
import type { Run } from "../../base/run.ts";
import { counted, listed, quoted } from "../../base/words.ts";
import type { Engine, FileLayout, Scan } from "../../engine/engine.ts";
import { fetchRows, ordinal, select } from "../../engine/query.ts";
import { coalesce, equal, or } from "../../expr/conditions.ts";
import { concat, matches } from "../../expr/text.ts";
import { columnsOf, inHalves, isList, literal, type Textual } from "../../expr/tree.ts";
import { delimitedCell } from "./cells.ts";
import type { Format } from "./habits/habit.ts";
import { detectLayout, type HeaderHints } from "./layout.ts";
import { checkWidth } from "./limits.ts";
import { isTotal } from "./rows.ts";
import { type InputFile, locateFiles, type Source } from "./source.ts";
import { plainText } from "./text.ts";

/** One file, open in the engine, before its columns have been given a meaning. */
export interface Sheet extends Scan {
  readonly label: string;
  readonly layout: FileLayout;
  readonly format: Format;
  /** The places of a workbook's columns that have numbers as text, which may be from any locale. */
  readonly typedAsText?: ReadonlySet<number>;
  /** The names of the columns that its folders give it. */
  readonly partitions?: readonly string[];
}

export const formatAt = ({ format, typedAsText }: Sheet, place: number): Format =>
  typedAsText?.has(place) ? "semicolons" : format;

/** A column's name, or its position from 1. */
export type ColumnRef = string | number;

/** Opens every file of a source. Files with no rows are left out; if all are like that, it is an error unless it `mayBeEmpty`. */
export async function openSheets(
  engine: Engine,
  source: Source,
  hints: HeaderHints & { mayBeEmpty?: boolean },
  run: Run,
): Promise<Sheet[]> {
  const sheets: Sheet[] = [];
  const files = await locateFiles(source, engine, run);
  for (const file of files)
    if (file.head.length > 0 || (files.length === 1 && !hints.mayBeEmpty))
      sheets.push(await openSheet(engine, file, hints, run));
  const filled = sheets.filter(({ rows }) => rows > 0);
  if (filled.length === 0 && !hints.mayBeEmpty) throw new RecsmithError(`There are no rows in ${labelOf(files)}.`);
  if (new Set(files.map(({ eventType }) => eventType === undefined)).size > 1)
    throw new UsageError("Give every file a type, as in view=FILE, or none.");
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

async function openSheet(engine: Engine, file: InputFile, hints: HeaderHints, run: Run): Promise<Sheet> {
  const { label, eventType } = file;
  const layout = detectLayout(file, hints, run);
  if (engine.cluster) checkPlain(label, layout, run);
  const plain =
    engine.cluster || layout.format === "parquet"
      ? { ...file, layout }
      : await plainText(file, layout, engine.scratch, run);
  const scan = await engine.scan(plain.path, plain.layout).catch((error) => {
    if (!(error instanceof RecsmithError)) throw error;
    const skipped = layout.format === "delimited" ? layout.headLines : 0;
    const cause = error.message
      .replaceAll(plain.path, label)
      .replace(/(?<=Error on Line: )\d+/, (line) => `${Number(line) + skipped}`);
    const advice = layout.format === "json" ? " JSON must be an array of objects, or one object on each line." : "";
    throw new RecsmithError(`${label} cannot be read. ${cause.replace(/[^.]$/, "$&.")}${advice}`, { cause: error });
  });
  checkWidth(label, scan.names.length);
  if (engine.cluster && layout.format !== "parquet") await checkRows(engine, label, scan);
  const cells = mapValues(columnsOf(scan.table.schema), (cell) =>
    layout.format === "delimited" ? delimitedCell(cell as Textual) : cell,
  );
  const isType = (name: string) => eventType !== undefined && plainName(name) === plainName(TYPE_COLUMN);
  const own = scan.names.map((name) => (isType(name) ? `${name} in the file` : name));
  const partitions = (file.partitions ?? []).filter(
    ([name]) => !isType(name) && !own.some((other) => plainName(other) === plainName(name)),
  );
  const sheet = {
    ...scan,
    table: select(engine, scan.table, cells),
    names: own,
    label,
    layout,
    format: formatOf(file, layout),
    typedAsText: file.typedAsText,
    partitions: partitions.map(([name]) => name),
  };
  return withConstants(engine, sheet, eventType === undefined ? partitions : [...partitions, [TYPE_COLUMN, eventType]]);
}

/** The sheet with more columns, each with one text in all its rows. */
export function withConstants(
  engine: Engine,
  sheet: Sheet,
  constants: readonly (readonly [name: string, text: string | null])[],
): Sheet {
  if (constants.length === 0) return sheet;
  const added = constants.map(([, text], place) => [`c${sheet.names.length + place}`, literal(text, "text")]);
  const table = select(engine, sheet.table, { ...columnsOf(sheet.table.schema), ...Object.fromEntries(added) });
  return { ...sheet, table, names: [...sheet.names, ...constants.map(([name]) => name)] };
}

function formatOf({ isOwn }: InputFile, layout: FileLayout): Format {
  if (layout.format !== "delimited") return layout.format;
  return isOwn ? "workbook" : layout.delimiter === ";" ? "semicolons" : "delimited";
}

/** A cluster reads a file as it is. */
function checkPlain(label: string, layout: FileLayout, { encoding }: Run): void {
  const isUntidy =
    layout.format === "delimited"
      ? layout.headLines > Number(layout.header)
      : layout.format === "json" && layout.isArray;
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

export const rowCount = (sheets: readonly Sheet[]): number => sheets.reduce((sum, { rows }) => sum + rows, 0);

export function describeReading(sheets: readonly Sheet[]): string {
  const header = isHeaderless(sheets[0]) ? ", with no header (change with --header)" : "";
  return `Read ${counted(rowCount(sheets), "row")} from ${labelOf(sheets)}${header}.`;
}

export const isHeaderless = ({ layout }: Sheet): boolean => layout.format === "delimited" && !layout.header;

/** `User ID`, `userId`, `user_id` and, with its type, `user_id:token` are one name. */
export const plainName = (name: string): string =>
  name.toLowerCase().replace(/[\s_.-]|:(token|float|int|long|double|str|string|text)(_seq)?$/g, "");

export const hasColumn = (sheet: Sheet, wanted: ColumnRef): boolean => placesOf(sheet, wanted) !== undefined;

/** An exact name comes first, then the name however it is cased or spaced, then a position. */
function placesOf(sheet: Sheet, wanted: ColumnRef): number[] | undefined {
  const places = (test: (name: string, place: number) => boolean) =>
    sheet.names.flatMap((name, place) => (test(name, place) ? [place] : []));
  return [
    places((name) => name === wanted),
    places((name) => typeof wanted === "string" && plainName(name) === plainName(wanted)),
    places((_, place) => `${place + 1}` === `${wanted}`),
  ].find(({ length }) => length > 0);
}

/** The column's place, from 0. */
export function findColumn(sheet: Sheet, wanted: ColumnRef): number {
  const found = placesOf(sheet, wanted);
  if (found?.length === 1) return found[0];
  const name = quoted(`${wanted}`);
  throw new RecsmithError(
    found
      ? `${sheet.label} has ${found.length} columns named ${name}. Rename all but one.`
      : `${sheet.label} has no column ${name}. Its columns are ${listed(sheet.names.map(quoted))}.`,
  );
}

/** Whether it has just one column of this name, and that holds no lists. */
export const hasPlainColumn = (sheet: Sheet, name: string): boolean =>
  sheet.names.filter((own) => plainName(own) === plainName(name)).length === 1 &&
  !isList(sheet.table.schema[`c${findColumn(sheet, name)}`]);
