import type { FileLayout } from "../../engine/engine.ts";
import { concat, extract } from "../../expr/text.ts";
import type { Kind, Textual } from "../../expr/tree.ts";

/** A way in which a column may be written that changes what its cells mean. The first that fits applies. */
interface Habit {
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

export const HABITS: readonly Habit[] = [
  {
    kind: "id",
    formats: TEXT,
    some: /^-?(\d(\.\d+[eE]\+?|[eE]\+)\d\d|\d{16,}\.0+)$/,
    meaning: "was stored as a floating-point number, which loses digits. Export the column as text",
  },
  { kind: "id", formats: ["json"], some: /^(\[.*\]|\{".*\})$/, meaning: "is a list or an object, not an id" },
  {
    kind: "id",
    formats: ANY,
    ...wholly(/^-?\d{1,15}\.0+$/),
    meaning: 'whole numbers, without their ".0"',
    rewrite: (text) => extract(text, /^(-?\d+)/),
  },
  {
    kind: "id",
    formats: ["delimited"],
    some: /\.0$/,
    all: /^\d+(\.0)?$/,
    meaning: 'text, so "7.0" is not "7": only some of its ids end in ".0"',
    rewrite: (text) => text,
  },
  {
    kind: "time",
    formats: ANY,
    ...wholly(/^(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d$/),
    meaning: "YYYYMMDD",
    rewrite: packedDate,
  },
  {
    kind: "time",
    formats: ANY,
    ...wholly(/^(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d{7}$/),
    meaning: "YYYYMMDDhhmmss",
    rewrite: (text) =>
      concat(packedDate(text), " ", digitsAt(text, 8, 2), ":", digitsAt(text, 10, 2), ":", digitsAt(text, 12, 2)),
  },
  {
    kind: "time",
    formats: ["delimited"],
    ...wholly(/^[34]\d{4}(\.\d+)?$/),
    meaning: "may be a spreadsheet's day number, or a second of 1 January 1970. Export the column as ISO dates",
  },
];
