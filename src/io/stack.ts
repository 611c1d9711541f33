// A query costs milliseconds however few rows it has. So small files are stacked in one table, and each question is
// asked of all its files and all their columns at once.

import { mapValues } from "../base/grouping.ts";
import { type Engine, ORDINAL, type Table } from "../engine/engine.ts";
import { fetchRows, materializeOnce, select, union } from "../engine/query.ts";
import { toSql } from "../expr/sql.ts";
import { spell } from "../expr/text.ts";
import { type Condition, column, columnsOf, type Expr } from "../expr/tree.ts";
import { type ColumnRef, cellOf, findColumn, formatAt, type InputFile } from "./input-files.ts";

/** A row's file, as a place among those of its stack. */
export const FILE = "_0file";
export const filePlace = column(FILE, "integer");

/** Files that follow one another, and that store the wanted columns alike. */
export interface Stack {
  readonly files: readonly InputFile[];
  /** The ordinal of each file's first row. They go on from stack to stack. */
  readonly starts: readonly number[];
  /** The wanted columns as c0, c1, … and each row's `FILE`. */
  readonly table: Table;
}

/** With more rows, copying a file costs more than asking about it apart. */
const MOST_STACKED_ROWS = 20_000;

export async function stackFiles(
  engine: Engine,
  files: readonly InputFile[],
  wanted: readonly ColumnRef[],
): Promise<Stack[]> {
  const groups: { files: InputFile[]; starts: number[]; storage?: string }[] = [];
  let start = 0;
  for (const file of files) {
    const storage = file.rows <= MOST_STACKED_ROWS ? storageOf(file, wanted) : undefined;
    if (storage === undefined || storage !== groups.at(-1)?.storage) groups.push({ files: [], starts: [], storage });
    groups[groups.length - 1].files.push(file);
    groups[groups.length - 1].starts.push(start);
    start += file.rows;
  }
  const stacks: Stack[] = [];
  for (const { files: members, starts } of groups) {
    const layers = members.map((file, place) => layerOf(file, wanted, place, starts[place]));
    const table = layers.length > 1 ? await materializeOnce(engine, union(layers)) : layers[0];
    stacks.push({ files: members, starts, table });
  }
  return stacks;
}

function storageOf(file: InputFile, wanted: readonly ColumnRef[]): string {
  const columns = wanted.map((from) => `${formatAt(file, findColumn(file, from))} ${cellOf(file, from).kind}`);
  return [file.layout.format, ...columns].join();
}

function layerOf(file: InputFile, wanted: readonly ColumnRef[], place: number, start: number): Table {
  const list = [
    `${ORDINAL} + ${start} AS ${ORDINAL}`,
    `CAST(${place} AS BIGINT) AS ${FILE}`,
    ...wanted.map((from, at) => `c${findColumn(file, from)} AS c${at}`),
  ];
  return {
    sql: `(SELECT ${list.join(", ")} FROM ${file.table.sql})`,
    schema: Object.fromEntries(wanted.map((from, at) => [`c${at}`, cellOf(file, from).kind])),
    ordered: file.table.ordered,
  };
}

/** The wanted column at this place. */
export const stackedCell = ({ table }: Stack, place: number): Expr => column(`c${place}`, table.schema[`c${place}`]);

/** The wanted columns of all the files as text, under the names c0, c1, … */
export async function stackedTexts(
  engine: Engine,
  files: readonly InputFile[],
  wanted: readonly ColumnRef[],
): Promise<Table> {
  const stacks = await stackFiles(engine, files, wanted);
  return union(stacks.map(({ table }) => select(engine, table, mapValues(columnsOf(table.schema), spell))));
}

/** For each of the SQL aggregates, its value in each file that has one. */
export async function aggregateByFile<Value>(
  engine: Engine,
  { files, table }: Stack,
  aggregates: readonly string[],
): Promise<Map<InputFile, Value>[]> {
  const results = aggregates.map(() => new Map<InputFile, Value>());
  if (aggregates.length === 0) return results;
  const list = aggregates.map((aggregate, place) => `${aggregate} AS a${place}`);
  const query = `SELECT ${FILE}, ${list.join(", ")} FROM ${table.sql} GROUP BY ${FILE}`;
  for (const row of await fetchRows<Record<string, unknown>>(engine, query)) {
    for (const [place, result] of results.entries()) {
      const value = row[`a${place}`];
      if (value !== null) result.set(files[row[FILE] as number], value as Value);
    }
  }
  return results;
}

/** For each test, the files in which some row passes it, and the first such row of each. */
export async function firstRows(
  engine: Engine,
  stack: Stack,
  tests: readonly Condition[],
): Promise<Map<InputFile, number>[]> {
  const aggregates = tests.map((test) => `min(CASE WHEN ${toSql(test, engine.dialect)} THEN ${ORDINAL} END)`);
  const results = await aggregateByFile<number>(engine, stack, aggregates);
  const startOf = new Map(stack.files.map((file, place) => [file, stack.starts[place]]));
  return results.map((firsts) => new Map([...firsts].map(([file, at]) => [file, at - (startOf.get(file) ?? 0)])));
}
