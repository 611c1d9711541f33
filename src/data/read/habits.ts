import type { FileLayout } from "../../engine/engine.ts";
import { when } from "../../expr/conditions.ts";
import { concat, extract, matches, spell } from "../../expr/text.ts";
import { type Expr, type Kind, literal, type Textual } from "../../expr/tree.ts";

/** A way in which a column may be written that changes what its cells mean. The first that fits applies. */
export interface Habit {
  /** Fitted plans store it, to read single rows as their table was read. */
  readonly name: string;
  readonly kind: Kind;
  readonly formats: readonly FileLayout["format"][];
  /** It shows in at least one cell. */
  readonly some: RegExp;
  /** And every cell that is not missing allows it. */
  readonly all?: RegExp;
  /** How the column is then read or, without `rewrite`, why it is refused. */
  readonly meaning: string;
  readonly rewrite?: (text: Textual) => Textual;
}

const TEXT = ["delimited", "json"] as const;
const ANY = [...TEXT, "parquet"] as const;
const wholly = (pattern: RegExp) => ({ some: pattern, all: pattern });
const digitsAt = (text: Textual, from: number, count: number) => extract(text, new RegExp(`^.{${from}}(.{${count}})`));
const packedDate = (text: Textual) =>
  concat(digitsAt(text, 0, 4), "-", digitsAt(text, 4, 2), "-", digitsAt(text, 6, 2));

/** No separator of thousands, which could be a decimal comma, and no sign before the currency's. */
export const MONEY = /^([$€£¥] ?-?\d+(\.\d+)?|-?\d+(\.\d+)? ?[$€£¥])$/;

export const HABITS: readonly Habit[] = [
  {
    name: "rounded",
    kind: "id",
    formats: TEXT,
    some: /^-?(\d(\.\d+[eE]\+?|[eE]\+)\d\d|\d{16,}\.0+)$/,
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
    ...wholly(/^-?\d{1,15}\.0+$/),
    meaning: 'whole numbers, without their ".0"',
    rewrite: (text) => extract(text, /^(-?\d+)/),
  },
  {
    name: "partly decimal",
    kind: "id",
    formats: ["delimited"],
    some: /\.0$/,
    all: /^\d+(\.0)?$/,
    meaning: 'text, so "7.0" is not "7": only some of its ids end in ".0"',
    rewrite: (text) => text,
  },
  {
    name: "money",
    kind: "number",
    formats: TEXT,
    ...wholly(MONEY),
    meaning: "numbers, without their currency sign",
    rewrite: (text) => extract(text, /(-?\d+(?:\.\d+)?)/),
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
  {
    name: "packed date",
    kind: "time",
    formats: ANY,
    ...wholly(/^(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d$/),
    meaning: "YYYYMMDD",
    rewrite: packedDate,
  },
  {
    name: "packed time",
    kind: "time",
    formats: ANY,
    ...wholly(/^(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d{7}$/),
    meaning: "YYYYMMDDhhmmss",
    rewrite: (text) =>
      concat(packedDate(text), " ", digitsAt(text, 8, 2), ":", digitsAt(text, 10, 2), ":", digitsAt(text, 12, 2)),
  },
  {
    name: "day number",
    kind: "time",
    formats: ["delimited"],
    ...wholly(/^[34]\d{4}(\.\d+)?$/),
    meaning: "may be a spreadsheet's day number, or a second of 1 January 1970. Export the column as ISO dates",
  },
];

export function withoutHabit({ some, rewrite }: Habit, cell: Expr): Textual {
  const text = spell(cell);
  return rewrite ? when(matches(text, some), rewrite(text), text) : text;
}
