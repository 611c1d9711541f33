import type { TextOptions } from "../../../base/run.ts";
import { when } from "../../../expr/conditions.ts";
import { extract, matches, spell } from "../../../expr/text.ts";
import { type Expr, type Kind, literal, type Textual } from "../../../expr/tree.ts";
import { MISSING } from "../cells.ts";
import { DATE_HABITS } from "./dates.ts";
import { ANY, type Format, type Habit, TEXT, unchanged } from "./habit.ts";
import { NUMBER_HABITS } from "./numbers.ts";

const WITH_ZEROS = /^-?\d{1,15}(\.0+|,00?)$/;

/** Of the columns of a stored plan whose keys have spaces around them. No table shows it. */
export const VERBATIM: Habit = {
  name: "verbatim",
  kind: "text",
  formats: [],
  some: /^/,
  isBinding: true,
  meaning: "text with its spaces",
  rewrite: unchanged,
};

export const HABITS: readonly Habit[] = [
  VERBATIM,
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
  ...NUMBER_HABITS,
  ...DATE_HABITS,
];

export const habitNamed = (name: string | undefined): Habit | undefined => HABITS.find((habit) => habit.name === name);

export function withoutHabit({ some, rewrite = unchanged }: Habit, cell: Expr): Textual {
  const text = spell(cell);
  return rewrite === unchanged ? text : when(matches(text, some), rewrite(text), text);
}

/** The options, with what an earlier column's habit says in place of any that is not given. */
export const settledBy = <Told extends TextOptions>({ settled }: Partial<Habit> = {}, told: Told): Told =>
  settled?.as && told[settled.by] === undefined ? { ...told, [settled.by]: settled.as } : told;

/** What the options say of a column whose cells happen to show nothing. */
export const toldHabit = (kind: Kind, told: TextOptions): Habit | undefined =>
  HABITS.find(({ kind: own, settled }) => own === kind && settled?.as && told[settled.by] === settled.as);

/** Those that a column may have, going by the options and by some of its cells, in order. */
export function possibleHabits(kind: Kind, format: Format, cells: readonly string[], run: TextOptions): Habit[] {
  const read = kind === "integer" ? "number" : kind;
  return HABITS.filter(({ kind: own, formats, all, settled, isPacked }) => {
    const told = settled && run[settled.by];
    const isRuledOut =
      settled && (told === undefined ? settled.as !== undefined && !settled.proof : told !== settled.as);
    return (
      own === read &&
      formats.includes(format) &&
      !isRuledOut &&
      !(isPacked && run.dates === "unix") &&
      cells.every((cell) => !all || all.test(cell) || MISSING.test(cell))
    );
  });
}

/** What some cell must show, besides the habit itself, for it to hold. */
export function proofOf({ settled }: Habit, format: Format, run: TextOptions): RegExp | undefined {
  if (settled && run[settled.by] === undefined) return settled.proof;
  return format === "json" || format === "workbook" ? settled?.typedProof : undefined;
}

/** A date without its time of day. */
export const DATE_PART = /^(\d+\D+\d+\D+\d+)/;

/** The habit of a column whose every cell is at hand. */
export function habitOf(kind: Kind, format: Format, cells: readonly string[], run: TextOptions): Habit | undefined {
  const isShown = (pattern?: RegExp) => !pattern || cells.some((cell) => pattern.test(cell));
  const dates = () => [...new Set(cells.map((cell) => DATE_PART.exec(cell)?.[1] ?? ""))];
  return possibleHabits(kind, format, cells, run).find(
    (habit) => isShown(habit.some) && (isShown(proofOf(habit, format, run)) || habit.settled?.jointProof?.(dates())),
  );
}
