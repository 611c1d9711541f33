import { RecsmithError } from "../../base/errors.ts";
import type { Run } from "../../base/run.ts";
import { quoted } from "../../base/words.ts";
import { type Engine, ORDINAL, type Table } from "../../engine/engine.ts";
import { fetchRows, filter, materialize, ordinal, select, union } from "../../engine/query.ts";
import { add } from "../../expr/arithmetic.ts";
import { and, equal, isNull, not, or, when } from "../../expr/conditions.ts";
import { toSql } from "../../expr/sql.ts";
import { extract, matches, spell } from "../../expr/text.ts";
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
import { EXPECTED, isMissingMark, isPadded, readAs, unpadded } from "./cells.ts";
import {
  DATE_PART,
  habitNamed,
  possibleHabits,
  proofOf,
  settledBy,
  toldHabit,
  VERBATIM,
  withoutHabit,
} from "./habits/all.ts";
import type { Habit } from "./habits/habit.ts";
import { type ColumnRef, findColumn, formatAt, type Sheet } from "./sheets.ts";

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
    judged.push({ sheet, fields, found: await habitsOf(engine, sheet, fields, run) });
  }
  const shown = judged.flatMap(({ found }) => [...found]);
  function usualHabit(name: string): Habit | undefined {
    const own = new Set(shown.flatMap(([field, { habit }]) => (field.name === name && habit.settled?.as ? habit : [])));
    if (own.size > 1) return undefined;
    return [...own][0] ?? habitNamed(earlier[name]);
  }

  const tables: Table[] = [];
  const habits: Record<string, string> = {};
  let rowsBefore = 0;
  for (const { sheet, fields, found } of judged) {
    const cells = new Map<Field, Expr>();
    for (const field of fields) {
      const usual = usualHabit(field.name);
      const told = settledBy(usual, run);
      const isOpen = told !== run && !found.get(field)?.habit.rewrite;
      const shown = (isOpen ? await findHabits(engine, sheet, [field], told) : found).get(field);
      const { habit, at = 0 } = usual?.isBinding && isWritten(cellOf(sheet, field)) ? { habit: usual } : (shown ?? {});
      if (habit && !habit.rewrite) throw await refusal(engine, sheet, field, at, habit.meaning);
      if (habit) {
        run.onNote(`Column ${quoted(sheet.names[field.place])} of ${sheet.label} is read as ${habit.meaning}.`);
        habits[field.name] = habit.name;
      }
      const cell = habit === VERBATIM ? cellOf(sheet, field) : await bareCell(engine, sheet, cellOf(sheet, field));
      cells.set(field, habit ? withoutHabit(habit, cell) : cell);
    }
    const table = await readSheet(engine, sheet, cells);
    const continued = rowsBefore === 0 ? ordinal : retyped(add(ordinal, rowsBefore), "integer");
    tables.push(select(engine, table, { ...columnsOf(schema), [ORDINAL]: continued }));
    rowsBefore += sheet.rows;
  }
  for (const [name, kind] of Object.entries(schema)) {
    const told = toldHabit(kind, run);
    if (told) habits[name] ??= told.name;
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

/** A list or a time that its file has typed as one has no habit. */
const isWritten = ({ kind }: Expr): boolean => !isList(kind) && kind !== "time";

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

/** Text has no spaces around it, and is null if that leaves nothing, as in CSV. Most columns of Parquet need neither. */
async function bareCell(engine: Engine, { layout, table }: Sheet, cell: Expr): Promise<Expr> {
  if (cell.kind !== "text") return cell;
  const text = cell as Textual;
  const isClean =
    layout.format === "parquet" && (await firstRow(engine, table, or(equal(text, ""), isPadded(text)))) === undefined;
  const bare = layout.format === "delimited" ? text : unpadded(text);
  return isClean ? cell : when(not(equal(bare, "")), bare);
}

type Shown = { habit: Habit; at: number };

/** By sheet, and then by a column's place and kind. A training reads some columns more than once. */
const judgedHabits = new WeakMap<Sheet, Map<string, Shown | undefined>>();

async function habitsOf(engine: Engine, sheet: Sheet, fields: readonly Field[], run: Run): Promise<Map<Field, Shown>> {
  const judged = judgedHabits.get(sheet) ?? new Map<string, Shown | undefined>();
  judgedHabits.set(sheet, judged);
  const keyOf = ({ place, kind }: Field) => `${place} ${kind}`;
  const fresh = fields.filter((field) => !judged.has(keyOf(field)));
  const found = await findHabits(engine, sheet, fresh, run);
  for (const field of fresh) judged.set(keyOf(field), found.get(field));
  return new Map(
    fields.flatMap((field) => (judged.get(keyOf(field)) ? [[field, judged.get(keyOf(field)) as Shown]] : [])),
  );
}

const FIRST_ROWS = 100;

/** The first rows rule most habits out, and one scan tries the rest. `at` is the first row that shows one. */
async function findHabits(
  engine: Engine,
  sheet: Sheet,
  fields: readonly Field[],
  run: Run,
): Promise<Map<Field, Shown>> {
  const textOf = (field: Field) => {
    const text = spell(cellOf(sheet, field));
    return sheet.layout.format === "json" ? unpadded(text) : text;
  };
  const formatOf = ({ place }: Field) => formatAt(sheet, place);
  const open = fields.filter(
    (field) => isWritten(cellOf(sheet, field)) && possibleHabits(field.kind, formatOf(field), [], run).length > 0,
  );
  const found = new Map<Field, Shown>();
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
    return possibleHabits(field.kind, formatOf(field), cells, run).map((habit) => ({ field, habit, text }));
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
      matches(text, proofOf(habit, formatOf(field), run) ?? habit.some),
      ...(habit.all ? [and(not(matches(text, habit.all)), not(isMissingMark(text)))] : []),
    ]);
    if (broken !== null) continue;
    if (proven !== null || habit.settled?.jointProof?.(await distinctDates(engine, texts, text)))
      found.set(field, { habit, at });
  }
  return found;
}

async function distinctDates(engine: Engine, table: Table, text: Textual): Promise<string[]> {
  const { sql } = select(engine, table, { part: extract(text, DATE_PART) }, not(isNull(text)));
  return (await fetchRows<{ part: string }>(engine, `SELECT DISTINCT part FROM ${sql}`)).map(({ part }) => part);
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
