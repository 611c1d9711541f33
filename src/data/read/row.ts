// One object as a row, by the rules that read a table's cells.

import { RecsmithError, UsageError } from "../../base/errors.ts";
import { quoted } from "../../base/words.ts";
import { toProgram } from "../../expr/program.ts";
import { column, isList, type Kind, literal, type Row, type Schema, type Value } from "../../expr/tree.ts";
import { EXPECTED, readAs } from "./cells.ts";
import { HABITS, withoutHabit } from "./habits.ts";
import { keepDigits } from "./source.ts";

/** A property that is absent is null. `habits` are those that the columns had in a table read earlier. */
export function rowReader(schema: Schema, habits: Readonly<Record<string, string>>): (given: object) => Row {
  const readers = Object.entries(schema).map(([name, kind]) => ({ name, read: cellReader(name, kind, habits[name]) }));
  return (given) => {
    if (typeof given !== "object" || given === null) throw new UsageError(`A row must be an object, not ${given}.`);
    const row: Record<string, Value> = {};
    for (const { name, read } of readers) row[name] = read((given as Record<string, unknown>)[name]);
    return row;
  };
}

function cellReader(name: string, kind: Kind, habitName: string | undefined): (cell: unknown) => Value {
  const habit = HABITS.find((known) => known.name === habitName);
  const readerFor = (given: Kind) => {
    const cell = column("cell", given);
    const { value, present = literal(false, "boolean") } = readAs(kind, habit ? withoutHabit(habit, cell) : cell);
    return toProgram({ value, present });
  };
  const [asText, asNumber] = [readerFor("text"), readerFor("number")];
  return (cell) => {
    if (cell === undefined || cell === null || Number.isNaN(cell)) return null;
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
