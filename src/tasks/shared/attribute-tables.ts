// Reading the catalogue and the table of users, for any task.

import { UsageError } from "../../base/errors.ts";
import { option } from "../../base/option-names.ts";
import { checkpoint, type Run } from "../../base/run.ts";
import { counted, quoted } from "../../base/words.ts";
import { followsSales } from "../../dataset/attributes/hindsight.ts";
import { ATTRIBUTE_TABLES, type LoggedIds, openAttributeTable, type TableName } from "../../dataset/attributes/key.ts";
import { type Attribute, type Attributes, declaredColumn, readAttributes } from "../../dataset/attributes/table.ts";
import { type Deleted, deletionTimes } from "../../dataset/intake/deleted.ts";
import type { Engine, Table } from "../../engine/engine.ts";
import { fetchBatch } from "../../engine/query.ts";
import { plainName } from "../../io/input-files.ts";
import { pretrainedColumns } from "./embed.ts";
import type { TrainingOptions } from "./options.ts";

export const KEY_ROLES = { items: "item", users: "user" } as const;

type AttributeTables = { readonly [Name in TableName]?: Attributes };

/** How many rows have each value of a column of ids. */
export async function countsOf(engine: Engine, { sql }: Table, column: string): Promise<Map<string, number>> {
  const query = `SELECT log.${column} AS id, count(*) AS n FROM ${sql} AS log WHERE log.${column} IS NOT NULL GROUP BY log.${column} ORDER BY id`;
  const { id, n } = (await fetchBatch(engine, query, { id: "id", n: "integer" })).columns;
  return new Map((id as string[]).map((one, row) => [one, n[row] as number]));
}

/** Every name in `options.kinds` must be a column of one of them. */
export async function readAttributeTables(
  engine: Engine,
  loggedOf: (role: "user" | "item") => Promise<LoggedIds>,
  options: TrainingOptions & { readonly deleted: Deleted },
  run: Run,
): Promise<AttributeTables> {
  const unmatched = new Set(Object.keys(options.kinds ?? {}));
  const opened = [];
  for (const tableName of ATTRIBUTE_TABLES) {
    if (!options.tables[tableName]) continue;
    const logged = { ...(await loggedOf(KEY_ROLES[tableName])), mayMatchFew: options.force };
    const files = await openAttributeTable(engine, tableName, options.tables[tableName], logged, run);
    for (const name of unmatched) if (declaredColumn(tableName, files[0], name) !== undefined) unmatched.delete(name);
    opened.push({ tableName, logged, files });
  }
  for (const name of unmatched)
    throw new UsageError(
      `${option("kinds")} names ${quoted(name)}, which is no column of ${option("items")} or ${option("users")}.`,
    );

  const tables: { [Name in TableName]?: Attributes } = {};
  for (const { tableName, logged, files } of opened) {
    await checkpoint(run, { stage: `Reading the ${tableName}` });
    const declared = { key: options.columns?.[tableName], kinds: options.kinds };
    const read = await readAttributes(engine, tableName, files, logged, declared, run);
    const attributes = tableName === "users" ? withoutDeleted(read, options.deleted) : read;
    const vectors = tableName === "items" ? await pretrainedColumns(attributes, files, options, run) : [];
    tables[tableName] = {
      ...attributes,
      columns: [...withHindsight(tableName, attributes, logged, options, run), ...vectors],
    };
    const shared = attributes.ids.filter((id) => logged.ids.has(id)).length;
    const [fresh, lacking] = [attributes.ids.length, logged.ids.size].map((count) =>
      counted(count - shared, tableName.slice(0, -1)),
    );
    run.onNote(`New, with attributes and no events: ${fresh}. In the log but not in that table: ${lacking}.`);
  }
  return tables;
}

function withoutDeleted(table: Attributes, deleted: Deleted): Attributes {
  const deletedAt = table.ids.map(deletionTimes(deleted));
  const kept = <Cell>(cells: readonly Cell[]) => cells.filter((_, row) => !Number.isFinite(deletedAt[row]));
  return {
    ...table,
    ids: kept(table.ids),
    columns: table.columns.map((column) => ({ ...column, cells: kept(column.cells) })),
  };
}

/** Marks the columns that would make the held-out figures too good, but for those whose kind the user has given. */
function withHindsight(
  tableName: TableName,
  { ids, columns }: Attributes,
  logged: LoggedIds,
  { kinds = {} }: TrainingOptions,
  run: Run,
): Attribute[] {
  const counts = ids.map((id) => logged.ids.get(id) ?? 0);
  const declared = Object.keys(kinds).map((name) => plainName(name.replace(`${tableName}.`, "")));
  return columns.map((column) => {
    if (declared.includes(plainName(column.name)) || !followsSales(column, counts)) return column;
    run.onNote(
      `Column ${quoted(column.name)} follows the log's own counts, the held-out rows' too, so only rules read it. If it was known beforehand, say ${option("kinds", { [column.name]: "number" })}.`,
    );
    return { ...column, isHindsight: true };
  });
}
