import { RecsmithError } from "../base/errors.ts";
import type { Run } from "../base/run.ts";
import { quoted } from "../base/words.ts";
import { type Engine, ORDINAL, type Table } from "../engine/engine.ts";
import { fetchRows, filter, materialize, ordinal, select, union } from "../engine/query.ts";
import { add } from "../expr/arithmetic.ts";
import { and, equal, isNull, not, or, when } from "../expr/conditions.ts";
import { toSql } from "../expr/sql.ts";
import { extract, matches, spell } from "../expr/text.ts";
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
} from "../expr/tree.ts";
import { EXPECTED, isMissingMark, isPadded, readAs, unpadded } from "./cells.ts";
import {
  DATE_PART,
  declaredFormat,
  formatNamed,
  normalized,
  possibleFormats,
  proofOf,
  settledBy,
  VERBATIM,
} from "./formats/all.ts";
import type { ColumnFormat } from "./formats/format.ts";
import { type ColumnRef, findColumn, formatAt, type InputFile } from "./input-files.ts";
import { isPlain } from "./plain.ts";

export interface Read<S extends Schema> extends Table<S> {
  /** For each column that was written with a format, the format's name. */
  readonly columnFormats: Readonly<Record<string, string>>;
}

interface Hints {
  /** By column, what ends the error for a cell that is neither missing nor of its kind. */
  readonly advice?: Readonly<Record<string, string>>;
  /** Those of a table read earlier. */
  readonly columnFormats?: Read<Schema>["columnFormats"];
}

/**
 * The files as one table of the given schema, their rows in turn. A column is found under its own name unless
 * `from` gives another. Where a file does not show how a column is written, the other files settle it, or else an earlier table.
 */
export async function readColumns<S extends Schema>(
  engine: Engine,
  files: readonly InputFile[],
  schema: S,
  from: Readonly<Record<string, ColumnRef | undefined>>,
  run: Run,
  { advice = {}, columnFormats: earlier = {} }: Hints = {},
): Promise<Read<S>> {
  const inferred = [];
  for (const file of files) {
    const fields = Object.entries(schema).map(([name, kind]) => ({
      name,
      kind,
      place: findColumn(file, from[name] ?? name),
      advice: Object.hasOwn(advice, name) ? ` ${advice[name]}` : "",
    }));
    inferred.push({ file, fields, found: await formatsOf(engine, file, fields, run) });
  }
  const shown = inferred.flatMap(({ found }) => [...found]);
  function usualFormat(name: string): ColumnFormat | undefined {
    const own = new Set(
      shown.flatMap(([field, { columnFormat }]) =>
        field.name === name && columnFormat.settled?.as ? columnFormat : [],
      ),
    );
    if (own.size > 1) return undefined;
    return [...own][0] ?? formatNamed(earlier[name]);
  }

  const tables: Table[] = [];
  const columnFormats: Record<string, string> = {};
  let rowsBefore = 0;
  for (const { file, fields, found } of inferred) {
    const cells = new Map<WantedColumn, Expr>();
    for (const field of fields) {
      const usual = usualFormat(field.name);
      const dataOptions = settledBy(usual, run);
      const isOpen = dataOptions !== run && !found.get(field)?.columnFormat.rewrite;
      const shown = (isOpen ? await findFormats(engine, file, [field], dataOptions) : found).get(field);
      const { columnFormat, at = 0 } =
        usual?.isBinding && isWritten(cellOf(file, field)) ? { columnFormat: usual } : (shown ?? {});
      if (columnFormat && !columnFormat.rewrite) throw await refusal(engine, file, field, at, columnFormat.meaning);
      if (columnFormat) {
        run.onNote(`Column ${quoted(file.names[field.place])} of ${file.label} is read as ${columnFormat.meaning}.`);
        columnFormats[field.name] = columnFormat.name;
      }
      const cell = columnFormat === VERBATIM ? cellOf(file, field) : await bareCell(engine, file, field);
      cells.set(field, columnFormat ? normalized(columnFormat, cell) : cell);
    }
    const table = await readFileColumns(engine, file, cells);
    const continued = rowsBefore === 0 ? ordinal : retyped(add(ordinal, rowsBefore), "integer");
    tables.push(select(engine, table, { ...columnsOf(schema), [ORDINAL]: continued }));
    rowsBefore += file.rows;
  }
  for (const [name, kind] of Object.entries(schema)) {
    const dataOptions = declaredFormat(kind, run);
    if (dataOptions) columnFormats[name] ??= dataOptions.name;
  }
  return { ...(union(tables) as Table<S>), columnFormats };
}

interface WantedColumn {
  readonly name: string;
  readonly kind: Kind;
  readonly place: number;
  readonly advice: string;
}

const cellOf = (file: InputFile, { place }: WantedColumn): Expr => column(`c${place}`, file.table.schema[`c${place}`]);

/** A list or a time that its file has typed as one has no format. */
const isWritten = ({ kind }: Expr): boolean => !isList(kind) && kind !== "time";

