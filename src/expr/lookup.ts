// Reading a table by key. In SQL this is a join, which engine/project.ts writes; here is its twin for one row.

import { countAtMost } from "../base/sorted.ts";
import type { JsPrimitive } from "./primitives/primitive.ts";
import { type Batch, type Expr, type Kind, type LookupTable, type Numeric, type Value, valueAt } from "./tree.ts";

/**
 * A column of the row with this key, where null matches null. With `at`, of the row with the last start at or before
 * it; such a table must have no null key, which engines would not match.
 */
export function lookup<K extends Kind>(table: LookupTable, column: string, key: Expr, at?: Numeric): Expr<K> {
  return { op: "lookup", kind: table.schema[column] as K, args: at ? [key, at] : [key], param: column, table };
}

/** Finds a table's row for a key and a time, or -1. */
type Finder = (key: Value, at?: number | null) => number;

const finders = new WeakMap<Batch, Finder>();

function makeFinder({ length, columns }: Batch): Finder {
  const firsts = new Map<Value, number>();
  /** For each row, where the next key's rows start. */
  const ends = new Int32Array(length);
  for (let row = length - 1; row >= 0; row--) {
    const key = valueAt(columns.key, row);
    ends[row] = firsts.has(key) ? ends[row + 1] : row + 1;
    firsts.set(key, row);
  }
  const search: Finder = (key, at) => {
    const first = firsts.get(key) ?? -1;
    if (first < 0 || at === undefined) return first;
    const passed = at === null ? first : countAtMost(columns.start as Float64Array, at, first, ends[first]);
    return passed > first ? passed - 1 : -1;
  };
  // A table's columns are asked for one after another, for the same key.
  let lastKey: Value | undefined;
  let lastAt: number | null | undefined;
  let found: number = -1;
  return (key, at) => {
    if (key !== lastKey || at !== lastAt) found = search(key, at);
    lastKey = key;
    lastAt = at;
    return found;
  };
}

export const lookupPrimitive: JsPrimitive = {
  js({ table, param }) {
    const rows = table?.rows as Batch;
    const find = finders.get(rows) ?? makeFinder(rows);
    finders.set(rows, find);
    const values = rows.columns[param as string];
    return (key: Value, at?: number | null) => {
      const found = find(key, at);
      return found < 0 ? null : valueAt(values, found);
    };
  },
  takesNull: true,
};
