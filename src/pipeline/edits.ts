// Live edits of a catalogue's row, or a user's.

import { findAttribute } from "../dataset/attributes/table.ts";
import { withFields } from "../io/flat-row.ts";
import { Unreadable } from "../io/value.ts";
import type { Cells, Edit } from "../store/entries.ts";
import type { AttributeTable } from "./attribute-table.ts";

/**
 * The attributes that stand after one more edit. The last edit of a cell stands over every later model, until one brings
 * a value that the cell has never had: an export that merely lags behind the edits undoes none, and a new price is taken.
 */
export function afterEdit(
  table: AttributeTable | undefined,
  standing: Cells,
  { id, attributes, replaces }: Edit,
): Cells {
  const cells = Object.entries(attributes).flatMap(([name, given]) => {
    const column = table && findAttribute(table.arrays.columns, name);
    const value = column && table.read(name, given);
    if (!table || !column || value instanceof Unreadable) return [];
    const own = JSON.stringify(column.cells[table.rowOf(id)] ?? null);
    const isKnown = [null, value, replaces[name]].some((earlier) => JSON.stringify(earlier) === own);
    return isKnown || Object.hasOwn(standing, column.name) ? [[column.name, given]] : [];
  });
  return { ...standing, ...Object.fromEntries(cells) };
}

/** The edit, once the table's own columns have been checked. The others are kept for a later model that has them. */
export function editOf(table: AttributeTable | undefined, edit: Omit<Edit, "replaces">): Edit {
  const attributes = withFields(edit.attributes, (name) => table?.has(name) ?? false);
  const own = Object.entries(attributes).filter(([name]) => table?.has(name));
  const cells = table?.cellsOf(edit.id, Object.fromEntries(own));
  const replaced = (name: string) => (cells && table?.column(name).cells[table.rowOf(edit.id)]) ?? null;
  return { ...edit, attributes, replaces: Object.fromEntries(own.map(([name]) => [name, replaced(name)])) };
}
