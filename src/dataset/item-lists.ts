// A row that has a list of items, as an order has, stands for a row for each.

import { RecsmithError } from "../base/errors.ts";
import { columnOption } from "../base/option-names.ts";
import type { Run } from "../base/run.ts";
import { counted, listed, quoted } from "../base/words.ts";
import type { Engine, Nesting } from "../engine/engine.ts";
import { coalesce } from "../expr/conditions.ts";
import { spell } from "../expr/text.ts";
import type { Expr } from "../expr/tree.ts";
import { withoutMarks } from "../io/cells.ts";
import {
  type ColumnRef,
  cellOf,
  findColumn,
  hasColumn,
  type InputFile,
  plainName,
  scalarNames,
  withColumns,
} from "../io/input-files.ts";
import { leafOf } from "../io/nested.ts";
import { tiersAmong, usualNames } from "./role-names.ts";

/** What GA4 gives as the item of an event that has none. */
export const UNSET_ITEM = "(not set)";

/** A tracker may send one item as a field of its own, and several as a list. */
export interface ItemFields {
  readonly single?: string;
  readonly listed?: string;
}

/** `lists` has the list of each name that is in one. The item is the `wanted` one if it is there, and else goes by its name. */
export function itemFieldsAmong(
  names: readonly string[],
  lists: ReadonlyMap<string, string>,
  wanted?: string,
): ItemFields {
  const named = names.find((name) => wanted !== undefined && plainName(name) === plainName(wanted));
  const all = [...(named === undefined ? [] : [named]), ...tiersAmong(names, "item").flat()];
  const [first] = all;
  if (first === undefined) return {};
  // A product's id and its SKU are not the same ids.
  const keys = [first, wanted ?? first].map((name) => plainName(leafOf(name)));
  const isAlike = (name: string) => {
    const key = plainName(leafOf(name));
    return keys.includes(key) || (key === "id" && keys[0].endsWith("id"));
  };
  const alike = all.filter(isAlike);
  return { single: alike.find((name) => !lists.has(name)), listed: alike.find((name) => lists.has(name)) };
}

/** The quantity that stands beside an item's field, in the same object. */
export const quantityBeside = (names: readonly string[], item: string): string | undefined =>
  tiersAmong(names, "weight")
    .flat()
    .find((name) => name.slice(0, -leafOf(name).length) === item.slice(0, -leafOf(item).length));

/** With a null `item`, the table has none. */
export async function withRowForEachItem(
  engine: Engine,
  file: InputFile,
  item: ColumnRef | null | undefined,
  run: Run,
): Promise<InputFile> {
  const { names, nesting } = file;
  // A table with labels has a row for each label.
  const isLabelled = tiersAmong(scalarNames(file), "label").some(({ length }) => length > 0);
  if (!nesting || item === null || (item === undefined && isLabelled)) return file;
  const wanted = item !== undefined && hasColumn(file, item) ? names[findColumn(file, item)] : item?.toString();
  if (wanted !== undefined && nesting.containers.has(wanted))
    throw new RecsmithError(
      `Column ${quoted(wanted)} of ${file.label} is a list or an object, not an id. Name one of ${listed(names.filter((name) => name.startsWith(`${wanted}.`)).map(quoted))} with ${columnOption("item")}.`,
    );
  const fields = itemFieldsAmong(
    names.filter((name) => !nesting.containers.has(name)),
    nesting.lists,
    wanted,
  );
  checkNoneUnread(file);
  if (fields.listed === undefined)
    return fields.single === undefined ? file : withRowForEachId(file, fields.single, run);

  let rows = file;
  for (let list = nesting.lists.get(fields.listed); list !== undefined; list = rows.nesting?.lists.get(fields.listed)) {
    rows = { ...rows, ...(await rows.nesting?.explode(list, fields.single)) };
    if (!rows.names.includes(fields.listed)) return file;
  }
  noteRows(file, rows, fields.listed, run);
  const merged = new Map<string, Expr>();
  const containers = new Set(rows.nesting?.containers);
  function merge(name?: string, from?: string): void {
    if (name === undefined || from === undefined || name === from) return;
    merged.set(name, coalesce(withoutMarks(spell(cellOf(rows, from))), spell(cellOf(rows, name))));
    containers.add(from);
  }
  merge(fields.single, fields.listed);
  merge(tiersAmong(scalarNames(rows), "weight").flat()[0], quantityBeside(scalarNames(rows), fields.listed));
  return withColumns(engine, { ...rows, nesting: { ...(rows.nesting as Nesting), containers } }, merged);
}

/** For an item's column that holds lists of ids. */
async function withRowForEachId(file: InputFile, name: string, run: Run): Promise<InputFile> {
  if (!file.nesting?.arrays.has(name)) return file;
  const rows = { ...file, ...(await file.nesting?.explode(name)) };
  noteRows(file, rows, name, run);
  return rows;
}

function noteRows(file: InputFile, rows: InputFile, name: string, run: Run): void {
  run.onNote(
    `Each ${quoted(name)} gives a row, so the ${counted(file.rows, "row")} of ${file.label} are ${rows.rows.toLocaleString("en-US")}.`,
  );
}

/** pandas and DuckDB write a nested cell of a CSV file in a notation of their own. Its items would go unread. */
function checkNoneUnread({ nesting, label }: InputFile): void {
  for (const [name, text] of nesting?.printed ?? [])
    if (
      [...text.matchAll(/(\w+)'?[:=]/g)].some(
        ([, key]) => /id|sku/.test(plainName(key)) && usualNames("item").includes(plainName(key)),
      )
    )
      throw new RecsmithError(
        `Column ${quoted(name)} of ${label} has items in cells such as ${quoted(text)}, which are not JSON. Export it as JSON Lines or Parquet, or write the cells as JSON.`,
      );
}
