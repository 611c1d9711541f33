import type { TextOptions } from "../../base/run.ts";
import { when } from "../../expr/conditions.ts";
import { extract, matches, spell } from "../../expr/text.ts";
import { type Expr, type Kind, literal, type Textual } from "../../expr/tree.ts";
import { MISSING } from "../cells.ts";
import { DATE_FORMATS } from "./dates.ts";
import { ANY, type ColumnFormat, type FileFormat, TEXT, unchanged } from "./format.ts";
import { NUMBER_FORMATS } from "./numbers.ts";

const WITH_ZEROS = /^-?\d{1,15}(\.0+|,00?)$/;

/** Of the columns of a stored plan whose keys have spaces around them. No table shows it. */
export const VERBATIM: ColumnFormat = {
  name: "verbatim",
  kind: "text",
  formats: [],
  some: /^/,
  isBinding: true,
  meaning: "text with its spaces",
  rewrite: unchanged,
};

/** Of an imported model's numbers that its library may have been given as true and false. No table shows it. */
export const TRUTH: ColumnFormat = {
  name: "truth",
  kind: "number",
  formats: [],
  some: /^(true|True|TRUE|false|False|FALSE)$/,
  isBinding: true,
  meaning: "numbers, with 1 for true and 0 for false",
  rewrite: (text) => when(matches(text, /^[tT]/), "1", "0"),
};

export const COLUMN_FORMATS: readonly ColumnFormat[] = [
  VERBATIM,
  TRUTH,
  {
    name: "rounded",
    kind: "id",
    formats: TEXT,
    some: /^-?(\d([.,]\d+[eE]\+?|[eE]\+)\d\d|\d{16,}\.0+)$/,
    meaning: "was stored as a floating-point number, which loses digits. Export the column as text",
  },
  {
    name: "nested",
    kind: "id",
    formats: ["json"],
    some: /^(\[.*\]|\{".*\})$/,
    meaning: "is a list or an object, not an id",
  },
  {
    name: "decimal",
    kind: "id",
    formats: ANY,
    some: WITH_ZEROS,
    all: /^-?\d+(\.0+|,00?)?$|[^\d.,-]/,
    meaning: 'whole numbers, without their ".0"',
    rewrite: (text) => extract(text, /^(-?\d+)/),
  },
  {
    name: "fractional",
    kind: "id",
    formats: ANY,
    some: WITH_ZEROS,
    isBinding: true,
    meaning: "names, since 2.0 beside 2.5 is not 2",
    rewrite: unchanged,
  },
  {
    name: "signed",
    kind: "boolean",
    formats: ANY,
    some: /^-1(\.0+)?$/,
    all: /^[+-]?1(\.0+)?$/,
    meaning: "1 for true and -1 for false",
    rewrite: () => literal("0", "text"),
  },
  ...NUMBER_FORMATS,
  ...DATE_FORMATS,
];

export const formatNamed = (name: string | undefined): ColumnFormat | undefined =>
  COLUMN_FORMATS.find((columnFormat) => columnFormat.name === name);

export function normalized({ some, rewrite = unchanged }: ColumnFormat, cell: Expr): Textual {
  const text = spell(cell);
  return rewrite === unchanged ? text : when(matches(text, some), rewrite(text), text);
}

/** The options, with what an earlier column's format says in place of any that is not given. */
export const settledBy = <DataOptions extends TextOptions>(
  { settled }: Partial<ColumnFormat> = {},
  dataOptions: DataOptions,
): DataOptions =>
  settled?.as && dataOptions[settled.by] === undefined ? { ...dataOptions, [settled.by]: settled.as } : dataOptions;

/** What the options say of a column whose cells happen to show nothing. */
export const declaredFormat = (kind: Kind, dataOptions: TextOptions): ColumnFormat | undefined =>
  COLUMN_FORMATS.find(
    ({ kind: own, settled }) => own === kind && settled?.as && dataOptions[settled.by] === settled.as,
  );

/** Those that a column may have, going by the options and by some of its cells, in order. */
export function possibleFormats(
  kind: Kind,
  format: FileFormat,
  cells: readonly string[],
  run: TextOptions,
): ColumnFormat[] {
  const read = kind === "integer" ? "number" : kind;
  return COLUMN_FORMATS.filter(({ kind: own, formats, all, settled, isPacked }) => {
    const dataOptions = settled && run[settled.by];
    const isRuledOut =
      settled && (dataOptions === undefined ? settled.as !== undefined && !settled.proof : dataOptions !== settled.as);
    return (
      own === read &&
      formats.includes(format) &&
      !isRuledOut &&
      !(isPacked && run.dates === "unix") &&
      cells.every((cell) => !all || all.test(cell) || MISSING.test(cell))
    );
  });
}

/** What some cell must show, besides the format itself, for it to hold. */
export function proofOf({ settled }: ColumnFormat, format: FileFormat, run: TextOptions): RegExp | undefined {
  if (settled && run[settled.by] === undefined) return settled.proof;
  return format === "json" || format === "workbook" ? settled?.typedProof : undefined;
}

/** A date without its time of day. */
export const DATE_PART = /^(\d+\D+\d+\D+\d+)/;

/** The format of a column whose every cell is at hand. */
export function inferFormat(
  kind: Kind,
  format: FileFormat,
  cells: readonly string[],
  run: TextOptions,
): ColumnFormat | undefined {
  const isShown = (pattern?: RegExp) => !pattern || cells.some((cell) => pattern.test(cell));
  const dates = () => [...new Set(cells.map((cell) => DATE_PART.exec(cell)?.[1] ?? ""))];
  return possibleFormats(kind, format, cells, run).find(
    (columnFormat) =>
      isShown(columnFormat.some) &&
      (isShown(proofOf(columnFormat, format, run)) || columnFormat.settled?.jointProof?.(dates())),
  );
}
