// Live edits of a catalogue's row, or a user's.

import { findAttribute } from "../dataset/attributes/table.ts";
import { withFields } from "../io/flat-row.ts";
import { Unreadable } from "../io/value.ts";
import type { Cells, Edit } from "../store/entries.ts";
import type { AttributeTable } from "./attribute-table.ts";
import type { Dataset } from "./dataset.ts";

export const tableOf = (dataset: Dataset | undefined, type: Edit["type"]): AttributeTable | undefined =>
  type === "item" ? dataset?.catalogue : dataset?.userTable;

/**
 * The attributes that stand after one more edit. The last edit of a cell stands over every later model, until one brings
 * a value that the cell has never had: an export that merely lags behind the edits undoes none, and a new price is taken.
 * A model whose log ends before that of the edited one, as after a rollback, brings nothing new.
 */
export function afterEdit(dataset: Dataset, standing: Cells, { type, id, attributes, replaces, asOf }: Edit): Cells {
  const table = tableOf(dataset, type);
  const isOlder = asOf !== undefined && dataset.now() < asOf;
  const cells = Object.entries(attributes).flatMap(([name, given]) => {
    const column = table && findAttribute(table.arrays.columns, name);
    const value = column && table.read(name, given);
    if (!table || !column || value instanceof Unreadable) return [];
    const own = JSON.stringify(column.cells[table.rowOf(id)] ?? null);
    const isKnown = [null, value, replaces[name]].some((earlier) => JSON.stringify(earlier) === own);
    return isOlder || isKnown || Object.hasOwn(standing, column.name) ? [[column.name, given]] : [];
  });
  return { ...standing, ...Object.fromEntries(cells) };
}

/** The edit, once the table's own columns have been checked. The others are kept for a later model that has them. */
export function editOf(dataset: Dataset | undefined, edit: Omit<Edit, "replaces">): Edit {
  const table = tableOf(dataset, edit.type);
  const attributes = withFields(edit.attributes, (name) => table?.has(name) ?? false);
  const own = Object.entries(attributes).filter(([name]) => table?.has(name));
  const cells = table?.cellsOf(edit.id, Object.fromEntries(own));
  const replaced = (name: string) => (cells && table?.column(name).cells[table.rowOf(edit.id)]) ?? null;
  const replaces = Object.fromEntries(own.map(([name]) => [name, replaced(name)]));
  const asOf = own.length > 0 ? dataset?.now() : undefined;
  return { ...edit, attributes, replaces, ...(Number.isFinite(asOf) && { asOf }) };
}
