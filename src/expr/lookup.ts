// Reading a table by key. In SQL this is a join, which engine/project.ts writes; in JavaScript it is a search and a gather.

import { checkKeyCount } from "../base/dictionary.ts";
import { lazy, weaklyCached } from "../base/lazy.ts";
import { countAtMost } from "../base/sorted.ts";
import type { JsPrimitive } from "./primitives/primitive.ts";
import type { Exprs } from "./rewrite.ts";
import { nodesOf, rewrite } from "./rewrite.ts";
import type { Column } from "./tree.ts";
import { type Batch, type Expr, type Kind, type LookupTable, type Numeric, type Value, valueAt } from "./tree.ts";
import { unboxColumn } from "./unboxed.ts";

/**
 * A column of the row with this key, where null matches null. With `at`, of the row with the last start at or before
 * it; such a table must have no null key, which engines would not match.
 */
export function lookup<K extends Kind>(table: LookupTable, column: string, key: Expr, at?: Numeric): Expr<K> {
  return { op: "lookup", kind: table.schema[column] as K, args: at ? [key, at] : [key], param: column, table };
}

/** Each lookup as the search for a row, which a table's columns share, and that row's cell. */
export function withSearches(exprs: Exprs): Exprs {
  if (!nodesOf(exprs).some(({ op }) => op === "lookup")) return exprs;
  return rewrite(exprs, (expr) => {
    if (expr.op !== "lookup") return undefined;
    const { table, args } = expr;
    const first: Expr = { op: "firstRow", kind: "integer", args: [args[0]], table };
    const row: Expr = args[1] ? { op: "rowAsOf", kind: "integer", args: [first, args[1]], table } : first;
    return { ...expr, op: "cell", args: [row] };
  });
}

/** From a key to its first row. */
const finderOf = weaklyCached((keys: Column): ((key: Value) => number | null) => {
  const firsts = lazy(() => {
    checkKeyCount(keys.length);
    const rows = new Map<Value, number>();
    for (let row = keys.length - 1; row >= 0; row--) rows.set(valueAt(keys, row), row);
    return rows;
  });
  // A table that was fitted on a column has its keys in the order in which they are asked for, and needs no index.
  let next = 0;
  return (key) => {
    if (next === keys.length) next = 0;
    const isNext = valueAt(keys, next) === key && (next === 0 || valueAt(keys, next - 1) !== key);
    const row = isNext ? next : firsts().get(key);
    if (row === undefined) return null;
    next = row + 1;
    return row;
  };
});

/** For each row, where the next key's rows start. */
const endsOf = weaklyCached((keys: Column): Int32Array => {
  const ends = new Int32Array(keys.length);
  for (let row = keys.length - 1; row >= 0; row--) ends[row] = keys[row] === keys[row + 1] ? ends[row + 1] : row + 1;
  return ends;
});

function rowAsOf(starts: Float64Array, ends: Int32Array, first: number, at: number): number {
  const passed = countAtMost(starts, at, first, ends[first]);
  return passed > first ? passed - 1 : Number.NaN;
}

const columnsIn = ({ table }: Expr): Batch["columns"] => ((table as LookupTable).rows as Batch).columns;

export const searchPrimitives: Readonly<Record<string, JsPrimitive>> = {
  firstRow: { js: (expr) => finderOf(columnsIn(expr).key), takesNull: true },
  rowAsOf: {
    source([first, at], expr, constant) {
      const { key, start } = columnsIn(expr);
      return `${constant(rowAsOf)}(${constant(start)}, ${constant(endsOf(key))}, ${first} | 0, ${at})`;
    },
  },
  cell: {
    source: ([row], expr, constant) =>
      `${constant(unboxColumn(columnsIn(expr)[expr.param as string], expr.kind))}[${row} | 0]`,
  },
};
