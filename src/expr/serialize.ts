// Trees as JSON and arrays. Nodes are listed once, after their arguments, and named by their place in the list.

import { type Arrays, nest, unnest } from "../base/arrays.ts";
import { mapValues } from "../base/grouping.ts";
import { type Exprs, nodesOf } from "./rewrite.ts";
import type { Batch, Expr, Kind, LookupTable, Schema } from "./tree.ts";

export interface PackedExprs {
  readonly nodes: readonly { op: string; kind: Kind; args: number[]; param?: unknown; table?: number }[];
  readonly roots: Readonly<Record<string, number>>;
  readonly tables: readonly Schema[];
}

export function packExprs(exprs: Exprs): { content: PackedExprs; arrays: Arrays } {
  const nodes = nodesOf(exprs);
  const places = new Map(nodes.map((expr, place) => [expr, place]));
  const placeOf = (expr: Expr) => places.get(expr) as number;
  const tables = [...new Set(nodes.flatMap(({ table }) => table ?? []))];
  return {
    content: {
      nodes: nodes.map((expr) => ({
        ...expr,
        args: expr.args.map(placeOf),
        table: expr.table && tables.indexOf(expr.table),
      })),
      roots: mapValues(exprs, placeOf),
      tables: tables.map(({ schema }) => schema),
    },
    arrays: nest(Object.fromEntries(tables.map(({ rows }, place) => [place, (rows as Batch).columns]))),
  };
}

export function unpackExprs(packed: PackedExprs, arrays: Arrays): Exprs {
  const tables = packed.tables.map((schema, place) => unpackTable(schema, unnest(arrays, `${place}`)));
  const nodes: Expr[] = [];
  for (const { args, table, ...rest } of packed.nodes) {
    nodes.push({
      ...rest,
      args: args.map((place) => nodes[place]),
      ...(table !== undefined && { table: tables[table] }),
    });
  }
  return mapValues(packed.roots, (place) => nodes[place]);
}

export function unpackTable(schema: Schema, columns: Arrays): LookupTable {
  return { schema, rows: { length: columns.key.length, columns } as Batch };
}
