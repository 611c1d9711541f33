import { RecsmithError } from "../base/errors.ts";
import type { Run } from "../base/run.ts";
import { quoted } from "../base/words.ts";
import { type Engine, ORDINAL, type Table } from "../engine/engine.ts";
import { fetchRows, ordinal, select, union } from "../engine/query.ts";
import { equal } from "../expr/conditions.ts";
import { spell } from "../expr/text.ts";
import type { Schema } from "../expr/tree.ts";
import { EXPECTED } from "./cells.ts";
import { type Field, placeIn } from "./fields.ts";
import { declaredFormat } from "./formats/all.ts";
import { settleFormats } from "./formats/settle.ts";
import { type ColumnRef, cellOf, type InputFile } from "./input-files.ts";
import { parseStack } from "./parse.ts";
import { stackFiles } from "./stack.ts";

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
  const fields = Object.entries(schema).map(([name, kind], place) => ({
    name,
    kind,
    place,
    from: from[name] ?? name,
    advice: Object.hasOwn(advice, name) ? ` ${advice[name]}` : "",
  }));
  const stacks = await stackFiles(
    engine,
    files,
    fields.map((field) => field.from),
  );
  const formats = await settleFormats(engine, stacks, fields, earlier, run);

  const tables: Table[] = [];
  const columnFormats: Record<string, string> = {};
  for (const stack of stacks) {
    const { table, fault } = await parseStack(engine, stack, fields, formats);
    for (const file of stack.files) {
      for (const field of fields) {
        const { columnFormat, at = 0 } = formats.get(file, field) ?? {};
        if (!columnFormat) continue;
        if (!columnFormat.rewrite) throw await refusal(engine, file, field, at, columnFormat.meaning);
        run.onNote(`Column ${quoted(nameIn(file, field))} of ${file.label} is read as ${columnFormat.meaning}.`);
        columnFormats[field.name] = columnFormat.name;
      }
      if (fault?.file === file)
        throw await refusal(engine, file, fault.field, fault.at, `is not ${EXPECTED[fault.field.kind]}`);
    }
    tables.push(table);
  }
  for (const [name, kind] of Object.entries(schema)) {
    const dataOptions = declaredFormat(kind, run);
    if (dataOptions) columnFormats[name] ??= dataOptions.name;
  }
  return { ...(union(tables) as Table<S>), columnFormats };
}

const nameIn = (file: InputFile, field: Field): string => file.names[placeIn(file, field)];

async function refusal(
  engine: Engine,
  file: InputFile,
  field: Field,
  at: number,
  reason: string,
): Promise<RecsmithError> {
  const found = select(engine, file.table, { cell: spell(cellOf(file, field.from)) }, equal(ordinal, at));
  const [{ cell }] = await fetchRows<{ cell: string }>(engine, `SELECT cell FROM ${found.sql}`);
  // Counted from the top, as in a spreadsheet.
  const [{ origin = at } = {}] = file.origins
    ? await fetchRows<{ origin: number }>(engine, `SELECT origin FROM ${file.origins} WHERE ${ORDINAL} = ${at}`)
    : [];
  const row = origin + 1 + (file.layout.format === "delimited" ? file.layout.headLines : 0);
  const place = `${file.label}, row ${row}, column ${quoted(nameIn(file, field))}`;
  return new RecsmithError(`${place}: ${quoted(cell)} ${reason}.${field.advice}`);
}
