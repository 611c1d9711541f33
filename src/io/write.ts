import { writeFile } from "node:fs/promises";
import { dirname, extname } from "node:path";
import { Draft } from "../base/atomic.ts";
import { UsageError } from "../base/errors.ts";
import { mapValues } from "../base/grouping.ts";
import { isUri } from "../base/machine.ts";
import type { Engine, OutputFormat, Table } from "../engine/engine.ts";
import { inOrder, select } from "../engine/query.ts";
import { each } from "../expr/lists.ts";
import { toProgram } from "../expr/program.ts";
import { type Batch, column, columnsOf, type Expr, isTextual, type Schema, type Textual } from "../expr/tree.ts";
import { shieldElement, shieldFormula } from "./cells.ts";

const FORMATS = new Map<string, OutputFormat | "arrow">([
  [".csv", "csv"],
  [".jsonl", "json"],
  [".ndjson", "json"],
  [".parquet", "parquet"],
  [".arrow", "arrow"],
  [".feather", "arrow"],
]);

export function outputFormat(path: string): OutputFormat | "arrow" {
  const format = FORMATS.get(extname(path).toLowerCase());
  if (!format)
    throw new UsageError(`The name ${path} does not say what to write. End it in ${[...FORMATS.keys()].join(", ")}.`);
  return format;
}

/** Writes the whole table or nothing, in the format that the path's extension names. */
export const writeTable = (engine: Engine, table: Table, path: string): Promise<void> =>
  Draft.with((draft) => draftTable(draft, engine, table, path));

export async function draftTable(draft: Draft, engine: Engine, table: Table, path: string): Promise<void> {
  const format = outputFormat(path);
  if (engine.writeFolder && isUri(path)) return engine.writeFolder(table, path);
  if (format === "arrow") {
    const query = inOrder(table, Object.keys(table.schema).map(engine.dialect.name));
    return draftArrow(draft, table.schema, engine.stream(query), path);
  }
  const cells = mapValues(columnsOf(table.schema), (cell) => (format === "csv" ? shieldCell(cell) : cell));
  const shielded = toProgram({ name: shieldFormula(column("name", "text")) });
  const named =
    format === "csv"
      ? Object.fromEntries(Object.entries(cells).map(([name, cell]) => [shielded({ name }).name, cell]))
      : cells;
  await draft.makeFolder(dirname(path));
  await draft.write(path, (partial) => engine.write(select(engine, table, named), partial, format));
}

export async function draftArrow(
  draft: Draft,
  schema: Schema,
  batches: AsyncIterable<Batch>,
  path: string,
): Promise<void> {
  const bytes = await (await import("./arrow-writer.ts")).arrowFile(schema, batches);
  await draft.makeFolder(dirname(path));
  await draft.write(path, (partial) => writeFile(partial, bytes));
}

function shieldCell(cell: Expr): Expr {
  if (cell.kind === "id[]") return each(cell as Expr<"id[]">, shieldElement);
  return isTextual(cell.kind) ? shieldFormula(cell as Textual) : cell;
}
