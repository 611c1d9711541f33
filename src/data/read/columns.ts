import { RecsmithError } from "../../base/errors.ts";
import type { Run } from "../../base/run.ts";
import { quoted } from "../../base/words.ts";
import { type Engine, ORDINAL, type Table } from "../../engine/engine.ts";
import { fetchRows, filter, materialize, ordinal, select, union } from "../../engine/query.ts";
import { add } from "../../expr/arithmetic.ts";
import { and, equal, isNull, not, when } from "../../expr/conditions.ts";
import { toSql } from "../../expr/sql.ts";
import { matches, spell } from "../../expr/text.ts";
import {
  type Condition,
  column,
  columnsOf,
  type Expr,
  isList,
  type Kind,
  retyped,
  type Schema,
  type Textual,
} from "../../expr/tree.ts";
import { EXPECTED, isMissingMark, readAs } from "./cells.ts";
import { HABITS, possibleHabits, proofOf, withoutHabit } from "./habits/all.ts";
import type { Habit } from "./habits/habit.ts";
import { type ColumnRef, findColumn, type Sheet } from "./sheets.ts";

export interface Read<S extends Schema> extends Table<S> {
  /** For each column that was written with a habit, the habit's name. */
  readonly habits: Readonly<Record<string, string>>;
}

interface Hints {
  /** By column, what ends the error for a cell that is neither missing nor of its kind. */
  readonly advice?: Readonly<Record<string, string>>;
  /** Those of a table read earlier. */
  readonly habits?: Read<Schema>["habits"];
}

/**
 * The sheets as one table of the given schema, their rows in turn. A column is found under its own name unless
 * `from` gives another. Where a sheet does not show how a column is written, the other sheets settle it, or else an earlier table.
 */
export async function readColumns<S extends Schema>(
  engine: Engine,
  sheets: readonly Sheet[],
  schema: S,
  from: Readonly<Record<string, ColumnRef | undefined>>,
  run: Run,
  { advice = {}, habits: earlier = {} }: Hints = {},
): Promise<Read<S>> {
  const judged = [];
  for (const sheet of sheets) {
    const fields = Object.entries(schema).map(([name, kind]) => ({
      name,
      kind,
      place: findColumn(sheet, from[name] ?? name),
      advice: Object.hasOwn(advice, name) ? ` ${advice[name]}` : "",
    }));
    judged.push({ sheet, fields, found: await findHabits(engine, sheet, fields, run) });
  }
  const shown = judged.flatMap(({ found }) => [...found]);
  function usualHabit(name: string): Habit | undefined {
    const own = new Set(shown.flatMap(([field, { habit }]) => (field.name === name && habit.settled?.as ? habit : [])));
    if (own.size > 1) return undefined;
    return [...own][0] ?? HABITS.find((habit) => habit.name === earlier[name]);
  }

  const tables: Table[] = [];
  const habits: Record<string, string> = {};
  let rowsBefore = 0;
  for (const { sheet, fields, found } of judged) {
    const cells = new Map<Field, Expr>();
    for (const field of fields) {
      const { settled } = usualHabit(field.name) ?? {};
      const isOpen = settled && run[settled.by] === undefined && !found.get(field)?.habit.rewrite;
      const again = isOpen && (await findHabits(engine, sheet, [field], { ...run, [settled.by]: settled.as }));
      const { habit, at = 0 } = (again || found).get(field) ?? {};
      if (habit && !habit.rewrite) throw await refusal(engine, sheet, field, at, habit.meaning);
      if (habit) {
        run.onNote(`Column ${quoted(sheet.names[field.place])} of ${sheet.label} is read as ${habit.meaning}.`);
        habits[field.name] = habit.name;
      }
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
  // Reading names a cell many times, so each is a column first.
  const plain = select(
    engine,
    sheet.table,
    Object.fromEntries([...cells.values()].map((cell, place) => [`_${place}cell`, cell])),
  );
  for (const [place, [field, { kind }]] of [...cells].entries()) {
    const { value, present } = readAs(field.kind, column(`_${place}cell`, kind));
    exprs[field.name] = value;
    if (!present) continue;
    const flag = `_${faults.size}present`;
    exprs[flag] = present;
    faults.set(field, and(column(flag, "boolean"), isNull(column(field.name, field.kind))));
  }
  const parsed = select(engine, plain, exprs);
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

const FIRST_ROWS = 100;

/** The first rows rule most habits out, and one scan tries the rest. `at` is the first row that shows one. */
async function findHabits(
  engine: Engine,
  sheet: Sheet,
  fields: readonly Field[],
  run: Run,
): Promise<Map<Field, { habit: Habit; at: number }>> {
  const textOf = (field: Field) => spell(cellOf(sheet, field));
  const open = fields.filter(
    (field) => !isList(cellOf(sheet, field).kind) && possibleHabits(field.kind, sheet.format, [], run).length > 0,
  );
  const found = new Map<Field, { habit: Habit; at: number }>();
  if (open.length === 0) return found;
  const texts = select(
    engine,
    sheet.table,
    Object.fromEntries(open.map((field, place) => [`c${place}`, textOf(field)])),
  );
  const first = await fetchRows<Record<string, string | null>>(
    engine,
    `SELECT * FROM ${texts.sql} LIMIT ${FIRST_ROWS}`,
  );
  const tries = open.flatMap((field, place) => {
    const [text, cells] = [column(`c${place}`, "text"), first.flatMap((row) => row[`c${place}`] ?? [])];
    return possibleHabits(field.kind, sheet.format, cells, run).map((habit) => ({ field, habit, text }));
  });
  /** For each test, the first row that passes it. */
  async function firstRows(tests: readonly Condition[]): Promise<(number | null)[]> {
    const list = tests.map(
      (test, place) => `min(CASE WHEN ${toSql(test, engine.dialect)} THEN ${ORDINAL} END) AS t${place}`,
    );
    return tests.length === 0
      ? []
      : Object.values((await fetchRows<Record<string, number | null>>(engine, `SELECT ${list} FROM ${texts.sql}`))[0]);
  }
  const shown = await firstRows(tries.map(({ habit, text }) => matches(text, habit.some)));
  for (const [place, { field, habit, text }] of tries.entries()) {
    const at = shown[place];
    if (at === null || found.has(field)) continue;
    const [proven, broken = null] = await firstRows([
      matches(text, proofOf(habit, sheet.format, run) ?? habit.some),
      ...(habit.all ? [and(not(matches(text, habit.all)), not(isMissingMark(text)))] : []),
    ]);
    if (proven !== null && broken === null) found.set(field, { habit, at });
  }
  return found;
}

async function firstRow(engine: Engine, table: Table, test: Condition): Promise<number | undefined> {
  const query = `SELECT min(${ORDINAL}) AS first FROM ${filter(engine, table, test).sql}`;
  return (await fetchRows<{ first: number | null }>(engine, query))[0].first ?? undefined;
}

async function refusal(engine: Engine, sheet: Sheet, field: Field, at: number, reason: string): Promise<RecsmithError> {
  const found = select(engine, sheet.table, { cell: spell(cellOf(sheet, field)) }, equal(ordinal, at));
  const [{ cell }] = await fetchRows<{ cell: string }>(engine, `SELECT cell FROM ${found.sql}`);
  // Counted from the top, as in a spreadsheet.
  const row = at + 1 + (sheet.layout.format === "delimited" ? sheet.layout.headLines : 0);
  const place = `${sheet.label}, row ${row}, column ${quoted(sheet.names[field.place])}`;
  return new RecsmithError(`${place}: ${quoted(cell)} ${reason}.${field.advice}`);
}