async function readFileColumns(
  engine: Engine,
  file: InputFile,
  cells: ReadonlyMap<WantedColumn, Expr>,
): Promise<Table> {
  const exprs: Record<string, Expr> = {};
  const faults = new Map<WantedColumn, Condition>();
  // Reading names a cell many times, so each is a column first.
  const plain = select(
    engine,
    file.table,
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
  const table = file.layout.format === "parquet" ? parsed : await materialize(engine, parsed);
  for (const [field, fault] of faults) {
    const at = await firstRow(engine, table, fault);
    if (at !== undefined) throw await refusal(engine, file, field, at, `is not ${EXPECTED[field.kind]}`);
  }
  return table;
}

/** Text has no spaces around it, and is null if that leaves nothing, as in CSV. Most columns of Parquet need neither. */
async function bareCell(engine: Engine, file: InputFile, field: WantedColumn): Promise<Expr> {
  const { layout, table } = file;
  const cell = cellOf(file, field);
  if (cell.kind !== "text" || isPlain(file, field)) return cell;
  const text = cell as Textual;
  const isClean =
    layout.format === "parquet" && (await firstRow(engine, table, or(equal(text, ""), isPadded(text)))) === undefined;
  const bare = layout.format === "delimited" ? text : unpadded(text);
  return isClean ? cell : when(not(equal(bare, "")), bare);
}

type Shown = { columnFormat: ColumnFormat; at: number };

/** By file, and then by a column's place and kind. A training reads some columns more than once. */
const inferredFormats = new WeakMap<InputFile, Map<string, Shown | undefined>>();

async function formatsOf(
  engine: Engine,
  file: InputFile,
  fields: readonly WantedColumn[],
  run: Run,
): Promise<Map<WantedColumn, Shown>> {
  const inferred = inferredFormats.get(file) ?? new Map<string, Shown | undefined>();
  inferredFormats.set(file, inferred);
  const keyOf = ({ place, kind }: WantedColumn) => `${place} ${kind}`;
  const fresh = fields.filter((field) => !inferred.has(keyOf(field)));
  const found = await findFormats(engine, file, fresh, run);
  for (const field of fresh) inferred.set(keyOf(field), found.get(field));
  return new Map(
    fields.flatMap((field) => (inferred.get(keyOf(field)) ? [[field, inferred.get(keyOf(field)) as Shown]] : [])),
  );
}

const FIRST_ROWS = 100;

/** The first rows rule most formats out, and one scan tries the rest. `at` is the first row that shows one. */
async function findFormats(
  engine: Engine,
  file: InputFile,
  fields: readonly WantedColumn[],
  run: Run,
): Promise<Map<WantedColumn, Shown>> {
  const textOf = (field: WantedColumn) => {
    const text = spell(cellOf(file, field));
    return file.layout.format === "json" ? unpadded(text) : text;
  };
  const formatOf = ({ place }: WantedColumn) => formatAt(file, place);
  const open = fields.filter(
    (field) =>
      isWritten(cellOf(file, field)) &&
      !isPlain(file, field) &&
      possibleFormats(field.kind, formatOf(field), [], run).length > 0,
  );
  const found = new Map<WantedColumn, Shown>();
  if (open.length === 0) return found;
  const texts = select(
    engine,
    file.table,
    Object.fromEntries(open.map((field, place) => [`c${place}`, textOf(field)])),
  );
  const first = await fetchRows<Record<string, string | null>>(
    engine,
    `SELECT * FROM ${texts.sql} LIMIT ${FIRST_ROWS}`,
  );
  const tries = open.flatMap((field, place) => {
    const text = column(`c${place}`, "text");
    const cells = first.flatMap((row) => row[`c${place}`] ?? []);
    return possibleFormats(field.kind, formatOf(field), cells, run).map((columnFormat) => ({
      field,
      columnFormat,
      text,
    }));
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
  const shown = await firstRows(tries.map(({ columnFormat, text }) => matches(text, columnFormat.some)));
  for (const [place, { field, columnFormat, text }] of tries.entries()) {
    const at = shown[place];
    if (at === null || found.has(field)) continue;
    const [proven, broken = null] = await firstRows([
      matches(text, proofOf(columnFormat, formatOf(field), run) ?? columnFormat.some),
      ...(columnFormat.all ? [and(not(matches(text, columnFormat.all)), not(isMissingMark(text)))] : []),
    ]);
    if (broken !== null) continue;
    if (proven !== null || columnFormat.settled?.jointProof?.(await distinctDates(engine, texts, text)))
      found.set(field, { columnFormat, at });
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

async function refusal(
  engine: Engine,
  file: InputFile,
  field: WantedColumn,
  at: number,
  reason: string,
): Promise<RecsmithError> {
  const found = select(engine, file.table, { cell: spell(cellOf(file, field)) }, equal(ordinal, at));
  const [{ cell }] = await fetchRows<{ cell: string }>(engine, `SELECT cell FROM ${found.sql}`);
  // Counted from the top, as in a spreadsheet.
  const row = at + 1 + (file.layout.format === "delimited" ? file.layout.headLines : 0);
  const place = `${file.label}, row ${row}, column ${quoted(file.names[field.place])}`;
  return new RecsmithError(`${place}: ${quoted(cell)} ${reason}.${field.advice}`);
}
