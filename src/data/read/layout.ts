// How a file is laid out, judged from its first bytes. DuckDB's own sniffer reads some ordinary files as empty.

import { parse } from "csv-parse/sync";
import { RecsmithError } from "../../base/errors.ts";
import { listed, quoted } from "../../base/words.ts";
import type { FileLayout, Located } from "../../engine/engine.ts";
import { HEAD_BYTES } from "./source.ts";

export interface HeaderHints {
  /** Whether the first row of delimited text names the columns. By default it is inferred. */
  readonly header?: boolean;
  /** Whether the caller would know a column by this name. */
  isExpected(name: string): boolean;
}

type Rows = readonly (readonly string[])[];

/** In order of preference, where two split the rows equally well. */
const DELIMITERS = ["\t", "::", ";", "|", ","];
const SAMPLE_ROWS = 200;
const NUMBER_OR_DATE = /^[+-]?[\d.]+$|^\d{4}-\d\d-\d\d/;

export function detectLayout({ label, head }: Located, hints: HeaderHints): FileLayout {
  const text = new TextDecoder().decode(head);
  if (text.startsWith("PAR1")) return { format: "parquet" };
  if (head.includes(0)) {
    throw new RecsmithError(`${label} is not UTF-8 text or Parquet. Save it as CSV in UTF-8, JSON Lines or Parquet.`);
  }
  if (text.trim() === "") throw new RecsmithError(`${label} is empty.`);
  if (/^\s*\{/.test(text)) return { format: "json" };
  if (/^\s*\[\s*\{/.test(text)) throw new RecsmithError(`${label} is a JSON array. Write one object on each line.`);

  const { delimiter, rows } = splitRows(head.length < HEAD_BYTES ? text : text.replace(/[^\r\n]*$/, ""));
  if (rows.length === 0)
    throw new RecsmithError(`The first row of ${label} has a quote that is never closed, or no end.`);
  const header = hints.header ?? hasHeader(label, rows, hints);
  return {
    format: "delimited",
    delimiter,
    header,
    isQuoted: delimiter !== "::" && text.includes('"'),
    names: rows[0].map((name, index) => (header ? name : `${index + 1}`)),
  };
}

/** The delimiter that gives most rows the first row's width, and of those the widest. Space is the last resort. */
function splitRows(text: string): { delimiter: string; rows: Rows } {
  const split = (delimiter: string) => {
    const lenient = {
      relax_column_count: true,
      relax_quotes: true,
      skip_empty_lines: true,
      skip_records_with_error: true,
    };
    const rows = parse(text, { delimiter, to: SAMPLE_ROWS, ...lenient }).map((row) => row.map((cell) => cell.trim()));
    const width = rows[0]?.length ?? 0;
    return { delimiter, rows, width, even: rows.filter((row) => row.length === width).length / rows.length };
  };
  const [best] = DELIMITERS.map(split)
    .filter(({ width }) => width > 1)
    .sort((a, b) => b.even - a.even || b.width - a.width);
  if (best) return best;
  const spaced = split(" ");
  return spaced.width > 1 && spaced.even > 0.5 ? spaced : split(",");
}

function hasHeader(label: string, [first, ...rest]: Rows, hints: HeaderHints): boolean {
  const below = first.map((_, index) => rest.map((row) => row[index]).filter(Boolean));
  // An item may be called "book", but then it is likely to come again.
  const expected = first.filter((cell) => !NUMBER_OR_DATE.test(cell) && hints.isExpected(cell)).length;
  if (expected > 1 || (expected === 1 && !first.some((cell, index) => below[index].includes(cell)))) return true;
  if (first.some((cell) => NUMBER_OR_DATE.test(cell))) return false;
  if (
    below.some((cells, index) => first[index] && cells.length > 0 && cells.every((cell) => NUMBER_OR_DATE.test(cell)))
  )
    return true;
  // "u1" above "u27" is data, as is any value that comes again.
  const shape = (cell: string) => cell.replace(/\d+/g, "0");
  if (below.some((cells, index) => cells.map(shape).includes(shape(first[index])))) return false;
  throw new RecsmithError(
    `The first row of ${label} (${listed(first.map(quoted))}) could be names or data. Say which with --header or --no-header.`,
  );
}
