import { RecsmithError } from "../../base/errors.ts";
import type { Run } from "../../base/run.ts";
import { quoted } from "../../base/words.ts";
import { type Engine, ORDINAL, type Table } from "../../engine/engine.ts";
import { fetchRows, filter, materialize, ordinal, select, union } from "../../engine/query.ts";
import { add } from "../../expr/arithmetic.ts";
import { and, equal, isNull, not } from "../../expr/conditions.ts";
import { matches, spell } from "../../expr/text.ts";
import { type Condition, column, columnsOf, type Expr, type Kind, retyped, type Schema } from "../../expr/tree.ts";
import { EXPECTED, HABITS, isMissingMark, readAs } from "./cells.ts";
import { type ColumnRef, findColumn, isHeaderless, type Sheet } from "./sheets.ts";

/**
 * The sheets as one table of the given schema, their rows in turn. A column is found under its own name unless
 * `from` gives another. A cell that is neither missing nor of its kind is an error.
 */
export async function readColumns<S extends Schema>(
  engine: Engine,
  sheets: readonly Sheet[],
  schema: S,
  from: Readonly<Record<string, ColumnRef | undefined>>,
  run: Run,
): Promise<Table<S>> {
  const tables: Table[] = [];
  let rowsBefore = 0;
  for (const sheet of sheets) {
    const fields = Object.entries(schema).map(([name, kind]) => ({
      name,
      kind,
      place: findColumn(sheet, from[name] ?? name),
    }));
    const table = await readSheet(engine, sheet, fields, run);
    const continued = rowsBefore === 0 ? ordinal : retyped(add(ordinal, rowsBefore), "integer");
    tables.push(select(engine, table, { ...columnsOf(schema), [ORDINAL]: continued }));
    rowsBefore += sheet.rows;
  }
  return union(tables) as Table<S>;
}

interface Field {
  readonly name: string;
  readonly kind: Kind;
  readonly place: number;
}

const cellOf = (sheet: Sheet, { place }: Field): Expr => column(`c${place}`, sheet.table.schema[`c${place}`]);

async function readSheet(engine: Engine, sheet: Sheet, fields: readonly Field[], run: Run): Promise<Table> {
  const exprs: Record<string, Expr> = {};
  const faults = new Map<Field, Condition>();
  for (const field of fields) {
    const { value, present } = readAs(field.kind, await withoutHabit(engine, sheet, field, run));
    exprs[field.name] = value;
    if (!present) continue;
    const flag = `_present${faults.size}`;
    exprs[flag] = present;
    faults.set(field, and(column(flag, "boolean"), isNull(column(field.name, field.kind))));
  }
  const parsed = select(engine, sheet.table, exprs);
  // Parsing text is slow enough to be done only once. Parquet is read again from the file when it is needed.
  const table = sheet.layout.format === "parquet" ? parsed : await materialize(engine, parsed);
  for (const [field, fault] of faults) {
    const query = `SELECT min(${ORDINAL}) AS first FROM ${filter(engine, table, fault).sql}`;
    const [{ first }] = await fetchRows<{ first: number | null }>(engine, query);
    if (first !== null) throw await unreadableCell(engine, sheet, field, first);
  }
  return table;
}

async function withoutHabit(engine: Engine, sheet: Sheet, field: Field, run: Run): Promise<Expr> {
  const cell = cellOf(sheet, field);
  const text = spell(cell);
  const exists = async (test: Condition) =>
    (await fetchRows(engine, `SELECT 1 FROM ${filter(engine, sheet.table, test).sql} LIMIT 1`)).length > 0;
  for (const { kind, pattern, meaning, rewrite } of HABITS) {
    if (kind !== field.kind) continue;
    const follows = matches(text, pattern);
    if ((await exists(and(not(follows), not(isMissingMark(text))))) || !(await exists(follows))) continue;
    run.onNote(`Column ${quoted(sheet.names[field.place])} of ${sheet.label} is read as ${meaning}.`);
    return rewrite(text);
  }
  return cell;
}

async function unreadableCell(engine: Engine, sheet: Sheet, field: Field, at: number): Promise<RecsmithError> {
  const found = select(engine, sheet.table, { cell: spell(cellOf(sheet, field)) }, equal(ordinal, at));
  const [{ cell }] = await fetchRows<{ cell: string }>(engine, `SELECT cell FROM ${found.sql}`);
  // Rows are numbered as a spreadsheet shows them, the header included.
  const row = at + (sheet.layout.format === "delimited" && !isHeaderless(sheet) ? 2 : 1);
  const place = `${sheet.label}, row ${row}, column ${quoted(sheet.names[field.place])}`;
  return new RecsmithError(`${place}: ${quoted(cell)} is not ${EXPECTED[field.kind]}.`);
}
