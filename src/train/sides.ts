// Reading the catalogue and the table of users, for any task.

import { UsageError } from "../base/errors.ts";
import { checkpoint, type Run } from "../base/run.ts";
import { counted, quoted } from "../base/words.ts";
import { type Logged, openSide, SIDES, type SideName } from "../data/attributes/key.ts";
import type { Attribute } from "../data/attributes/table.ts";
import { type Attributes, readAttributes, toldColumn } from "../data/attributes/table.ts";
import { plainName } from "../data/read/sheets.ts";
import type { Engine, Table } from "../engine/engine.ts";
import { fetchBatch } from "../engine/query.ts";
import type { Deleted } from "../intake/deleted.ts";
import { deletionTimes } from "../intake/deleted.ts";
import { pretrainedColumns } from "./embed.ts";
import { followsSales } from "./hindsight.ts";
import type { Settled } from "./options.ts";

type SideTables = { readonly [Name in SideName]?: Attributes };

/** How many rows have each value of a column of ids. */
export async function countsOf(engine: Engine, { sql }: Table, column: string): Promise<Map<string, number>> {
  const query = `SELECT log.${column} AS id, count(*) AS n FROM ${sql} AS log WHERE log.${column} IS NOT NULL GROUP BY log.${column} ORDER BY id`;
  const { id, n } = (await fetchBatch(engine, query, { id: "id", n: "integer" })).columns;
  return new Map((id as string[]).map((one, row) => [one, n[row] as number]));
}

/** Every name in `options.kinds` must be a column of one of them. */
export async function readSides(
  engine: Engine,
  loggedOf: (side: SideName) => Promise<Logged>,
  options: Settled,
  run: Run,
): Promise<SideTables> {
  const untold = new Set(Object.keys(options.kinds ?? {}));
  const opened = [];
  for (const side of SIDES) {
    if (!options.tables[side]) continue;
    const logged = { ...(await loggedOf(side)), mayMatchFew: options.force };
    const sheets = await openSide(engine, side, options.tables[side], logged, run);
    for (const name of untold) if (toldColumn(side, sheets[0], name) !== undefined) untold.delete(name);
    opened.push({ side, logged, sheets });
  }
  for (const name of untold)
    throw new UsageError(`--kinds names ${quoted(name)}, which is no column of --items or --users.`);

  const tables: { [Name in SideName]?: Attributes } = {};
  for (const { side, logged, sheets } of opened) {
    await checkpoint(run, { stage: `Reading the ${side}` });
    const told = { key: options.columns?.[side], kinds: options.kinds };
    const read = await readAttributes(engine, side, sheets, logged, told, run);
    const attributes = side === "users" ? withoutDeleted(read, options.changes?.deleted ?? []) : read;
    const vectors = side === "items" ? await pretrainedColumns(attributes, sheets, options, run) : [];
    tables[side] = { ...attributes, columns: [...withHindsight(side, attributes, logged, options, run), ...vectors] };
    const shared = attributes.ids.filter((id) => logged.ids.has(id)).length;
    const [fresh, lacking] = [attributes.ids.length, logged.ids.size].map((count) =>
      counted(count - shared, side.slice(0, -1)),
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
  side: SideName,
  { ids, columns }: Attributes,
  logged: Logged,
  { kinds = {} }: Settled,
  run: Run,
): Attribute[] {
  const [counts, told] = [
    ids.map((id) => logged.ids.get(id) ?? 0),
    Object.keys(kinds).map((name) => plainName(name.replace(`${side}.`, ""))),
  ];
  return columns.map((column) => {
    if (told.includes(plainName(column.name)) || !followsSales(column, counts)) return column;
    run.onNote(
      `Column ${quoted(column.name)} follows the log's own counts, the held-out rows' too, so only rules read it. If it was known beforehand, say --kinds ${column.name}=number.`,
    );
    return { ...column, isHindsight: true };
  });
}
