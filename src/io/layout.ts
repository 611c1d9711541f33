// How a file is laid out, judged from its first bytes. DuckDB's own sniffer reads some ordinary files as empty.

import { parse } from "csv-parse/sync";
import { RecsmithError } from "../base/errors.ts";
import { groupBy } from "../base/grouping.ts";
import { option } from "../base/option-names.ts";
import type { Run } from "../base/run.ts";
import { counted, listed, quoted } from "../base/words.ts";
import type { FileLayout } from "../engine/engine.ts";
import { checkWidth } from "./limits.ts";
import { HEAD_BYTES, type LocatedFile } from "./located.ts";
import { checkNotBaskets, checkNotMarkup } from "./shapes.ts";
import { encodingOf, notText, withPlainEnds } from "./text.ts";

export interface HeaderHints {
  /** Whether the first row of delimited text names the columns. By default it is inferred. */
  readonly header?: boolean;
  /** Whether the caller would know a column by this name. */
  isExpected(name: string): boolean;
}

type Cells = readonly string[];

interface SplitLines {
  readonly delimiter: string;
  readonly rows: readonly Cells[];
  /** The line on which each row ends. */
  readonly ends: readonly number[];
  /** The usual number of cells, and the share of the rows that have it. */
  readonly width: number;
  readonly even: number;
}

/** In order of preference, where two split the rows equally well. */
const DELIMITERS = ["\t", "::", ";", "|", ","];
const SAMPLE_ROWS = 200;
const MOST_TITLE_ROWS = 20;
const NUMBER_OR_DATE = /^[+-]?[\d.]+(,\d+)?$|^\d{4}-\d\d-\d\d|^\d\d?[./-]\d\d?[./-]\d\d/;

const expectedIn = (row: Cells, hints: HeaderHints): number =>
  row.filter((cell) => !NUMBER_OR_DATE.test(cell) && hints.isExpected(cell)).length;

export const isParquet = ({ head }: LocatedFile): boolean => Buffer.from(head.subarray(0, 4)).toString() === "PAR1";

