// Reading a table by key. In SQL this is a join, which engine/project.ts writes; here is its twin for one row.

import { countAtMost } from "../base/sorted.ts";
import type { Evaluator } from "./primitives/primitive.ts";
import { type Batch, type Expr, type Kind, type LookupTable, type Numeric, type Value, valueAt } from "./tree.ts";

/**
 * A column of the row with this key, where null matches null. With `at`, of the row with the last start at or before
 * it; such a table must have no null key, which engines would not match.
 */
export function lookup<K extends Kind>(table: LookupTable, column: string, key: Expr, at?: Numeric): Expr<K> {
  return { op: "lookup", kind: table.schema[column] as K, args: at ? [key, at] : [key], param: column, table };
}

/** Each key's first row, and each row's end: where the next key's rows start. */
const indexes = new WeakMap<Batch, { firsts: Map<Value, number>; ends: Int32Array }>();

function indexOf(rows: Batch): { firsts: Map<Value, number>; ends: Int32Array } {
  const index = indexes.get(rows) ?? { firsts: new Map<Value, number>(), ends: new Int32Array(rows.length) };
  if (indexes.has(rows)) return index;
  for (let row = rows.length - 1; row >= 0; row--) {
    const key = valueAt(rows.columns.key, row);
    index.ends[row] = index.firsts.has(key) ? index.ends[row + 1] : row + 1;
    index.firsts.set(key, row);
  }
  indexes.set(rows, index);
  return index;
}

export function lookupEvaluator([key, at]: readonly Evaluator[], { table, param }: Expr): Evaluator {
  const rows = table?.rows as Batch;
  const { firsts, ends } = indexOf(rows);
  const values = rows.columns[param as string];
  return (row) => {
    const first = firsts.get(key(row));
    if (first === undefined) return null;
    if (!at) return valueAt(values, first);
    const limit = at(row) as number | null;
    const passed = limit === null ? first : countAtMost(rows.columns.start as Float64Array, limit, first, ends[first]);
    return passed > first ? valueAt(values, passed - 1) : null;
  };
}
