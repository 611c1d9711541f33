import { RecsmithError } from "../../base/errors.ts";
import type { Run } from "../../base/run.ts";
import { quoted } from "../../base/words.ts";
import { type Engine, ORDINAL, type Table } from "../../engine/engine.ts";
import { fetchRows, filter, materialize, ordinal, select, union } from "../../engine/query.ts";
import { add } from "../../expr/arithmetic.ts";
import { and, equal, isNull, not, when } from "../../expr/conditions.ts";
import { matches, spell } from "../../expr/text.ts";
import {
  type Condition,
  column,
  columnsOf,
  type Expr,
  type Kind,
  retyped,
  type Schema,
  type Textual,
} from "../../expr/tree.ts";
import { EXPECTED, isMissingMark, readAs } from "./cells.ts";
import { HABITS, type Habit, withoutHabit } from "./habits.ts";
import { type ColumnRef, findColumn, isHeaderless, type Sheet } from "./sheets.ts";

export interface Read<S extends Schema> extends Table<S> {
  /** For each column that was written with a habit, the habit's name. */
  readonly habits: Readonly<Record<string, string>>;
}

/**
 * The sheets as one table of the given schema, their rows in turn. A column is found under its own name unless
 * `from` gives another. A cell that is neither missing nor of its kind is an error, which ends with the `advice`.
 */
export async function readColumns<S extends Schema>(
  engine: Engine,
  sheets: readonly Sheet[],
  schema: S,
  from: Readonly<Record<string, ColumnRef | undefined>>,
  run: Run,
  advice: Readonly<Record<string, string>> = {},
): Promise<Read<S>> {
  const tables: Table[] = [];
  const habits: Record<string, string> = {};
  let rowsBefore = 0;
  for (const sheet of sheets) {
    const fields = Object.entries(schema).map(([name, kind]) => ({
      name,
      kind,
      place: findColumn(sheet, from[name] ?? name),
      advice: Object.hasOwn(advice, name) ? ` ${advice[name]}` : "",
    }));
    const cells = new Map<Field, Expr>();
    for (const field of fields) {
      const habit = await findHabit(engine, sheet, field, run);
      if (habit) habits[field.name] = habit.name;
      const cell = await withoutBlanks(engine, sheet, cellOf(sheet, field));
      cells.set(field, habit ? withoutHabit(habit, cell) : cell);
    }
    const table = await readSheet(engine, sheet, cells);
    const continued = rowsBefore === 0 ? ordinal : retyped(add(ordinal, rowsBefore), "integer");
    tables.push(select(engine, table, { ...columnsOf(schema), [ORDINAL]: continued }));
    rowsBefore += sheet.rows;
  }
  return { ...(union(tables) as Table<S>), habits };
}

interface Field {
  readonly name: string;
  readonly kind: Kind;
  readonly place: number;
  readonly advice: string;
}

const cellOf = (sheet: Sheet, { place }: Field): Expr => column(`c${place}`, sheet.table.schema[`c${place}`]);

async function readSheet(engine: Engine, sheet: Sheet, cells: ReadonlyMap<Field, Expr>): Promise<Table> {
  const exprs: Record<string, Expr> = {};
  const faults = new Map<Field, Condition>();
  for (const [field, cell] of cells) {
    const { value, present } = readAs(field.kind, cell);
    exprs[field.name] = value;
    if (!present) continue;
    const flag = `_${faults.size}present`;
    exprs[flag] = present;
    faults.set(field, and(column(flag, "boolean"), isNull(column(field.name, field.kind))));
  }
  const parsed = select(engine, sheet.table, exprs);
  // Parsing text is slow enough to be done only once. Parquet is read again from the file when it is needed.
  const table = sheet.layout.format === "parquet" ? parsed : await materialize(engine, parsed);
  for (const [field, fault] of faults) {
    const at = await firstRow(engine, table, fault);
    if (at !== undefined) throw await refusal(engine, sheet, field, at, `is not ${EXPECTED[field.kind]}`);
  }
  return table;
}

/** Empty text is null, as it has to be in CSV. Parquet's statistics show at once that most columns have none. */
async function withoutBlanks(engine: Engine, sheet: Sheet, cell: Expr): Promise<Expr> {
  if (cell.kind !== "text") return cell;
  const blank = equal(cell as Textual, "");
  const clean = sheet.layout.format === "parquet" && (await firstRow(engine, sheet.table, blank)) === undefined;
  return clean ? cell : when(not(blank), cell);
}

async function findHabit(engine: Engine, sheet: Sheet, field: Field, run: Run): Promise<Habit | undefined> {
  const text = spell(cellOf(sheet, field));
  for (const habit of HABITS) {
    const { kind, formats, some, all, meaning, rewrite } = habit;
    if (kind !== field.kind || !formats.includes(sheet.layout.format)) continue;
    // Most columns break a habit in their first row, which ends the search.
    const broken = all && filter(engine, sheet.table, and(not(matches(text, all)), not(isMissingMark(text))));
    if (broken && (await fetchRows(engine, `SELECT 1 FROM ${broken.sql} LIMIT 1`)).length > 0) continue;
    const at = await firstRow(engine, sheet.table, matches(text, some));
    if (at === undefined) continue;
    if (!rewrite) throw await refusal(engine, sheet, field, at, meaning);
    run.onNote(`Column ${quoted(sheet.names[field.place])} of ${sheet.label} is read as ${meaning}.`);
    return habit;
  }
  return undefined;
}

async function firstRow(engine: Engine, table: Table, test: Condition): Promise<number | undefined> {
  const query = `SELECT min(${ORDINAL}) AS first FROM ${filter(engine, table, test).sql}`;
  return (await fetchRows<{ first: number | null }>(engine, query))[0].first ?? undefined;
}

async function refusal(engine: Engine, sheet: Sheet, field: Field, at: number, reason: string): Promise<RecsmithError> {
  const found = select(engine, sheet.table, { cell: spell(cellOf(sheet, field)) }, equal(ordinal, at));
  const [{ cell }] = await fetchRows<{ cell: string }>(engine, `SELECT cell FROM ${found.sql}`);
  // The header is row 1, as in a spreadsheet.
  const row = at + (sheet.layout.format === "delimited" && !isHeaderless(sheet) ? 2 : 1);
  const place = `${sheet.label}, row ${row}, column ${quoted(sheet.names[field.place])}`;
  return new RecsmithError(`${place}: ${quoted(cell)} ${reason}.${field.advice}`);
}
