import type { Run } from "../../../base/run.ts";
import { when } from "../../../expr/conditions.ts";
import { extract, matches, spell } from "../../../expr/text.ts";
import { type Expr, type Kind, literal, type Textual } from "../../../expr/tree.ts";
import { MISSING } from "../cells.ts";
import { DATE_HABITS } from "./dates.ts";
import { ANY, type Format, type Habit, TEXT } from "./habit.ts";
import { NUMBER_HABITS } from "./numbers.ts";

export const HABITS: readonly Habit[] = [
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
    some: /^-?\d{1,15}(\.0+|,00?)$/,
    // Beside 2.5, 2.0 is a name of its own.
    all: /^-?\d+(\.0+|,00?)?$|[^\d.,-]/,
    meaning: 'whole numbers, without their ".0"',
    rewrite: (text) => extract(text, /^(-?\d+)/),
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
  ...NUMBER_HABITS,
  ...DATE_HABITS,
];

export function withoutHabit({ some, rewrite }: Habit, cell: Expr): Textual {
  const text = spell(cell);
  return rewrite ? when(matches(text, some), rewrite(text), text) : text;
}

/** Those that a column may have, going by the options and by some of its cells, in order. */
export function possibleHabits(kind: Kind, format: Format, cells: readonly string[], run: Run): Habit[] {
  const read = kind === "integer" ? "number" : kind;
  return HABITS.filter(({ kind: own, formats, all, settled }) => {
    const told = settled && run[settled.by];
    const isRuledOut =
      settled && (told === undefined ? settled.as !== undefined && !settled.proof : told !== settled.as);
    return (
      own === read &&
      formats.includes(format) &&
      !isRuledOut &&
      cells.every((cell) => !all || all.test(cell) || MISSING.test(cell))
    );
  });
}

/** What some cell must show, besides the habit itself, for it to hold. */
export function proofOf({ settled }: Habit, format: Format, run: Run): RegExp | undefined {
  if (settled && run[settled.by] === undefined) return settled.proof;
  return format === "json" || format === "workbook" ? settled?.typedProof : undefined;
}

/** The habit of a column whose every cell is at hand. */
export function habitOf(kind: Kind, format: Format, cells: readonly string[], run: Run): Habit | undefined {
  const isShown = (pattern?: RegExp) => !pattern || cells.some((cell) => pattern.test(cell));
  return possibleHabits(kind, format, cells, run).find(
    (habit) => isShown(habit.some) && isShown(proofOf(habit, format, run)),
  );
}
