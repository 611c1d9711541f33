// A stack's cells become values of their fields' kinds.

import { groupBy } from "../base/grouping.ts";
import { type Engine, ORDINAL, type Table } from "../engine/engine.ts";
import { fetchRows, materializeOnce, select } from "../engine/query.ts";
import { coalesce, equal, isNull, not, or, when } from "../expr/conditions.ts";
import { contains } from "../expr/lists.ts";
import { trim } from "../expr/text.ts";
import { column, columnsOf, type Expr, inHalves, literal, type Textual } from "../expr/tree.ts";
import { isPadded, type Reading, readAs } from "./cells.ts";
import { type Field, type Findings, isPlainIn } from "./fields.ts";
import { normalized, VERBATIM } from "./formats/all.ts";
import type { Shown } from "./formats/find.ts";
import type { ColumnFormat } from "./formats/format.ts";
import type { InputFile } from "./input-files.ts";
import { FILE, filePlace, firstRows, type Stack, stackedCell } from "./stack.ts";

interface Parsed {
  readonly table: Table;
  /** The first cell that is neither missing nor of its kind: by file, then by field, then by row. */
  readonly fault?: { readonly file: InputFile; readonly field: Field; readonly at: number };
}

/** The place of the first field whose cell in this row cannot be read. */
const FAULT = "fault";

const hasTypes = ({ files }: Stack): boolean => ["parquet", "typed"].includes(files[0].layout.format);

export async function parseStack(
  engine: Engine,
  stack: Stack,
  fields: readonly Field[],
  formats: Findings<Shown>,
): Promise<Parsed> {
  const bare = await bareCells(engine, stack, fields);
  const readings = fields.map((field) => {
    const own = stack.files.map((file) => formats.get(file, field)?.columnFormat);
    return readingOf(field, own[0] === VERBATIM ? stackedCell(stack, field.place) : bare[field.place], own);
  });
  const cells = Object.fromEntries(readings.flatMap((reading) => Object.entries(reading.cells)));
  const values = Object.fromEntries(fields.map((field) => [valueName(field), readings[field.place].value]));
  const faults = fields.flatMap((field) => {
    const { present } = readings[field.place];
    return present ? when(when(isNull(storedValue(field)), present), literal(field.place, "integer")) : [];
  });

  // Reading names a cell many times, and finding a fault names the value again. So each is a column first.
  const plain = select(engine, stack.table, { [FILE]: filePlace, ...cells });
  const valued = select(engine, plain, { ...columnsOf(plain.schema), ...values });
  const checked = select(engine, valued, {
    [FILE]: filePlace,
    ...Object.fromEntries(fields.map((field) => [valueName(field), storedValue(field)])),
    [FAULT]: inHalves([literal(null, "integer"), ...faults], coalesce),
  });
  // Parsing text is slow enough to be done only once. A file with types is read again when it is needed.
  const table = hasTypes(stack) ? checked : await materializeOnce(engine, checked);

  const named = Object.fromEntries(fields.map((field) => [field.name, storedValue(field)]));
  const fault = faults.length > 0 ? await firstFault(engine, stack, fields, table) : undefined;
  return { table: select(engine, table, named), fault };
}

async function firstFault(
  engine: Engine,
  stack: Stack,
  fields: readonly Field[],
  { sql }: Table,
): Promise<Parsed["fault"]> {
  const list = `${FILE}, ${FAULT}, ${ORDINAL}`;
  const query = `SELECT ${list} FROM ${sql} WHERE ${FAULT} IS NOT NULL ORDER BY ${list} LIMIT 1`;
  const [row] = await fetchRows<Record<string, number>>(engine, query);
  if (!row) return undefined;
  return { file: stack.files[row[FILE]], field: fields[row[FAULT]], at: row[ORDINAL] - stack.starts[row[FILE]] };
}

// By place, so that the same columns under other names are not parsed again.
const valueName = ({ place }: Field): string => `value${place}`;
const storedValue = (field: Field): Expr => column(valueName(field), field.kind);

/**
 * There is one of the `formats` for each file of the stack. Each different one gets a column among the `cells`, which
 * is null in the rows of the other files.
 */
function readingOf(
  field: Field,
  cell: Expr,
  formats: readonly (ColumnFormat | undefined)[],
): Reading & { cells: Record<string, Expr> } {
  const groups = [...groupBy(formats.keys(), (place) => formats[place])];
  const cells = groups.map(([columnFormat, places], group) => {
    const undone = columnFormat ? normalized(columnFormat, cell) : cell;
    const own = groups.length > 1 ? when(contains(literal(places, "integer[]"), filePlace), undone) : undone;
    return [`cell${field.place}_${group}`, own] as const;
  });
  const readings = cells.map(([name, { kind }]): Reading => {
    const { value, present } = readAs(field.kind, column(name, kind));
    // Without the test, DuckDB hashes the parsing of every column alike, and plans in time quadratic in their number.
    return present ? { value: when(not(isNull(column(name, kind))), value), present } : { value };
  });
  const presences = readings.flatMap(({ present }) => present ?? []);
  return {
    cells: Object.fromEntries(cells),
    value: readings.map(({ value }) => value).reduce((first, second) => coalesce(first, second)),
    present: presences.length > 0 ? inHalves(presences, or) : undefined,
  };
}

const unlessEmpty = (text: Textual): Textual => when(not(equal(text, "")), text);

/** Text has no spaces around it, and is null if that leaves nothing, as in CSV. Most columns of Parquet need neither. */
async function bareCells(engine: Engine, stack: Stack, fields: readonly Field[]): Promise<Expr[]> {
  const isTrimmed = stack.files.every(({ layout, hasBareCells }) => hasBareCells || layout.format === "delimited");
  const cells = fields.map(({ place }) => stackedCell(stack, place));
  const textOf = ({ place }: Field) => cells[place] as Textual;
  const texts = fields.filter(
    (field) => cells[field.place].kind === "text" && !stack.files.every((file) => isPlainIn(file, field)),
  );
  const tests = hasTypes(stack) ? texts.map(textOf).map((text) => or(equal(text, ""), isPadded(text))) : [];
  const untidy = await firstRows(engine, stack, tests);
  for (const field of texts.filter((_, place) => !hasTypes(stack) || untidy[place].size > 0)) {
    const text = textOf(field);
    cells[field.place] = isTrimmed
      ? unlessEmpty(text)
      : when(isPadded(text), unlessEmpty(trim(text)), unlessEmpty(text));
  }
  return cells;
}
