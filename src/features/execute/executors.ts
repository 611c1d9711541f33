import type { Run } from "../../base/run.ts";
import { cpuPrimitives } from "../../compute/columns/primitives.ts";
import type { Engine, Table } from "../../engine/engine.ts";
import { Frame } from "../../engine/frame.ts";
import type { Batch, Schema } from "../../expr/tree.ts";
import { primitivesFor } from "./columns/device.ts";
import { ColumnRelation } from "./columns/relation.ts";
import type { Rows } from "./columns/rows.ts";
import type { Relation } from "./relation.ts";
import { SqlRelation } from "./sql/relation.ts";

/** `frame` is the table's, if some of its columns have been scanned already. */
export function relationOf(
  engine: Engine,
  table: Table,
  run: Run,
  { frame, isAllOwn }: Partial<Pick<Rows, "frame" | "isAllOwn">> = {},
): Relation {
  if (!engine.scanner) return new SqlRelation(engine, table);
  const primitives = primitivesFor(engine.scanner, run);
  return new ColumnRelation(
    { engine, run, primitives, isAllOwn, frame: frame ?? new Frame(engine, table) },
    table.schema,
  );
}

/** For rows that are in this process. A server uses it, so it never takes a GPU. */
export const relationOfBatch = (engine: Engine, batch: Batch, schema: Schema, run: Run): Relation =>
  new ColumnRelation({ engine, run, primitives: cpuPrimitives, frame: Frame.ofBatch(engine, batch, schema) }, schema);