export function detectLayout(file: LocatedFile, hints: HeaderHints, run: Run): FileLayout {
  const { label, head } = file;
  const encoding = encodingOf(file, run);
  if (file.layout) return file.layout;
  if (isParquet(file)) return { format: "parquet" };
  const whole = withPlainEnds(new TextDecoder(encoding).decode(head, { stream: true }));
  // UTF-16 shows as NULs, and UTF-8's mark as three letters. A NUL in a later cell is only dirt.
  if (/^ï»¿|^[^\n]*\n?\0/.test(whole)) throw notText(label, 1, encoding);
  if (/^\s*(sep=.\s*)?$/i.test(whole)) throw new RecsmithError(`${label} is empty.`);
  if (/^\s*(\[\s*)?\{|^\s*\[\s*\]\s*$/.test(whole))
    return { format: "json", isArray: /^\s*\[/.test(whole), isIndented: /^\s*\{\s*\n/.test(whole) };
  if (/^\s*\[\s*\[/.test(whole))
    throw new RecsmithError(`${label} is a JSON array of arrays. Write each row as an object.`);
  checkNotMarkup(file, whole);

  const [hint, declared] = /^"?sep=(.)"?[,;]*\n/i.exec(whole) ?? [""];
  const text = (head.length < HEAD_BYTES ? whole : whole.replace(/(?<=\n)[^\n]*$/, "")).slice(hint.length);
  const split = declared ? splitBy(text, declared) : bestSplit(text);
  if (split.rows.length === 0)
    throw new RecsmithError(`The first row of ${label} has a quote that is never closed, or no end.`);
  if (!split.rows.slice(0, MOST_TITLE_ROWS).some((row) => expectedIn(row, hints) > 1)) {
    // Ids with spaces between them are one cell to any other delimiter.
    const { rows, delimiter } = /^[\d \n]+$/.test(text) ? splitBy(text, " ") : split;
    checkNotBaskets(file, rows, delimiter, text.includes('"'));
  }
  const titles = Math.max(loneRows(split), hints.header === false ? 0 : titleRows(split, hints));
  const rows = split.rows.slice(titles);
  checkWidth(label, rows[0].length);
  if (titles > 0) run.onNote(`Skipped ${counted(titles, "row")} above the table in ${label}.`);
  const header = hints.header ?? hasHeader(rows, hints);
  if (header === undefined)
    throw new RecsmithError(
      `The first row of ${label} (${listed(rows[0].map(quoted))}) could be names or data. Say which with ${option("header", true)} or ${option("header", false)}.`,
    );
  const { delimiter } = split;
  return {
    format: "delimited",
    delimiter,
    header,
    headLines: Number(hint !== "") + (split.ends[header ? titles : titles - 1] ?? 0),
    isQuoted: delimiter !== "::" && text.includes('"'),
    isPadded: text
      .split("\n", (split.ends[titles] ?? 0) + 2)
      .filter((line) => line.includes(delimiter))
      .every((line) => line.includes(`${delimiter} `)),
    // As `shieldFormula` wrote them.
    names: rows[0].map((name, index) => (header ? name.replace(/^'(?=\s*'*[=+@-])/, "") : `${index + 1}`)),
  };
}

function splitBy(text: string, delimiter: string): SplitLines {
  const lenient = {
    relax_column_count: true,
    relax_quotes: true,
    skip_records_with_error: true,
    ltrim: !/\s/.test(delimiter),
  };
  const parsed = parse(text, {
    delimiter,
    to: SAMPLE_ROWS,
    info: true,
    skip_empty_lines: true,
    ...lenient,
  }) as unknown as { record: string[]; info: { lines: number } }[];
  const filled = parsed.filter(({ record }) => record.some((cell) => cell.trim()));
  const rows = filled.map(({ record }) => record.map((cell) => cell.trim()));
  const [usual = []] = [...groupBy(rows, ({ length }) => length).values()].sort((a, b) => b.length - a.length);
  return {
    delimiter,
    rows,
    ends: filled.map(({ info }) => info.lines),
    width: usual[0]?.length ?? 0,
    even: usual.length / rows.length,
  };
}

/** The delimiter that gives most rows one width, and of those the widest. Space is the last resort. */
function bestSplit(text: string): SplitLines {
  const [best] = DELIMITERS.filter((delimiter) => text.includes(delimiter))
    .map((delimiter) => splitBy(text, delimiter))
    .filter(({ width, rows }) => width > 1 || rows[0]?.length > 1)
    .sort((a, b) => Number(b.width > 1) - Number(a.width > 1) || b.even - a.even || b.width - a.width);
  if (best) return best;
  const spaced = splitBy(text, " ");
  return spaced.width > 1 && spaced.width === spaced.rows[0].length && spaced.even > 0.5 ? spaced : splitBy(text, ",");
}

/** The first rows, of one cell each, above a table of more. */
const loneRows = ({ rows, width }: SplitLines): number =>
  width > 1
    ? Math.max(
        0,
        rows.slice(0, MOST_TITLE_ROWS).findIndex(({ length }) => length > 1),
      )
    : 0;

/** How many rows stand above the header: the one that is plainly a header, under rows of another shape, emptier, or with no name that is known. */
function titleRows({ rows, width }: SplitLines, hints: HeaderHints): number {
  const filled = (row: Cells) => row.filter(Boolean).length;
  const expected = (row: Cells) => expectedIn(row, hints);
  const isHeader = (row: Cells, place: number) =>
    row.length === width &&
    !row.some((cell) => NUMBER_OR_DATE.test(cell)) &&
    rows
      .slice(0, place)
      .every(
        (above) =>
          (above.length !== width || filled(above) < filled(row) || (expected(row) > 1 && expected(above) === 0)) &&
          expected(above) < Math.max(expected(row), 1),
      ) &&
    hasHeader(rows.slice(place), hints) === true;
  return Math.max(0, rows.slice(0, MOST_TITLE_ROWS).findLastIndex(isHeader));
}

/** Undefined if it cannot be told. */
function hasHeader([first, ...rest]: readonly Cells[], hints: HeaderHints): boolean | undefined {
  const below = first.map((_, index) => rest.map((row) => row[index]).filter(Boolean));
  // An item may be called "book", but then it is likely to come again.
  const expected = expectedIn(first, hints);
  if (expected > 1 || (expected === 1 && !first.some((cell, index) => below[index].includes(cell)))) return true;
  if (first.some((cell) => NUMBER_OR_DATE.test(cell))) return false;
  if (
    below.some((cells, index) => first[index] && cells.length > 0 && cells.every((cell) => NUMBER_OR_DATE.test(cell)))
  )
    return true;
  // "u1" above "u27" is data, as is any value that comes again.
  const shape = (cell: string) => cell.replace(/\d+/g, "0");
  return below.some((cells, index) => cells.map(shape).includes(shape(first[index]))) ? false : undefined;
}
