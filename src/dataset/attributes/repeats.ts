// A table with several rows for an id. Some replace the earlier one, and some only continue it, as a row for a second image does.

import { groupBy, range } from "../../base/grouping.ts";
import { type Column, type Value, valueAt } from "../../expr/tree.ts";

/**
 * One row for each id, in the order in which they first come, and how many `rows` had an id. A later row replaces the
 * earlier, unless it lacks a cell that every id's first row has: then it fills only the gaps.
 */
export function byId<Id>(
  keys: ArrayLike<Id | null>,
  columns: readonly Column[],
): { ids: Id[]; cells: Value[][]; rows: number } {
  const groups = groupBy(range(keys.length), (row) => keys[row]);
  groups.delete(null);
  const members = [...groups.values()];
  const lacks = (column: Column, row: number) => valueAt(column, row) === null;
  const usual = columns.filter((column) => !members.some(([first]) => lacks(column, first)));
  const standing = members.map((rows) =>
    rows.slice(rows.findLastIndex((row) => !usual.some((column) => lacks(column, row)))),
  );
  return {
    ids: [...groups.keys()] as Id[],
    cells: columns.map((column) =>
      standing.map((rows) => valueAt(column, rows.find((row) => !lacks(column, row)) ?? rows[0])),
    ),
    rows: members.reduce((sum, { length }) => sum + length, 0),
  };
}
