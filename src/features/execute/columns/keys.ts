// The first scan of a plan's input. Its keys must be coded in any case, and their distinct texts then show whether any
// cell is padded or has a format, which would otherwise take a look at every cell.

import type { Engine, Table } from "../../../engine/engine.ts";
import { ORDINAL } from "../../../engine/engine.ts";
import { Frame } from "../../../engine/frame.ts";
import { ordinal, select, union } from "../../../engine/query.ts";
import { add } from "../../../expr/arithmetic.ts";
import type { Chunk, Coded } from "../../../expr/columns/chunk.ts";
import { spell } from "../../../expr/text.ts";
import type { Kind } from "../../../expr/tree.ts";
import { column, isTextual, retyped } from "../../../expr/tree.ts";
import type { ColumnRef, InputFile } from "../../../io/input-files.ts";
import { findColumn } from "../../../io/input-files.ts";
import { arePlain, markPlain } from "../../../io/plain.ts";

interface KeyColumn {
  readonly name: string;
  readonly kind: Kind;
  readonly from: ColumnRef;
}

/** Gives the frame that has the keys as they were written, and the names of those that mean just that. */
export async function scanKeys(
  engine: Engine,
  files: readonly InputFile[],
  wanted: readonly KeyColumn[],
  chunkRows: number,
): Promise<{ frame: Frame; plain: string[] } | undefined> {
  const cellOf = (file: InputFile, { from }: KeyColumn) => {
    const name = `c${findColumn(file, from)}`;
    return column(name, file.table.schema[name]);
  };
  const keys = wanted.filter(
    (key) => isTextual(key.kind) && files.every((file) => ["text", "integer"].includes(cellOf(file, key).kind)),
  );
  if (keys.length === 0) return undefined;
  let before = 0;
  const tables = files.map((file) => {
    const continued = retyped(add(ordinal, before), "integer");
    before += file.rows;
    return select(engine, file.table, {
      ...Object.fromEntries(keys.map((key) => [key.name, spell(cellOf(file, key))])),
      [ORDINAL]: continued,
    });
  });
  const frame = new Frame(engine, union(tables as Table[]), chunkRows);
  const names = keys.map(({ name }) => name);
  let last: Chunk["columns"] = {};
  for await (const { columns } of frame.chunks({ columns: names, lastingColumns: names })) last = columns;

  const plain = keys.filter(({ name, kind }) =>
    arePlain(kind, ((last[name] as Coded | undefined)?.entries ?? []) as string[]),
  );
  for (const { kind, from } of plain)
    for (const file of files) markPlain(file, { place: findColumn(file, from), kind });
  return { frame, plain: plain.map(({ name }) => name) };
}
