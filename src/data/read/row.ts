// One object as a row, by the rules that read a table's cells.

import { RecsmithError, UsageError } from "../../base/errors.ts";
import { listed, quoted } from "../../base/words.ts";
import { toProgram } from "../../expr/program.ts";
import { column, isList, type Kind, literal, type Row, type Schema, type Value } from "../../expr/tree.ts";
import { EXPECTED, readAs } from "./cells.ts";
import { HABITS, withoutHabit } from "./habits/all.ts";
import { type ColumnRef, plainName } from "./sheets.ts";
import { keepDigits } from "./source.ts";

interface RowRules {
  /** The names and habits that columns had in a table read earlier. */
  readonly columns: Readonly<Record<string, ColumnRef>>;
  readonly habits: Readonly<Record<string, string>>;
  /** These must be given, if only as null. Any other property that is absent is null, as in JSON Lines. */
  readonly required: readonly string[];
}

export function rowReader(schema: Schema, { columns, habits, required }: RowRules): (given: object) => Row {
  const readers = Object.entries(schema).map(([name, kind]) => ({ name, read: cellReader(name, kind, habits[name]) }));
  const underOtherName = (given: object, name: string): unknown => {
    const names = [plainName(`${columns[name] ?? name}`), plainName(name)];
    const found = Object.entries(given).find(([key]) => names.includes(plainName(key)));
    if (found || !required.includes(name)) return found?.[1];
    throw new RecsmithError(
      `The row has no ${quoted(name)}. It has ${listed(Object.keys(given).map(quoted)) || "nothing"}.`,
    );
  };
  return (given) => {
    if (typeof given !== "object" || given === null) throw new UsageError(`A row must be an object, not ${given}.`);
    const row: Record<string, Value> = {};
    for (const { name, read } of readers)
      row[name] = read(name in given ? given[name as keyof object] : underOtherName(given, name));
    return row;
  };
}

function cellReader(name: string, kind: Kind, habitName: string | undefined): (cell: unknown) => Value {
  const habit = HABITS.find((known) => known.name === habitName);
  const readerFor = (given: Kind) => {
    const cell = column("cell", given);
    const { value, present = literal(false, "boolean") } = readAs(
      kind,
      habit && (given === "text" || habit.kind !== "number") ? withoutHabit(habit, cell) : cell,
    );
    return toProgram({ value, present });
  };
  const [asText, asNumber] = [readerFor("text"), readerFor("number")];
  return (cell) => {
    if (cell === undefined || cell === null || cell === "" || Number.isNaN(cell)) return null;
    if (cell instanceof Date && kind === "time") return Number.isNaN(cell.getTime()) ? null : cell.getTime();
    const nested = typeof cell === "object" && !(cell instanceof Date);
    const row = { cell: typeof cell === "number" ? cell : textOf(cell) };
    const { value, present } = (typeof cell === "number" ? asNumber : asText)(row);
    if (nested ? isList(kind) && value !== null : value !== null || !present) return value;
    throw new RecsmithError(`Column ${quoted(name)}: ${quoted(String(row.cell))} is not ${EXPECTED[kind]}.`);
  };
}

function textOf(cell: unknown): string {
  if (cell instanceof Date) return cell.toISOString();
  return typeof cell === "object" ? JSON.stringify(cell, keepDigits) : String(cell);
}
