import { RecsmithError } from "../../base/errors.ts";
import { mapValues } from "../../base/grouping.ts";
import { counted, listed, quoted } from "../../base/words.ts";
import type { Engine, FileLayout, Located, Scan } from "../../engine/engine.ts";
import { select } from "../../engine/query.ts";
import { columnsOf, type Textual } from "../../expr/tree.ts";
import { delimitedCell } from "./cells.ts";
import { detectLayout, type HeaderHints } from "./layout.ts";
import { locateFiles, type Source } from "./source.ts";

/** One file, open in the engine, before its columns have been given a meaning. */
export interface Sheet extends Scan {
  readonly label: string;
  readonly layout: FileLayout;
}

/** A column's name, or its position from 1. */
export type ColumnRef = string | number;

/** Opens every file of a source. Files with no rows are left out; if all are like that, it is an error unless it `mayBeEmpty`. */
export async function openSheets(
  engine: Engine,
  source: Source,
  hints: HeaderHints & { mayBeEmpty?: boolean },
): Promise<Sheet[]> {
  const sheets: Sheet[] = [];
  const files = await locateFiles(source, engine);
  for (const file of files)
    if (file.head.length > 0 || (files.length === 1 && !hints.mayBeEmpty))
      sheets.push(await openSheet(engine, file, hints));
  const filled = sheets.filter(({ rows }) => rows > 0);
  if (filled.length === 0 && !hints.mayBeEmpty) throw new RecsmithError(`There are no rows in ${labelOf(files)}.`);
  const bare = filled.filter(isHeaderless);
  if (bare.length > 0 && bare.length < filled.length) {
    throw new RecsmithError(
      `There is no header in ${labelOf(bare)}, so the columns cannot be matched with the other files' names. Add one.`,
    );
  }
  return filled;
}

async function openSheet(engine: Engine, file: Located, hints: HeaderHints): Promise<Sheet> {
  const { label, path } = file;
  const layout = detectLayout(file, hints);
  const scan = await engine.scan(path, layout).catch((error) => {
    if (!(error instanceof RecsmithError)) throw error;
    throw new RecsmithError(`${label} cannot be read. ${error.message.replaceAll(path, label)}`, { cause: error });
  });
  if (layout.format !== "delimited") return { ...scan, label, layout };
  const cells = mapValues(columnsOf(scan.table.schema), (cell) => delimitedCell(cell as Textual));
  return { ...scan, label, layout, table: select(engine, scan.table, cells) };
}

export const labelOf = (files: readonly { label: string }[]): string => listed(files.map(({ label }) => label));

export const rowCount = (sheets: readonly Sheet[]): number => sheets.reduce((sum, { rows }) => sum + rows, 0);

export function describeReading(sheets: readonly Sheet[]): string {
  const header = isHeaderless(sheets[0]) ? ", with no header (change with --header)" : "";
  return `Read ${counted(rowCount(sheets), "row")} from ${labelOf(sheets)}${header}.`;
}

export const isHeaderless = ({ layout }: Sheet): boolean => layout.format === "delimited" && !layout.header;

/** `User ID`, `userId` and `user_id` are one name. */
export const plainName = (name: string): string => name.toLowerCase().replace(/[\s_.-]/g, "");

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
